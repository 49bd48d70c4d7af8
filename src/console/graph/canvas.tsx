import { Background, Controls, MiniMap, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { type KeyboardEvent, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import type { Link } from "../document/changes.ts";
import type { Graph, GraphNode } from "../document/graph.ts";
import { type CardNode, NODE_TYPES, OpenLoop, type Remarks } from "./card.tsx";
import { useElements } from "./elements.ts";
import { HEIGHT, type Place, type Places } from "./layout.ts";
import { EDGE_TYPES, type LinkEdge } from "./wire.tsx";

export const DRAGGED_TYPE = "application/x-deputy-node";
/** Above this many nodes, the whole graph would be too small to read. */
const MANY = 20;
const FIT = { maxZoom: 1, padding: "40px" } as const;

export interface CanvasProps {
  graph: Graph;
  remarksOn(node: GraphNode): Remarks;
  selection: string[];
  onSelect(keys: string[]): void;
  onOpen(key: string): void;
  pinned?: Places;
  /** Without these it is read-only. */
  editing?: {
    connect(link: Link): void;
    remove(keys: string[], links: Link[]): void;
    pin(places: Places): void;
    drop(type: string, at: Place, others: Places): void;
  };
}

function toggled(ids: string[], changes: { id: string; selected: boolean }[]): string[] {
  const next = new Set(ids);
  for (const { id, selected } of changes) selected ? next.add(id) : next.delete(id);
  return [...next];
}

/** The id of the node or the edge that an element is part of. */
const idAround = (element: EventTarget | null) =>
  element instanceof Element ? element.closest(".react-flow__node, .react-flow__edge")?.getAttribute("data-id") : null;

function Flow({ graph, remarksOn, selection, onSelect, onOpen, pinned, editing }: CanvasProps) {
  const flow = useReactFlow<CardNode, LinkEdge>();
  const frame = useRef<HTMLDivElement>(null);
  const drawn = useElements(graph, remarksOn, pinned);
  const [dragged, setDragged] = useState<Places>();
  const [chosenEdges, setChosenEdges] = useState<string[]>([]);
  const [fit] = useState(() => {
    const top = drawn.nodes.toSorted((a, b) => a.position.y - b.position.y).slice(0, MANY);
    return drawn.nodes.length > MANY ? { ...FIT, minZoom: 0.5, nodes: top } : FIT;
  });

  const resting = useMemo(() => {
    const chosen = new Set(selection);
    return drawn.nodes.map((node) => (chosen.has(node.id) ? { ...node, selected: true } : node));
  }, [drawn, selection]);
  const nodes = resting.map((node) => {
    const position = dragged?.get(node.id);
    return position ? { ...node, position, dragging: true } : node;
  });
  const edges = useMemo(
    () => drawn.edges.map((edge) => (chosenEdges.includes(edge.id) ? { ...edge, selected: true } : edge)),
    [drawn, chosenEdges],
  );

  const only = selection.length === 1 ? drawn.nodes.find(({ id }) => id === selection[0]) : undefined;
  const reveal = useEffectEvent((x: number, y: number) => {
    const box = frame.current?.getBoundingClientRect();
    if (!box || dragged || !flow.viewportInitialized) return;
    const at = flow.flowToScreenPosition({ x, y });
    const margin = HEIGHT * flow.getZoom();
    if (Math.min(at.x - box.left, box.right - at.x, at.y - box.top, box.bottom - at.y) < margin)
      void flow.setCenter(x, y, { zoom: flow.getZoom(), duration: 200 });
  });
  const [x, y] = only ? [only.position.x + (only.width ?? 0) / 2, only.position.y + HEIGHT / 2] : [];
  useEffect(() => {
    if (x !== undefined && y !== undefined) reveal(x, y);
  }, [x, y]);

  const connect = (node: string, handle: string | null | undefined, target: string) =>
    editing?.connect({ target, need: { node, exit: handle?.slice(1) ?? "" } });

  function onKeyDown(event: KeyboardEvent) {
    if (!editing || (event.key !== "Delete" && event.key !== "Backspace")) return;
    // What has the focus goes, with whatever is selected along with it.
    const focused = idAround(event.target);
    const chosen = [...selection, ...chosenEdges];
    const ids = focused && !chosen.includes(focused) ? [focused] : chosen;
    const links = edges.flatMap(({ id, data }) => (data && ids.includes(id) ? [data.link] : []));
    if (ids.length > 0) editing.remove(ids, links);
    setChosenEdges([]);
    frame.current?.focus();
  }

  return (
    <OpenLoop value={onOpen}>
      <ReactFlow<CardNode, LinkEdge>
        ref={frame}
        tabIndex={-1}
        aria-label="Graph"
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        fitView={drawn.nodes.length > 0}
        fitViewOptions={fit}
        minZoom={0.05}
        maxZoom={1.5}
        panOnScroll
        zoomOnDoubleClick={false}
        connectionRadius={30}
        deleteKeyCode={null}
        nodesDraggable={Boolean(editing)}
        nodesConnectable={Boolean(editing)}
        edgesFocusable={Boolean(editing)}
        onlyRenderVisibleElements={nodes.length > 5 * MANY}
        onKeyDown={onKeyDown}
        onNodeDoubleClick={(_, { id, data }) => data.holds !== undefined && onOpen(id)}
        onNodesChange={(changes) => {
          const [picks, moves] = [changes.getByType("select"), changes.getByType("position")];
          if (picks.length > 0) onSelect(toggled(selection, picks));
          if (moves.length === 0) return;
          const moved = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position]] : [])));
          const isMoving = moves.some(({ dragging }) => dragging);
          setDragged(isMoving ? moved : undefined);
          if (!isMoving) editing?.pin(new Map([...drawn.places, ...moved]));
        }}
        onEdgesChange={(changes) => setChosenEdges((ids) => toggled(ids, changes.getByType("select")))}
        onConnect={({ source, sourceHandle, target }) => connect(source, sourceHandle, target)}
        onConnectEnd={(event, { isValid, fromHandle: from }) => {
          // Anywhere on a card will do.
          const target = idAround(event.target);
          if (!isValid && from && target && target !== from.nodeId) connect(from.nodeId, from.id, target);
        }}
        onDragOver={(event) => editing && event.dataTransfer.types.includes(DRAGGED_TYPE) && event.preventDefault()}
        onDrop={({ dataTransfer, clientX, clientY }) => {
          const { x, y } = flow.screenToFlowPosition({ x: clientX, y: clientY });
          editing?.drop(dataTransfer.getData(DRAGGED_TYPE), { x: x - HEIGHT, y: y - HEIGHT / 2 }, drawn.places);
        }}
      >
        <Background gap={20} />
        <Controls showInteractive={false} fitViewOptions={FIT} />
        {nodes.length > MANY && <MiniMap pannable zoomable />}
      </ReactFlow>
    </OpenLoop>
  );
}

/** One graph: a workflow's own, or that inside a loop. Give it a `key` for each, as it keeps its own view. */
export const Canvas = (props: CanvasProps) => (
  <ReactFlowProvider>
    <Flow {...props} />
  </ReactFlowProvider>
);
