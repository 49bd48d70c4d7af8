// What a branch leaves behind when it is stopped: a question that nothing waits for, or a write that nobody asks about.
import type { Approvals } from "../approval/approvals.ts";
import type { Journal } from "../durable/journal.ts";
import type { RunContext } from "../durable/runner.ts";
import { inlineCode, plain } from "../messaging/markdown/escape.ts";
import { Undeliverable } from "../messaging/port.ts";
import { Problem } from "../runtime/problem.ts";
import { fatesAmong } from "../tools/write.ts";
import type { Frame } from "./frame.ts";
import { GRAPH_KEY } from "./graph.ts";

const MOST_NAMED = 100;

/** A branch that was parked in an earlier execution, and is not reached in this one, cannot withdraw its own question. */
export async function withdrawUnder(
  part: Journal,
  approvals: Approvals,
  { id, journal, signal }: RunContext,
): Promise<void> {
  if (journal.resumed) await approvals.withdrawAll(id, signal, `${part.key}/`);
}

/** Names the nodes only, since whoever hears the run may not be cleared for their data. */
export async function reportOpenWrites({ run, workflow }: Frame, { id, journal, signal }: RunContext): Promise<void> {
  const { keys, peek, recall } = journal.within(GRAPH_KEY);
  await recall();
  const open = fatesAmong(keys(), peek).filter(({ tried, answered }) => !tried.known && !answered);
  const nodes = open
    .map(({ key }) => key)
    .sort()
    .slice(0, MOST_NAMED);
  if (nodes.length === 0) return;
  run.services.log.warn({ runId: id, workflow: workflow.name, nodes }, "a run ended with writes of unknown outcome");
  const text = `**Outcome unknown.** **${plain(workflow.name)}** has ended, and no answer came back to what these nodes sent. Please check whether it happened: ${nodes.map(inlineCode).join(", ")}`;
  await run.speak(text, { journal: journal.within("open-writes"), signal }).catch((error) => {
    if (!(error instanceof Problem || error instanceof Undeliverable)) throw error;
  });
}
