import type { RunContext } from "../../durable/runner.ts";
import { type Card, type Field, type Form, MOST_FIELDS } from "../../messaging/card.ts";
import { plain } from "../../messaging/markdown/escape.ts";
import type { ChatEvent } from "../../messaging/port.ts";
import { Problem } from "../../runtime/problem.ts";
import { checkFields, type Fields, formFields } from "../../workflow/fields.ts";
import type { Chat } from "../services.ts";
import type { Action, Asking } from "./command.ts";

export const OPEN_FORM = "form";
const KEPT = "kept form";
/** A platform would cut a longer value short, and submitting the form would then change it. */
const LONGEST_INITIAL = 3000;

export const fitsForm = (text = ""): boolean => text.length <= LONGEST_INITIAL;

export interface Refilling extends Asking {
  /** The draft whose `typed` texts fill the fields. They may hold secrets, so they are put in only as the form opens. */
  draft?: string;
}

type Reading = { values: Record<string, unknown> } | { fields: Field[]; fault?: string };

/** The values that were typed, or else the fields to ask for, with all that was typed in them. */
export function readTyped(declared: Fields, typed: Record<string, string>): Reading {
  try {
    return { values: checkFields(declared, typed, { typed: true }) };
  } catch (error) {
    const all = formFields(declared, typed);
    const faulty = error instanceof Problem && all.find(({ name }) => name === error.path[0]);
    if (!faulty) throw error;
    const missing = all.filter(({ required, initial }) => required && !initial?.trim());
    const others = all.filter(({ initial }) => fitsForm(initial));
    const shown = [...new Set([faulty, ...missing, ...others])].slice(0, MOST_FIELDS);
    const fields = all.filter((field) => shown.includes(field));
    return { fields, fault: missing.includes(faulty) ? undefined : error.message };
  }
}

async function refilled({ authoring }: Chat, account: string, form: Form, draft: string): Promise<Form> {
  const { typed } = await authoring.drafts.get<{ typed: Record<string, string> }>(draft, account);
  const initialOf = (text?: string) => (text && fitsForm(text) ? text : undefined);
  return { ...form, fields: form.fields.map((field) => ({ ...field, initial: initialOf(typed[field.name]) })) };
}

/** Opens a form. If there is a fault to tell first, or the moment has passed, returns a card with a button that does. */
export async function offerForm(
  chat: Chat,
  { account, handle }: ChatEvent,
  { form, fault, draft }: Refilling,
  { id, journal }: RunContext,
): Promise<Card | undefined> {
  const open = async () =>
    chat.messenger.on(account).openForm(handle, draft ? await refilled(chat, account, form, draft) : form);
  if (!fault && (await journal.step("form", () => open().catch(() => false)))) return undefined;
  await journal.step(KEPT, () => ({ account, form, draft }));
  await journal.flush();
  return {
    text: `**${plain(form.title)}**${fault ? `: ${plain(fault)}` : " needs some answers."}`,
    controls: [{ type: "button", action: OPEN_FORM, value: id, label: fault ? "Correct it" : "Open the form" }],
  };
}

export const openForm: Action = async ({ value, account }, { chat }) => {
  const kept = (await chat.stored<Refilling & { account: string }>(value, [KEPT])).get(KEPT);
  if (kept?.account !== account) throw new Problem("That form is not yours to fill in.");
  return { form: kept.form, draft: kept.draft };
};
