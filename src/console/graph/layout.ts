import { Graph as Dagre, layout } from "@dagrejs/dagre";
import type { Graph } from "../document/graph.ts";

export type Place = { x: number; y: number };
/** By key. */
export type Places = Map<string, Place>;

export const HEIGHT = 92;
const GAP = { x: 36, y: 52 };

/** All that a layout depends on. */
export interface Shape {
  key: string;
  width: number;
  /** Each need, with how far across its node the exit is, from 0 to 1. */
  after: { key: string; across: number }[];
}

/** A node's exits, and any others that its followers name, so that a mistaken edge can be seen and removed. */
export function portsIn({ nodes }: Graph): Map<string, string[]> {
  const ports = new Map(nodes.map(({ key, exits }) => [key, [...exits]]));
  for (const { node, exit } of nodes.flatMap(({ needs }) => needs)) {
    const exits = ports.get(node);
    // Before `error`, which comes last.
    if (exits && !exits.includes(exit)) exits.splice(exits.at(-1) === "error" ? -1 : exits.length, 0, exit);
  }
  return ports;
}

export const across = (ports: string[], exit: string): number => (ports.indexOf(exit) + 0.5) / ports.length;

export const shapesOf = ({ nodes }: Graph, ports: Map<string, string[]>): Shape[] =>
  nodes.map(({ key, needs }) => ({
    key,
    width: Math.max(232, 58 * (ports.get(key)?.length ?? 0)),
    after: needs
      .filter(({ node }) => ports.has(node))
      .map(({ node, exit }) => ({ key: node, across: across(ports.get(node) ?? [], exit) })),
  }));

export interface Layout {
  places: Places;
  /** Where the edges between two nodes cross the rows between them. */
  gapsBetween?(source: string, target: string): Place[];
}

/** From top to bottom, with the followers of a node in the order of its exits. */
export function arranged(shapes: Shape[]): Layout {
  // Dagre keeps nodes in a plain object, where a key such as `constructor` is taken and `2` jumps the queue.
  const idOf = (key: string) => `:${key}`;
  const graph = new Dagre().setGraph({ nodesep: GAP.x, ranksep: GAP.y });
  for (const { key, width } of shapes) graph.setNode(idOf(key), { width, height: HEIGHT });
  const edges = shapes.flatMap(({ key, after }) => after.map((need) => ({ ...need, to: key })));
  for (const { key, to } of edges.sort((a, b) => a.across - b.across)) graph.setEdge(idOf(key), idOf(to), {});
  layout(graph, { disableOptimalOrderHeuristic: true });
  const cornerOf = ({ x = 0, y = 0, width = 0 }): Place => ({ x: x - width / 2, y: y - HEIGHT / 2 });
  return {
    places: new Map(shapes.map(({ key }) => [key, cornerOf(graph.node(idOf(key)))])),
    gapsBetween(source, target) {
      // Between its ends, an edge has a point in each space between rows and one in each row.
      const points: Place[] = graph.edge(idOf(source), idOf(target)).points;
      return points
        .slice(1, -1)
        .filter((_, at) => at % 2 === 1)
        .map(cornerOf);
    },
  };
}

/** Leaves the nodes that were put somewhere where they are. Each other goes in the first gap below what it needs. */
export function fitted(shapes: Shape[], pinned: Places): Places {
  const placed = new Map<string, Place & { width: number }>();
  for (const { key, width } of shapes) {
    const place = pinned.get(key);
    if (place) placed.set(key, { ...place, width });
  }
  for (const { key, width, after } of shapes.filter((shape) => !placed.has(shape.key))) {
    const all = [...placed.values()];
    const needed = after.flatMap((need) => placed.get(need.key) ?? []);
    const [above = { x: 0, y: 0 }] = (needed.length > 0 ? needed : all).toSorted((a, b) => b.y - a.y);
    const y = above.y + HEIGHT + GAP.y;
    let { x } = above;
    for (const other of all.filter((each) => Math.abs(each.y - y) < HEIGHT).sort((a, b) => a.x - b.x))
      if (x < other.x + other.width && other.x < x + width) x = other.x + other.width + GAP.x;
    placed.set(key, { x, y, width });
  }
  return new Map([...placed].map(([key, { x, y }]) => [key, { x, y }]));
}
