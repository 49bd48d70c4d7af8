// What goes with a vote, in chat and in the console.
import type { Approval } from "../approval/approval.ts";
import type { Fields } from "../workflow/fields.ts";

const LONGEST_REASON = 1000;

/** What an approver fills in. */
export const formOf = ({ form = "{}" }: Pick<Approval, "form">): Fields => JSON.parse(form);

export const reasonFrom = (typed = ""): string | undefined => typed.trim().slice(0, LONGEST_REASON) || undefined;
