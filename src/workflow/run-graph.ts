import type { Journal } from "../durable/journal.ts";
import { childOf } from "../runtime/deadline.ts";
import { Problem } from "../runtime/problem.ts";
import { flowThrough, isSetback, rootsOf, typeIn } from "./flow-order.ts";
import type { Frame } from "./frame.ts";
import { type Ending, ERROR_EXIT, type Graph, type GraphNode, type NodeResult } from "./graph.ts";
import { LIMITS } from "./limits.ts";
import type { GraphOutcome, NodeType, Scope } from "./node.ts";
import { earlierResult } from "./retry.ts";
import { runNode, type Standing } from "./run-node.ts";

const ENDED = new Error("the graph has ended");
/** Stored before any branch is stopped. Otherwise a resumed run would start those again while it replays the rest. */
const ENDING_KEY = "!ending";

/** A setback that no node handles ends the graph. */
function withEnding(result: NodeResult, { id }: GraphNode, type: NodeType, handled: boolean): NodeResult {
  const { exit, output } = result;
  if (handled || !isSetback(type, exit)) return result;
  const said = Object(output);
  const ends: Ending =
    exit === ERROR_EXIT
      ? { status: "failed", message: said.error }
      : { status: "rejected", message: said.reason ?? exit };
  return { ...result, ends: { ...ends, node: id } };
}

/**
 * Runs a graph's nodes, each as soon as all that it needs has been decided. The branch that decides a node's last need
 * goes on to run it, so a branch is always either at work or parked on a wait.
 */
export async function runGraph(
  graph: Graph,
  outer: Scope,
  frame: Frame,
  journal: Journal,
  parent: AbortSignal,
): Promise<GraphOutcome> {
  if (frame.depth > LIMITS.depth) throw new Problem(`loops and sub-workflows nest more than ${LIMITS.depth} deep`);
  const { types } = frame.run.services;
  const scope: Scope = { ...outer, nodes: Object.create(outer.nodes) };
  const flow = flowThrough(graph, types);
  const { signal, abort, detach } = childOf(parent);
  let ending = journal.peek<Ending>(ENDING_KEY);

  async function perform(node: GraphNode): Promise<GraphNode[]> {
    const type = typeIn(types, node);
    const runBody: Standing["runBody"] = (locals, journal, signal) =>
      runGraph(node.body ?? [], { ...scope, ...locals }, { ...frame, depth: frame.depth + 1 }, journal, signal);
    if (frame.depth === 0) frame.run.progress(node.id);
    const result = await journal.scope(node.id, async (journal) => {
      const arrivals = flow.arrivalsAt(node);
      const fresh =
        earlierResult(frame, journal) ??
        (await runNode(node, type, { frame, scope, journal, signal, arrivals, runBody }));
      return withEnding(fresh, node, type, flow.isFollowed(node, fresh.exit));
    });
    if (frame.depth === 0) frame.run.progress(node.id, result);
    scope.nodes[node.id] = result.output ?? null;
    if (result.ends && !signal.aborted) {
      ending = await journal.step(ENDING_KEY, () => result.ends);
      abort(ENDED);
    }
    return flow.leave(node, result.exit);
  }

  async function follow(nodes: GraphNode[]): Promise<void> {
    let ready = nodes;
    try {
      for (let [only] = ready; only && ready.length === 1 && !signal.aborted; [only] = ready)
        ready = await perform(only);
      if (!signal.aborted) await journal.all(ready.map((node) => () => follow([node])));
    } catch (error) {
      // An outage is no reason to stop the other branches for good, which would withdraw their questions.
      if (!signal.aborted && !(error instanceof Problem)) frame.run.interrupt(error);
      abort(error);
    }
  }

  function recall() {
    for (const { id } of graph) {
      const result = journal.peek<NodeResult>(id);
      if (result) scope.nodes[id] = result.output ?? null;
    }
  }

  if (ending) recall();
  else await follow(rootsOf(graph));
  detach();
  if (signal.reason !== ENDED || !ending) signal.throwIfAborted();
  if (ending) await journal.step("!withdrawn", () => frame.run.withdraw(journal));
  return { ending: ending ?? { status: "succeeded" }, scope };
}

/** Why a graph did not succeed. With `hidden`, it says where and no more. */
export const reasonFor = ({ status, node, message }: Ending, hidden = false): string =>
  hidden || !message
    ? `${node ?? "it"} ${status === "rejected" ? "was rejected" : "failed"}`
    : [node, message].filter(Boolean).join(": ");
