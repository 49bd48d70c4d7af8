import { useEffect, useMemo, useState } from "react";
import type { EditorProps, Path } from "../contract.ts";
import { addNode, connect, type Link, remove, renameNode } from "../document/changes.ts";
import { freeName } from "../document/data.ts";
import { type GraphNode, graphIn, nodeAt, trailOf } from "../document/graph.ts";
import type { Place, Places } from "../graph/layout.ts";
import { keep, recall } from "../ui/stored.ts";
import type { Draft } from "./use-draft.ts";

const pinsKey = (storageKey: string) => `places:${storageKey}`;

export type Board = ReturnType<typeof useBoard>;

/** Where nodes were dragged to, for each graph. That is no part of a manifest, so this browser keeps it. */
function usePins(storageKey: string, address: string) {
  const key = pinsKey(storageKey);
  const [all, setAll] = useState(() => recall<Record<string, [string, Place][]>>("localStorage", key));
  useEffect(() => keep("localStorage", key, all), [key, all]);
  const pinned: Places = useMemo(() => new Map(all?.[address]), [all, address]);
  return { pinned, pin: (places: Places) => setAll({ ...all, [address]: [...places] }) };
}

/** For a workflow that has just got its id. */
export function movePins(from: string, to: string): void {
  keep("localStorage", pinsKey(to), recall("localStorage", pinsKey(from)));
  keep("localStorage", pinsKey(from), undefined);
}

/** The graph that is shown, what is selected in it, and what can be done there. */
export function useBoard(draft: Draft, { language, storageKey }: EditorProps) {
  const [opened, setOpened] = useState<string[]>([]);
  const [selection, select] = useState<string[]>([]);
  const graph = useMemo(() => graphIn(draft.value, opened, language), [draft.value, opened, language]);
  const trail = trailOf(graph);
  const address = `/${trail.join("/")}`;
  const { pinned, pin } = usePins(storageKey, address);
  const nodeOf = (key?: string) => graph.nodes.find((node) => node.key === key);
  const selected = selection.length === 1 ? nodeOf(selection[0]) : undefined;

  function go(to: string[], key?: string) {
    setOpened(to);
    select(key === undefined ? [] : [key]);
  }

  function add(type: string, after?: GraphNode): string | undefined {
    const info = language.nodeTypes.find((each) => each.type === type);
    if (!info) return undefined;
    // An id that hid one of an enclosing graph would change what templates read.
    const around = trail.flatMap((_, depth) => graphIn(draft.value, trail.slice(0, depth), language).nodes);
    const taken = [...around, ...graph.nodes].map(({ id }) => id);
    const id = freeName(type.toLowerCase(), taken);
    const exit = after?.exits.find((name) => name !== "error");
    draft.change(addNode(graph, info, id, after && exit !== undefined ? { node: after.id, exit } : undefined));
    select([id]);
    return id;
  }

  return {
    graph,
    trail,
    address,
    selection,
    selected,
    pinned,
    select,
    pin,
    open: (key: string) => go([...trail, key]),
    leave: (depth: number) => go(trail.slice(0, depth), trail[depth]),
    /** Shows the node that a key belongs to, or else the workflow's own form. */
    show(path: Path) {
      const owner = nodeAt(draft.value, path, language);
      go(owner ? trailOf(owner.graph) : [], owner?.node.key);
    },
    /** After the selected node, if there is one. */
    add: (type: string) => void add(type, selected),
    drop(type: string, at: Place, others: Places) {
      const id = add(type);
      if (id) pin(new Map([...others, [id, at]]));
    },
    connect({ target, need }: Link) {
      const node = nodeOf(target);
      if (node) draft.change(connect(node, need));
    },
    remove: (keys: string[], links: Link[] = []) => draft.change(remove(graph, keys, links)),
    rename(node: GraphNode, id: string) {
      draft.change(renameNode(graph, node, id, language));
      const place = pinned.get(node.key);
      if (place) pin(new Map([...pinned, [id, place]]));
      select((keys) => keys.map((key) => (key === node.key ? id : key)));
    },
  };
}
