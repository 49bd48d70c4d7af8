import { useState } from "react";
import type { EditorProps, Revision } from "../contract.ts";
import { merged } from "../document/merge.ts";
import { readManifest } from "../document/read.ts";
import { counted, type Tone } from "../ui/controls.tsx";
import { type Checking, reasonOf } from "./use-check.ts";
import { cleaned, type Draft } from "./use-draft.ts";

export type Saving = ReturnType<typeof useSaving>;

export function useSaving(draft: Draft, checking: Checking, props: EditorProps) {
  const [isBusy, setBusy] = useState(false);
  const [conflict, setConflict] = useState<Revision>();
  const [notice, setNotice] = useState<{ tone: Tone; text: string } | undefined>(
    draft.wasRestored ? { tone: "accent", text: "Your unsaved changes are back. Undo discards them." } : undefined,
  );
  const isDue = !props.readOnly && (draft.isDirty || draft.base.version === undefined);
  const refuse = (why: string) => setNotice({ tone: "bad", text: `Not saved. ${why}` });

  /** Whether all is saved now. */
  async function save(): Promise<boolean> {
    const { text, base, error } = draft;
    if (isBusy) return false;
    const isUnreadable = error !== undefined || draft.scraps.faults.length > 0;
    if (isUnreadable) refuse("Mend the YAML that cannot be read first.");
    if (isUnreadable || !isDue) return !isUnreadable;
    setBusy(true);
    setNotice(undefined);
    try {
      const outcome = await props.save(text, base.version);
      if (outcome.status === "conflict") setConflict(cleaned(outcome.theirs));
      else if (outcome.status === "refused") {
        checking.report(outcome.faults);
        refuse("Mend the problems that are listed below.");
      } else {
        draft.saved(text, { text: outcome.text ?? text, version: outcome.version }, outcome.storageKey);
        if (outcome.note) setNotice({ tone: "good", text: outcome.note });
      }
      return outcome.status === "saved";
    } catch (error) {
      refuse(`Your changes are still here. ${reasonOf(error)}`);
      return false;
    } finally {
      setBusy(false);
    }
  }

  /** Goes on from the other person's revision. Nothing is stored until the next save. Gives the first clash's offset. */
  function resolve(theirs: Revision, how: "merge" | "theirs") {
    const { text, clashes } =
      how === "merge" ? merged(draft.base.text, draft.text, theirs.text) : { ...theirs, clashes: 0 };
    draft.rebase(theirs, text);
    setConflict(undefined);
    const done =
      how === "merge" ? "Both sets of changes are here. Look them over, then save." : "This is their version.";
    const clashed = `You both changed ${counted(clashes, "place")}. Keep what you want between <<<<<<< and >>>>>>>, remove the markers, then save.`;
    setNotice(clashes > 0 ? { tone: "warn", text: clashed } : { tone: "accent", text: done });
    return readManifest(text).error?.from;
  }

  return { isBusy, isDue, notice, conflict, save, resolve, setNotice, postpone: () => setConflict(undefined) };
}
