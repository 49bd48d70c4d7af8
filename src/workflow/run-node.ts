import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Undeliverable } from "../messaging/port.ts";
import { withDeadline } from "../runtime/deadline.ts";
import { spoken } from "../runtime/duration.ts";
import { Problem } from "../runtime/problem.ts";
import { audited, callAt, type RecordUse } from "../tools/audited.ts";
import { onceConnected } from "../tools/prepare.ts";
import { OutcomeUnknown } from "../tools/tool.ts";
import { type Shown, writeOnce } from "../tools/write.ts";
import { askAboutWrites, connectIn, type Frame, modelIn, reachOf, recorderIn } from "./frame.ts";
import { ERROR_EXIT, type GraphNode, type NodeResult } from "./graph.ts";
import { LIMITS, megabytes, sizeWithin } from "./limits.ts";
import { Exit, type NodeContext, type NodeType, Stop } from "./node.ts";
import { earlierWrite } from "./retry.ts";
import { rendererFor } from "./template/render.ts";

const DEFAULTS = { timeout: 600_000, backoff: 1000 };
const LONGEST_BACKOFF_MS = 60_000;
/** Nodes that wait for nothing would otherwise keep the process from answering anyone. */
const STEPS_BETWEEN_BREATHS = 100;
/** When a node that pauses began, since it may end in another execution. */
export const BEGAN_KEY = "!began";

export type Standing = Pick<NodeContext<unknown>, "scope" | "journal" | "signal" | "arrivals" | "runBody"> & {
  frame: Frame;
};

const timeoutOf = (node: GraphNode, type: NodeType) => node.timeout ?? type.timeout ?? DEFAULTS.timeout;

/** Runs `work` within the node's timeout. A node that pauses has none unless it says so, and then the pause counts. */
async function inTime<T>(
  node: GraphNode,
  type: NodeType,
  { journal, signal }: Standing,
  work: (signal: AbortSignal) => Promise<T>,
) {
  if (type.expires || (type.pauses && !node.timeout)) return work(signal);
  const timeout = timeoutOf(node, type);
  const late = () => new Problem(`it took longer than ${spoken(timeout)}`);
  if (!type.pauses) return withDeadline(signal, timeout, late, work);
  const deadline = await journal.step("!deadline", () => Date.now() + timeout);
  if (deadline <= Date.now()) throw late();
  return withDeadline(signal, deadline - Date.now(), late, work).finally(journal.wakeBy(deadline));
}

async function attempts(node: GraphNode, type: NodeType, standing: Standing): Promise<unknown> {
  const { frame, scope, journal, signal: outer } = standing;
  let wrote = false;

  function recorded<T>(writes: boolean, call: () => Promise<T>): Promise<T> {
    const detail = type.target?.(node.config);
    // Once a node has written, what came of that write is its entry, however the node then ends.
    const record: RecordUse = async (use) => (writes || !wrote ? recorderIn(frame)(use) : undefined);
    return detail === undefined
      ? call()
      : audited(record, callAt(journal, { action: type.type, on: { detail } }), writes, call);
  }

  // The timeout cuts off each try, and the question of what became of it has none. The run's end cuts off only the question.
  async function write<T>(shown: Shown, act: (signal: AbortSignal) => Promise<T>, named: string[] = []) {
    wrote = true;
    const approvers = named.length > 0 ? named : (await reachOf(frame, "")).confirmers;
    const unanswered = () => new OutcomeUnknown("no answer came in time");
    const send = () =>
      recorded(true, () => withDeadline(new AbortController().signal, timeoutOf(node, type), unanswered, act));
    const earlier = earlierWrite<T>(frame, journal);
    return writeOnce(shown, send, { journal, signal: outer, ask: askAboutWrites(frame), approvers, earlier });
  }
  const context = {
    ...standing,
    node,
    config: node.config,
    render: rendererFor(scope),
    services: frame.run.services,
    model: () => modelIn(frame),
    write,
  };

  for (let retry = 0; ; retry++) {
    try {
      const attempt = () =>
        recorded(false, () => inTime(node, type, standing, async (signal) => type.run({ ...context, signal })));
      return await onceConnected(attempt, connectIn(frame), { journal, signal: outer });
    } catch (error) {
      outer.throwIfAborted();
      if (!(error instanceof Problem) || wrote || retry >= (node.retries ?? 0)) throw error;
      await sleep(Math.min((node.backoff ?? DEFAULTS.backoff) * 2 ** retry, LONGEST_BACKOFF_MS), undefined, {
        signal: outer,
      });
    }
  }
}

function resultOf(returned: unknown, { id }: GraphNode, { run }: Frame): NodeResult {
  if (returned instanceof Stop) return { ends: { ...returned.ending, node: id } };
  const result = returned instanceof Exit ? { exit: returned.name, output: returned.output } : { output: returned };
  run.spent.characters += sizeWithin(LIMITS.output, result.output, "its output");
  if (run.spent.characters > LIMITS.allOutputs)
    throw new Problem(`the run's outputs exceed ${megabytes(LIMITS.allOutputs)}`);
  return result;
}

/** Carries out one node. A failure of its own is its `error` exit; anything else that is thrown interrupts the run. */
export async function runNode(node: GraphNode, type: NodeType, standing: Standing): Promise<NodeResult> {
  const { spent } = standing.frame.run;
  if (++spent.steps % STEPS_BETWEEN_BREATHS === 0) await nextTurn();
  if (spent.steps > LIMITS.steps) {
    return { ends: { status: "failed", node: node.id, message: `the run took more than ${LIMITS.steps} steps` } };
  }
  const began = type.pauses ? await standing.journal.step(BEGAN_KEY, Date.now) : Date.now();
  try {
    standing.signal.throwIfAborted();
    const result = resultOf(await attempts(node, type, standing), node, standing.frame);
    return Object.assign(result, { ms: Date.now() - began });
  } catch (error) {
    standing.signal.throwIfAborted();
    if (!(error instanceof Problem || error instanceof Undeliverable)) throw error;
    if (type.pauses) await standing.frame.run.withdraw(standing.journal);
    return { exit: ERROR_EXIT, output: { error: error.message }, ms: Date.now() - began };
  }
}
