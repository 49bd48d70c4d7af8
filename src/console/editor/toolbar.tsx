import type { Revision } from "../contract.ts";
import { dataOf, textOf } from "../document/data.ts";
import { read } from "../document/read.ts";
import { Badge, Button, Dialog, download, IconButton, Switcher } from "../ui/controls.tsx";
import type { Draft } from "./use-draft.ts";
import type { Saving } from "./use-saving.ts";

export const VIEWS = ["Graph", "YAML"] as const;
export type View = (typeof VIEWS)[number];

/** While a manifest cannot be read, it goes by the name that it had. */
export const nameIn = (manifest: unknown, base: Revision): string =>
  textOf(dataOf(manifest ?? read(base.text).value).name) || "workflow";
export const downloadManifest = (name: string, text: string) => download(`${name}.yaml`, text);
const downloadDraft = ({ value, base, text }: Draft) => downloadManifest(nameIn(value, base), text);

interface Props {
  draft: Draft;
  saving: Saving;
  readOnly: boolean;
  view: View;
  onView(view: View): void;
  onTidy?(): void;
  onRun?(): void;
}

export function Toolbar({ draft, saving, readOnly, view, onView, onTidy, onRun }: Props) {
  const { isDue, isBusy, save } = saving;
  return (
    <header className="toolbar">
      <div>
        <h1>{nameIn(draft.value, draft.base)}</h1>
        <span role="status">
          <Badge tone={isDue ? "warn" : "neutral"}>{readOnly ? "Read-only" : isDue ? "Not saved" : "Saved"}</Badge>
        </span>
      </div>
      <Switcher label="View" choices={VIEWS} chosen={view} onChoose={onView} />
      <div>
        {!readOnly && (
          <>
            <IconButton icon="undo" label="Undo" disabled={!draft.undo} onClick={draft.undo} />
            <IconButton icon="redo" label="Redo" disabled={!draft.redo} onClick={draft.redo} />
            <IconButton icon="tidy" label="Lay out automatically" disabled={!onTidy} onClick={onTidy} />
          </>
        )}
        <Button icon="download" look={readOnly ? "plain" : "quiet"} onClick={() => downloadDraft(draft)}>
          Download
        </Button>
        {onRun && (
          <Button icon="play" disabled={isBusy} onClick={async () => (await save()) && onRun()}>
            {isDue ? "Save and run" : "Run"}
          </Button>
        )}
        {!readOnly && (
          <Button look="primary" disabled={!isDue || isBusy} onClick={save}>
            {isBusy ? "Saving…" : "Save"}
          </Button>
        )}
      </div>
    </header>
  );
}

export function ConflictDialog({
  draft,
  saving,
  onClash,
}: {
  draft: Draft;
  saving: Saving;
  onClash(at: number): void;
}) {
  const theirs = saving.conflict;
  if (!theirs) return null;
  return (
    <Dialog title="This workflow was saved elsewhere while you were editing" onClose={saving.postpone}>
      <p>
        Nothing of theirs was overwritten, and your changes are still here. Merging puts both in the editor for you to
        look over before you save.
      </p>
      <footer>
        <Button
          look="primary"
          onClick={() => {
            const clash = saving.resolve(theirs, "merge");
            if (clash !== undefined) onClash(clash);
          }}
        >
          Merge both
        </Button>
        <Button
          onClick={() => {
            downloadDraft(draft);
            saving.resolve(theirs, "theirs");
          }}
        >
          Download mine and take theirs
        </Button>
        <Button look="quiet" onClick={saving.postpone}>
          Not now
        </Button>
      </footer>
    </Dialog>
  );
}
