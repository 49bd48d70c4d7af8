import { SPENT } from "../ledger/budgets.ts";
import type { Button, Card } from "../messaging/card.ts";
import { codeBlock, inlineCode, plain, shorten } from "../messaging/markdown/escape.ts";
import { ERROR_EXIT, type NodeResult } from "./graph.ts";
import { reasonFor } from "./run-graph.ts";
import type { RunInput, RunOutcome, RunStatus } from "./run-input.ts";

/** The `action` of each control. Its value is the run's id. */
export const RUN_ACTIONS = { cancel: "cancel", retry: "retry" } as const;

const [MOST_NODES, LONGEST_DETAIL] = [12, 1000];
const HEADLINES: Record<RunStatus, string> = {
  running: "is running",
  waiting: "is waiting",
  succeeded: "succeeded",
  failed: "failed",
  rejected: "was rejected",
  cancelled: "was cancelled",
};
const TRIGGERS = {
  chat: "someone",
  console: "someone",
  schedule: "its schedule",
  webhook: "its webhook",
  api: "the API",
};

/** The top-level nodes that have started, oldest first. One without a result is at work. */
export type Progress = Map<string, NodeResult | undefined>;

/** How much of a run a reader may see. */
export interface Clearance {
  outputs: boolean;
  /** A failure's message, which may hold a node's data. */
  causes: boolean;
}

export const starterOf = ({ starter, trigger }: RunInput): string => starter?.name ?? TRIGGERS[trigger];

export const headlineOf = (input: RunInput, status: RunStatus): string =>
  `**${plain(input.workflow.name)}** ${HEADLINES[status]}, started by ${plain(starterOf(input))}.`;

export function progressText(progress: Progress): string {
  const marks = [...progress].slice(-MOST_NODES).map(([id, result]) => {
    const mark = !result
      ? "…"
      : result.exit === ERROR_EXIT
        ? "✗"
        : result.exit
          ? `→ ${plain(shorten(result.exit, 30))}`
          : "✓";
    return `${inlineCode(id)} ${mark}`;
  });
  return [...(progress.size > MOST_NODES ? [`${progress.size - MOST_NODES} more`] : []), ...marks].join(" · ");
}

export function outcomeText(outcome: RunOutcome, { outputs, causes }: Clearance): string {
  const { status } = outcome;
  const spent = Object.values(SPENT).find((told) => !causes && outcome.message?.includes(told));
  if (spent) return spent;
  const reason =
    (status === "failed" || status === "rejected") &&
    plain(shorten(reasonFor({ ...outcome, status }, !causes), LONGEST_DETAIL));
  const json = outputs && status === "succeeded" && JSON.stringify(outcome.outputs, null, 2);
  return reason || (json && json !== "{}" ? codeBlock(shorten(json, LONGEST_DETAIL), "json") : "");
}

function controlsFor(value: string, status: RunStatus): Button[] {
  if (status === "failed") return [{ type: "button", action: RUN_ACTIONS.retry, value, label: "Retry" }];
  return status === "running" || status === "waiting"
    ? [{ type: "button", action: RUN_ACTIONS.cancel, value, label: "Cancel" }]
    : [];
}

export const statusCard = (id: string, input: RunInput, status: RunStatus, ...details: string[]): Card => ({
  text: [headlineOf(input, status), ...details].filter(Boolean).join("\n\n"),
  controls: controlsFor(id, status),
});
