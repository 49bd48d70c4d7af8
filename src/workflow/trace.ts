// How far a run has come, read from its journal. Only results are stored, and the rest follows from the graph.
import type { Runner } from "../durable/runner.ts";
import { flowThrough, isSetback, rootsOf, typeIn } from "./flow-order.ts";
import { ERROR_EXIT, GRAPH_KEY, type Graph, type GraphNode, type NodeResult } from "./graph.ts";
import type { NodeType } from "./node.ts";
import { BEGAN_KEY } from "./run-node.ts";
import type { WorkflowRun } from "./runs.ts";

export interface Traced {
  node: GraphNode;
  /** Its id after those of the loops around it, as in `watch/look`. */
  address: string;
  status: "running" | "waiting" | "succeeded" | "failed" | "rejected" | "skipped" | "cancelled";
  result?: NodeResult;
  /** For a node that pauses. */
  began?: number;
  /** For a loop: how many passes have begun, and the one whose nodes are traced. */
  passes?: { count: number; shown: number };
}

interface Reading {
  types: Map<string, NodeType>;
  stored: Runner["stored"];
  /** The journal keys at which people are being asked. */
  asking: string[];
  /** The pass to trace, by the loop's address. By default, its last. */
  passes: Map<string, number>;
}

/** One pass through a graph, and where it is in the journal. */
interface Pass {
  graph: Graph;
  key: string;
  prefix: string;
  over: boolean;
}

function statusOf({ exit, ends }: NodeResult, type: NodeType): Traced["status"] {
  return exit === ERROR_EXIT ? "failed" : isSetback(type, exit) ? "rejected" : (ends?.status ?? "succeeded");
}

/** The nodes that have been reached or passed over, by address. */
export async function traceOf(run: WorkflowRun, graph: Graph, reading: Reading): Promise<Map<string, Traced>> {
  const { types, stored, asking } = reading;
  const traced = new Map<string, Traced>();

  /** Passes begin in order, so a search finds the last without reading them all. */
  async function countPasses(body: Graph, key: string): Promise<number> {
    const keysOf = (pass: number) =>
      rootsOf(body).flatMap(({ id }) => [`${key}/${pass}/${id}`, `${key}/${pass}/${id}/${BEGAN_KEY}`]);
    const hasBegun = async (pass: number) => (await stored(run.id, keysOf(pass))).size > 0;
    let [least, most] = [0, 0];
    while (await hasBegun(most)) [least, most] = [most + 1, most * 2 + 1];
    while (least < most) {
      const middle = (least + most) >> 1;
      [least, most] = (await hasBegun(middle)) ? [middle + 1, most] : [least, middle];
    }
    return least;
  }

  async function enter(loop: Traced, body: Graph, key: string) {
    const count = await countPasses(body, key);
    const over = loop.status !== "running" && loop.status !== "waiting";
    if (count === 0 && over) return;
    const shown = Math.max(0, Math.min(reading.passes.get(loop.address) ?? count, count - 1));
    loop.passes = { count: Math.max(1, count), shown };
    await walk({ graph: body, key: `${key}/${shown}`, prefix: `${loop.address}/`, over });
  }

  async function walk({ graph, key, prefix, over }: Pass) {
    const keyOf = ({ id }: GraphNode) => `${key}/${id}`;
    const beganKeyOf = (node: GraphNode) => `${keyOf(node)}/${BEGAN_KEY}`;
    const [results, beginnings] = await Promise.all([
      stored<NodeResult>(run.id, graph.map(keyOf)),
      stored<number>(run.id, graph.filter((node) => typeIn(types, node).pauses).map(beganKeyOf)),
    ]);
    const ended = over || [...results.values()].some(({ ends }) => ends);
    const isParked = (node: GraphNode) =>
      run.status === "waiting" && !run.asking
        ? true
        : node.type === "WAIT" || asking.some((asked) => asked.startsWith(`${keyOf(node)}/`));

    const [flow, reached] = [flowThrough(graph, types), rootsOf(graph)];
    for (const node of reached) {
      const [address, result] = [prefix + node.id, results.get(keyOf(node))];
      const unfinished = ended ? "cancelled" : isParked(node) ? "waiting" : "running";
      const status = result ? statusOf(result, typeIn(types, node)) : unfinished;
      const entry: Traced = { node, address, status, result, began: beginnings.get(beganKeyOf(node)) };
      traced.set(address, entry);
      if (node.body) await enter(entry, node.body, keyOf(node));
      if (result && !result.ends) reached.push(...flow.leave(node, result.exit));
    }
    for (const node of graph) {
      const address = prefix + node.id;
      if (!traced.has(address) && (ended || flow.isDecided(node)))
        traced.set(address, { node, address, status: "skipped" });
    }
  }

  await walk({ graph, key: GRAPH_KEY, prefix: "", over: run.status !== "running" && run.status !== "waiting" });
  return traced;
}
