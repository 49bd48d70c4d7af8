import { useEffect, useMemo, useRef, useState } from "react";
import type { EditorProps, Revision } from "../contract.ts";
import { type Change, edited } from "../document/edit.ts";
import { historyOf, recorded, redone, undone } from "../document/history.ts";
import { readManifest } from "../document/read.ts";
import { useScraps } from "../form/use-scraps.ts";
import { draftAt, keepDraft } from "./drafts.ts";

export type Draft = ReturnType<typeof useDraft>;

/** CodeMirror counts a line's end as one character, and the offsets of faults must agree with it. */
export const cleaned = (revision: Revision): Revision => ({
  ...revision,
  text: revision.text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"),
});

/** The text that is being edited, its history, and the revision that it started from. */
export function useDraft({ storageKey, manifest, readOnly }: EditorProps) {
  const [key, setKey] = useState(storageKey);
  const [left] = useState(() => (readOnly ? undefined : draftAt(key)));
  const [base, setBase] = useState(() => left?.base ?? cleaned(manifest));
  const [history, setHistory] = useState(() => recorded(historyOf(base.text), left?.text ?? base.text));
  const { text } = history;
  const latest = useRef(text);
  latest.current = text;
  const isDirty = text !== base.text;
  const reading = useMemo(() => readManifest(text), [text]);
  const scraps = useScraps(reading.value);
  const isAtRisk = isDirty || scraps.faults.length > 0;

  useEffect(() => {
    if (!readOnly) keepDraft(key, isDirty ? { base, text } : undefined);
  }, [key, readOnly, isDirty, base, text]);

  useEffect(() => {
    if (!isAtRisk) return;
    const ask = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", ask);
    return () => removeEventListener("beforeunload", ask);
  }, [isAtRisk]);

  function record(next: (text: string) => string, field?: string) {
    const typing = field === undefined ? undefined : { field, at: Date.now() };
    if (!readOnly) setHistory((now) => recorded(now, next(now.text), typing));
  }

  return {
    ...reading,
    scraps,
    text,
    base,
    isDirty,
    wasRestored: left !== undefined,
    saved(sent: string, stored: Revision, nextKey: string) {
      // At once, since a first save leads to another page, where what was typed meanwhile must turn up.
      keepDraft(key);
      if (latest.current !== sent) keepDraft(nextKey, { base: stored, text: latest.current });
      setKey(nextKey);
      setBase(stored);
      // Undoing must not bring back a secret that the server has taken out.
      if (stored.text !== sent) setHistory((now) => (now.text === sent ? historyOf(stored.text) : now));
    },
    /** History starts again, since undoing past here would quietly drop what the other person saved. */
    rebase(theirs: Revision, next: string) {
      setBase(theirs);
      setHistory(recorded(historyOf(theirs.text), next));
    },
    /** Changes that name the same `field` in quick succession are undone together. */
    write: (next: string, field?: string) => record(() => next, field),
    change: (change: Change, field?: string) => record((now) => edited(now, change), field),
    undo: history.past.length > 0 ? () => setHistory(undone) : undefined,
    redo: history.future.length > 0 ? () => setHistory(redone) : undefined,
  };
}
