import { Position } from "@xyflow/react";
import { useMemo } from "react";
import { type Graph, type GraphNode, needText } from "../document/graph.ts";
import { type CardNode, cardOf, handleOf, type Remarks } from "./card.tsx";
import { across, arranged, fitted, HEIGHT, type Layout, type Places, portsIn, type Shape, shapesOf } from "./layout.ts";
import type { LinkEdge } from "./wire.tsx";

/** A graph as React Flow draws it. Sizes and handles are given, so that nothing waits to be measured. */
export function useElements(graph: Graph, remarksOn: (node: GraphNode) => Remarks, pinned?: Places) {
  const ports = useMemo(() => portsIn(graph), [graph]);
  // As text, so that an edit that leaves the shape alone costs no layout.
  const outline = useMemo(() => JSON.stringify(shapesOf(graph, ports)), [graph, ports]);
  const { shapes, places, gapsBetween } = useMemo(() => {
    const shapes: Shape[] = JSON.parse(outline);
    const layout: Layout = pinned?.size ? { places: fitted(shapes, pinned) } : arranged(shapes);
    return { shapes, ...layout };
  }, [outline, pinned]);

  return useMemo(() => {
    const nodes = graph.nodes.map((node, at): CardNode => {
      const exits = ports.get(node.key) ?? [];
      const data = { ...cardOf(node, exits), ...remarksOn(node) };
      const size = { width: shapes[at]?.width ?? 0, height: HEIGHT };
      const outlets = exits.map((exit) => ({ id: handleOf(exit), x: size.width * across(exits, exit), y: HEIGHT }));
      return {
        id: node.key,
        type: "card",
        position: places.get(node.key) ?? { x: 0, y: 0 },
        ...size,
        measured: size,
        handles: [
          { type: "target", position: Position.Top, x: size.width / 2, y: 0 },
          ...outlets.map((outlet) => ({ ...outlet, type: "source" as const, position: Position.Bottom })),
        ],
        ariaLabel: [node.id, data.type, data.progress?.status, data.fault].filter(Boolean).join(", "),
        data,
      };
    });

    const progress = new Map(nodes.map(({ id, data }) => [id, data.progress]));
    const edges = graph.nodes.flatMap(({ key: target, needs }) =>
      needs
        .filter(({ node }) => ports.has(node))
        .map((need): LinkEdge => {
          const { status = "", exit = status === "succeeded" ? "" : undefined } = progress.get(need.node) ?? {};
          return {
            id: JSON.stringify([needText(need), target]),
            type: "wire",
            source: need.node,
            sourceHandle: handleOf(need.exit),
            target,
            className: exit === need.exit ? "taken" : need.exit === "error" ? "on-error" : undefined,
            ariaLabel: `${target} runs after ${needText(need)}`,
            data: { link: { target, need }, gaps: gapsBetween?.(need.node, target) },
          };
        }),
    );
    return { nodes, edges: [...new Map(edges.map((edge) => [edge.id, edge])).values()], places };
  }, [graph, ports, shapes, places, gapsBetween, remarksOn]);
}
