// Changes that are not saved. They are kept for the tab alone, since a manifest may hold a secret.
import type { Revision } from "../contract.ts";
import { keep, keysIn, recall } from "../ui/stored.ts";

const PREFIX = "draft:";

export interface Unsaved {
  base: Revision;
  text: string;
}

export const draftAt = (storageKey: string) => recall<Unsaved>("sessionStorage", PREFIX + storageKey);
export const keepDraft = (storageKey: string, draft?: Unsaved) => keep("sessionStorage", PREFIX + storageKey, draft);

/** The rest of each draft's storage key that begins with `start`. */
export const draftsUnder = (start = ""): string[] =>
  keysIn("sessionStorage").flatMap((key) => (key.startsWith(PREFIX + start) ? key.slice((PREFIX + start).length) : []));
