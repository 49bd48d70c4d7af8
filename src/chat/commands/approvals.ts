import type { Vote } from "../../approval/approval.ts";
import { ACTIONS, cardOf, tallyOf } from "../../approval/card.ts";
import type { Field } from "../../messaging/card.ts";
import { plain } from "../../messaging/markdown/escape.ts";
import type { ActionEvent } from "../../messaging/port.ts";
import { formOf, reasonFrom } from "../../operations/decisions.ts";
import { spoken } from "../../runtime/duration.ts";
import { type Fields, formFields } from "../../workflow/fields.ts";
import type { Action, Asking, Command } from "./command.ts";
import { readTyped } from "./form.ts";

/** Ends the value of a button on a card that only its reader sees. No edit reaches such a card, so the vote replaces it. */
const ASIDE = "+";
const REASON: Field = { name: "reason", label: "Why?", required: true, multiline: true };

export const approvals: Command = {
  name: "approvals",
  summary: "List what waits for your decision",
  options: [],
  async run(_, { chat, asker }) {
    const waiting = await chat.approvals.waitingFor(asker);
    if (waiting.length === 0) return { text: "Nothing waits for you." };
    const listed = waiting.map(({ _id, title, askedAt }) => ({
      label: title,
      value: _id,
      description: `asked ${spoken(Date.now() - askedAt.getTime())} ago`,
    }));
    return {
      text: listed.map(({ label, description }) => `- **${plain(label)}**, ${description}`).join("\n"),
      controls: [{ type: "picker", action: ACTIONS.review, placeholder: "Review one", choices: listed }],
    };
  },
};

/** Shows an approver the card, wherever it was first posted. */
export const review: Action = async ({ value }, { chat, asker }) => {
  const approval = await chat.approvals.decidable(value, asker);
  const { before, card } = cardOf(approval, chat.messenger.on(asker.account).dialect, value + ASIDE);
  return { ...card, text: [before?.text, card.text].filter(Boolean).join("\n\n") };
};

/** What goes with a vote, or the fields to ask for first. */
type Details = Pick<Vote, "reason" | "answers"> | (Pick<Asking, "fault"> & { fields: Field[] });

const voting =
  (verdict: Vote["verdict"], detailsOf: (typed: ActionEvent["fields"], form: Fields) => Details = () => ({})): Action =>
  async ({ action, value, fields: typed }, { chat, asker }, { id, signal }) => {
    const replace = value.endsWith(ASIDE);
    const approvalId = replace ? value.slice(0, -ASIDE.length) : value;
    const { form, title } = await chat.approvals.decidable(approvalId, asker, { id, verdict });
    const details = detailsOf(typed, formOf({ form }));
    if ("fields" in details) return { form: { action, value, title, fields: details.fields }, fault: details.fault };
    const voted = await chat.approvals.vote(approvalId, asker, { id, verdict, ...details }, signal);
    return { text: `**${plain(title)}**: ${tallyOf(voted)}`, replace };
  };

export const approve = voting("approve", (typed, form) => {
  if (Object.keys(form).length === 0) return {};
  const read = typed ? readTyped(form, typed) : { fields: formFields(form) };
  return "values" in read ? { answers: JSON.stringify(read.values) } : read;
});
export const reject = voting("reject");
export const rejectWithReason = voting("reject", (typed) =>
  typed ? { reason: reasonFrom(typed.reason) } : { fields: [REASON] },
);
export const markDone = voting("skip");
