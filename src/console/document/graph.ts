import type { Language, NodeTypeInfo, Path } from "../contract.ts";
import { type Data, dataOf, freeName, keysOf, listOf, namesIn, textOf, valueAt } from "./data.ts";

/** An exit of a node. The normal one is "". */
export interface Need {
  node: string;
  exit: string;
}

export interface GraphNode {
  id: string;
  /** Its id, made unique for as long as two nodes share one. */
  key: string;
  path: Path;
  data: Data;
  info?: NodeTypeInfo;
  needs: Need[];
  exits: string[];
  /** It holds nodes of its own. */
  isLoop: boolean;
}

export interface Graph {
  /** Of its list of nodes. */
  path: Path;
  nodes: GraphNode[];
  /** The loop that holds it, and the graph that holds that. */
  parent?: { node: GraphNode; graph: Graph };
}

export function needFrom(written: unknown): Need {
  const [node = "", ...exit] = textOf(written).trim().split(".");
  return { node, exit: exit.join(".") };
}

export const needText = ({ node, exit }: Need): string => (exit ? `${node}.${exit}` : node);

function exitsOf(data: Data, info?: NodeTypeInfo): string[] {
  const named = keysOf(info?.keys).flatMap(([key, { "x-exits": exits }]) =>
    exits && data[key] != null ? [...(exits.own ? namesIn(data[key]) : []), ...(exits.fixed ?? [])] : [],
  );
  const always = info?.exits ?? [""];
  return [...new Set([...always.filter((exit) => !exit), ...named, ...always])];
}

function graphAt(manifest: unknown, path: Path, language: Language): Graph {
  const listed = valueAt(manifest, path);
  const keys = new Set<string>();
  const nodes = (Array.isArray(listed) ? listed : []).map((item, at): GraphNode => {
    const data = dataOf(item);
    const id = textOf(data.id);
    const key = id && !keys.has(id) ? id : freeName(`${id}#`, keys);
    keys.add(key);
    const type = textOf(data.type).toUpperCase().replace(/[\s-]/g, "_");
    const info = language.nodeTypes.find((each) => each.type === type);
    const isLoop = info?.keys.properties?.nodes !== undefined;
    const needs = listOf(data.needs).map(needFrom);
    return { id, key, path: [...path, at], data, info, needs, exits: exitsOf(data, info), isLoop };
  });
  return { path, nodes };
}

export const bodyOf = (manifest: unknown, graph: Graph, node: GraphNode, language: Language): Graph => ({
  ...graphAt(manifest, [...node.path, "nodes"], language),
  parent: { node, graph },
});

/** The graph inside the loops that `trail` names, or as far in as they still exist. */
export function graphIn(manifest: unknown, trail: string[], language: Language): Graph {
  let graph = graphAt(manifest, ["nodes"], language);
  for (const key of trail) {
    const node = graph.nodes.find((each) => each.key === key && each.isLoop);
    if (!node) break;
    graph = bodyOf(manifest, graph, node, language);
  }
  return graph;
}

export const trailOf = ({ parent }: Graph): string[] => (parent ? [...trailOf(parent.graph), parent.node.key] : []);

/** The innermost node that a key belongs to, with the rest of the key's path. */
export function nodeAt(manifest: unknown, path: Path, language: Language) {
  let found: { graph: Graph; node: GraphNode; rest: Path } | undefined;
  let graph = graphIn(manifest, [], language);
  for (let at = 0; path[at] === "nodes"; at += 2) {
    const node = graph.nodes[Number(path[at + 1])];
    if (!node) break;
    found = { graph, node, rest: path.slice(at + 2) };
    graph = bodyOf(manifest, graph, node, language);
  }
  return found;
}

/** The nodes that `node` comes after, nearest first. */
export function ancestorsOf(graph: Graph, node: GraphNode): GraphNode[] {
  const byKey = new Map(graph.nodes.map((each) => [each.key, each]));
  const found = new Set([node]);
  for (const { needs } of found) for (const need of needs) found.add(byKey.get(need.node) ?? node);
  return [...found].slice(1);
}
