import { nounOf } from "../../../catalog/kind.ts";
import type { RunContext } from "../../../durable/runner.ts";
import type { Button, Field } from "../../../messaging/card.ts";
import type { IncomingFile } from "../../../messaging/port.ts";
import type { Submission } from "../../../operations/authoring/check.ts";
import type { Fields } from "../../../operations/manifests/leaves.ts";
import { Problem } from "../../../runtime/problem.ts";
import type { Request } from "../command.ts";
import { fitsForm, type Refilling } from "../form.ts";
import { sheetFor, type Typed } from "./forms.ts";

export const ACTIONS = {
  create: "create",
  edit: "edit",
  editText: "editText",
  fill: "draft",
  secrets: "secrets",
  renew: "renew",
  delete: "delete",
  confirm: "deleteNow",
  keep: "keep",
};

/** A resource on its way through the forms. */
export interface Pending extends Pick<Submission, "edits" | "org"> {
  id: string;
  /** The kind whose form it is in, or `MANIFEST`. */
  sheet: string;
  /** The keys that the form does not show. */
  base: Fields;
  typed: Typed;
  /** They are downloaded when it is saved, so that a draft which is given up leaves nothing behind. */
  files: IncomingFile[];
  secrets: Typed;
  /** The secrets that are still to be typed. */
  wanted: { name: string; destinations: string[] }[];
}

export const button = (action: string, value: string, label: string, style?: Button["style"]): Button => ({
  type: "button",
  action,
  value,
  label,
  style,
});

export const newPending = (id: string, sheet: string, fields: Partial<Pending>): Pending => ({
  ...{ id, sheet, base: { kind: sheet }, typed: {}, files: [], secrets: {}, wanted: [] },
  ...fields,
});

export const keep = ({ chat, asker }: Request, pending: Pending): Promise<void> =>
  chat.authoring.drafts.put(pending.id, asker.account, pending);

export const pendingAt = ({ chat, asker }: Request, id: string): Promise<Pending> =>
  chat.authoring.drafts.get<Pending>(id, asker.account);

/** The field whose text no form could show whole, if it is one that a file can fill. */
export function overlong({ sheet, typed }: Pending) {
  const { long } = sheetFor(sheet);
  return long && !fitsForm(typed[long.field]) ? long : undefined;
}

export function formOf(pending: Pending): Refilling {
  const { id, sheet, edits, typed } = pending;
  const fields = sheetFor(sheet).fields.map((field): Field => {
    const label = `${field.name} (empty keeps the long text)`;
    return fitsForm(typed[field.name]) ? field : { ...field, label, required: false };
  });
  if (overlong(pending) && !fields.some(({ files }) => files))
    fields.push({ name: "files", label: "Or a file with the new text", files: true });
  return {
    form: { action: ACTIONS.fill, value: id, title: `${edits ? "Edit" : "New"} ${nounOf(sheet)}`, fields },
    draft: id,
  };
}

/** Sends a text that is too long for its form as a file, by DM. Returns what to tell its author. */
export async function handOver({ chat, asker }: Request, pending: Pending, { journal, signal }: RunContext) {
  const long = overlong(pending);
  if (!long) return undefined;
  const file = { name: `${long.field}.${long.extension}`, bytes: Buffer.from(pending.typed[long.field] ?? "") };
  const rest = "In the form, upload a changed copy, type a new text, or leave it empty to keep it.";
  try {
    await chat.messenger.upload({ account: asker.account }, file, { journal: journal.within("handed"), signal });
    return `The text is too long for a form, so it is in your DMs as ${file.name}. ${rest}`;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return `The text is too long for a form, and I couldn't DM it to you. ${rest}`;
  }
}
