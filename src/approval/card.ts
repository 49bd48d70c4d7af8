import type { Button, Card } from "../messaging/card.ts";
import { plain, shorten } from "../messaging/markdown/escape.ts";
import { partsOf } from "../messaging/markdown/parts.ts";
import type { Dialect } from "../messaging/port.ts";
import type { Approval, Status, Verdict } from "./approval.ts";

/** The `action` of each control. Its value is the approval's id. */
export const ACTIONS = {
  approve: "approve",
  reject: "reject",
  skip: "skip",
  explain: "explain",
  review: "review",
} as const;

const LONGEST_TALLY = 600;
const VERBS: Record<Verdict, string> = { approve: "Approved", reject: "Rejected", skip: "Marked as done" };
const ENDINGS: Partial<Record<Status, string>> = {
  expired: "**Expired** without a decision.",
  withdrawn: "**Withdrawn**, since nothing waits for it any more.",
};

/** Who has decided what, in one line. */
export function tallyOf({ status, votes, quorum = 1 }: Approval): string {
  const verdicts = [...new Set(votes.map(({ verdict }) => verdict))].reverse().map((verdict) => {
    const cast = votes.filter((vote) => vote.verdict === verdict);
    const names = plain(shorten(cast.map(({ name }) => name).join(", "), 100));
    const reason = plain(shorten(cast[0]?.reason ?? "", 200).replace(/\s+/g, " "));
    return `**${VERBS[verdict]}** by ${names}${reason ? `: ${reason}` : "."}`;
  });
  const missing = status === "open" && quorum > 1 && `${votes.length} of ${quorum} approvals.`;
  return [ENDINGS[status], ...verdicts, missing].filter(Boolean).join(" ");
}

function buttonsOf({ status, unknownOutcome, more }: Approval, value: string): Button[] {
  if (status !== "open") return [];
  const button = (action: string, label: string, style?: Button["style"]): Button => ({
    type: "button",
    action,
    value,
    label,
    style,
  });
  return unknownOutcome
    ? [
        button(ACTIONS.skip, "It went through"),
        button(ACTIONS.approve, "Send it again"),
        button(ACTIONS.reject, "Give up", "danger"),
      ]
    : [
        button(ACTIONS.approve, "Approve", "primary"),
        button(ACTIONS.reject, "Reject", "danger"),
        button(ACTIONS.explain, "Decline with a reason"),
        ...(more ? [more] : []),
      ];
}

export const reviewButton = ({ _id: value }: Approval, label: string): Button => ({
  type: "button",
  action: ACTIONS.review,
  value,
  label,
});

/**
 * The card must stay one message however the votes go. So a question too long for that goes before it in full, and the
 * card has only its title. `value` is what its buttons carry.
 */
export function cardOf(approval: Approval, dialect: Dialect, value = approval._id): { before?: Card; card: Card } {
  const [body = "", ...more] = partsOf(approval.text, dialect);
  const fits = more.length === 0 && body.length <= dialect.limit - LONGEST_TALLY - 100;
  const head = fits ? body : `**${plain(approval.title)}**, as shown above.`;
  const text = [head, shorten(tallyOf(approval), LONGEST_TALLY)].filter(Boolean).join("\n\n");
  return { before: fits ? undefined : { text: approval.text }, card: { text, controls: buttonsOf(approval, value) } };
}
