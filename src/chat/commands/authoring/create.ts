import { nounOf } from "../../../catalog/kind.ts";
import type { RunContext } from "../../../durable/runner.ts";
import { inlineCode, shorten } from "../../../messaging/markdown/escape.ts";
import { squashed } from "../../../operations/apply/declarations.ts";
import { seatOf } from "../../../operations/seats.ts";
import { Problem } from "../../../runtime/problem.ts";
import { KNOWLEDGE_BASE } from "../../../tools/knowledge/kind.ts";
import type { Action, Command, Outcome, Request } from "../command.ts";
import { mayBeManifest, withFiles } from "./files.ts";
import { hasSheet, MANIFEST, TEMPLATES } from "./forms.ts";
import { ACTIONS, formOf, keep, newPending } from "./pending.ts";
import { submit } from "./submit.ts";

const kindsOf = ({ chat }: Request) => [
  ...chat.authoring.kinds.toSorted((a, b) => Number(hasSheet(b)) - Number(hasSheet(a)) || a.localeCompare(b)),
  MANIFEST,
];
const choicesOf = (request: Request) => kindsOf(request).map((kind) => ({ label: nounOf(kind), value: kind }));

/** A kind, as in "a knowledge base", and the name that may follow it. */
function kindMeant(typed: string, request: Request): { kind: string; name: string } {
  const words = typed.replace(/^(an?\s+)?(new\s+)?/i, "").split(/\s+/);
  for (const count of [2, 1]) {
    const stem = squashed(words.slice(0, count).join(""))
      .replace(/^kb$/, "knowledge")
      .replace(/(?<=.)s$/, "");
    const [kind, other] = kindsOf(request).filter((each) => squashed(each).startsWith(stem));
    if (kind && !other) return { kind, name: words.slice(count).join(" ") };
  }
  const nouns = kindsOf(request).map(nounOf).join(", ");
  throw new Problem(`I can't create ${inlineCode(shorten(typed, 50))}. Try ${nouns}.`);
}

async function begin(typed: string, request: Request, run: RunContext): Promise<Outcome> {
  const { asker, files } = request;
  const { kind, name } = kindMeant(typed, request);
  const sheet = hasSheet(kind) && !files.some(mayBeManifest) ? kind : MANIFEST;
  // The form may be answered in a DM, where all of a person's orgs count. Only a manifest can name its own.
  const org = sheet === MANIFEST && asker.seats.length > 1 ? undefined : seatOf(asker).org.name;
  if (sheet === MANIFEST && files.length > 0) return submit(request, newPending(run.id, sheet, { org }), run);
  const blank = newPending(run.id, sheet, {
    org,
    typed: sheet === MANIFEST ? { [sheet]: TEMPLATES[kind] ?? "" } : { name },
  });
  const pending = await withFiles(request, blank, false, run.signal);
  await keep(request, pending);
  return formOf(pending);
}

export const create: Command = {
  name: "create",
  summary: "Make an agent, a skill, a knowledge base or more",
  options: [{ name: "kind", summary: "What to make. Left out, a picker", suggested: true }],
  choices: async (request) => choicesOf(request),
  async run({ kind }, request, run) {
    const sent = request.files.length > 0 && (request.files.some(mayBeManifest) ? MANIFEST : KNOWLEDGE_BASE);
    const meant = kind ?? sent;
    if (meant) return begin(meant, request, run);
    return {
      text: "What would you like to make? It starts out as yours alone.",
      controls: [{ type: "picker", action: ACTIONS.create, placeholder: "Pick a kind", choices: choicesOf(request) }],
    };
  },
};

export const pickKind: Action = ({ value }, request, run) => begin(value, request, run);
