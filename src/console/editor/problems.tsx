import type { Language, Path } from "../contract.ts";
import { nodeAt, trailOf } from "../document/graph.ts";
import { Button, counted } from "../ui/controls.tsx";
import { Icon } from "../ui/icon.tsx";
import type { Checking } from "./use-check.ts";
import type { Draft } from "./use-draft.ts";

const MOST_SHOWN = 50;

function placeOf(manifest: unknown, path: Path, language: Language): string {
  const owner = nodeAt(manifest, path, language);
  const nodes = owner ? [...trailOf(owner.graph), owner.node.key] : [];
  return [...nodes, (owner?.rest ?? path).join(".")].filter(Boolean).join(" › ") || "workflow";
}

interface Props {
  draft: Draft;
  checking: Checking;
  language: Language;
  /** With no path, the place where the YAML breaks. */
  onShow(path?: Path): void;
}

export function Problems({ draft: { text, value, error }, checking, language, onShow }: Props) {
  const { faults, failure, isPending } = checking;
  const rows = error
    ? [
        {
          place: `line ${text.slice(0, error.from).split("\n").length}`,
          message: error.message,
          path: undefined,
          warning: false,
        },
      ]
    : faults.slice(0, MOST_SHOWN).map((fault) => ({ ...fault, place: placeOf(value, fault.path, language) }));
  const count = error ? 1 : faults.length;
  const tone = rows.some(({ warning }) => !warning) ? "bad" : count > 0 || failure ? "warn" : "good";
  const verdict = count > 0 ? counted(count, "problem") : failure ? `Could not be checked. ${failure}` : "No problems";
  return (
    <section className="problems" aria-label="Problems">
      <header aria-live="polite" data-tone={isPending ? undefined : tone}>
        <Icon name={tone === "good" ? "check" : "alert"} />
        {isPending && count === 0 ? "Checking…" : verdict}
        {failure && !isPending && (
          <Button look="quiet" onClick={checking.again}>
            Try again
          </Button>
        )}
      </header>
      <ul>
        {rows.map(({ place, message, path, warning }) => (
          <li key={`${place} ${message}`}>
            <button type="button" onClick={() => onShow(path)}>
              <code data-tone={warning ? "warn" : "bad"}>{place}</code> {message}
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
