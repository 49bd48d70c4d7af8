import type { Document } from "yaml";
import type { Language, NodeTypeInfo, Path } from "../contract.ts";
import { dataOf, listOf, schemaUnder } from "./data.ts";
import { type Change, renameKey, set } from "./edit.ts";
import { type Graph, type GraphNode, graphIn, type Need, needText, nodeAt } from "./graph.ts";
import { mendReferences } from "./references.ts";

/** Replaces each need in the graph with what `next` gives, or removes it if that is nothing. */
function mapNeeds(document: Document, graph: Graph, next: (need: Need, node: GraphNode) => Need | undefined): void {
  for (const node of graph.nodes) {
    const path = [...node.path, "needs"];
    const needs = node.needs.map((need) => next(need, node));
    if (needs.length > 0 && !needs.some(Boolean)) set(document, path, undefined);
    else
      for (const [at, need] of [...needs.entries()].reverse())
        if (need !== node.needs[at])
          set(document, Array.isArray(node.data.needs) ? [...path, at] : path, need && needText(need));
  }
}

export const addNode =
  (graph: Graph, { type }: NodeTypeInfo, id: string, after?: Need): Change =>
  (document) =>
    set(document, [...graph.path, graph.nodes.length], { id, type, ...(after && { needs: [needText(after)] }) });

export const connect =
  (node: GraphNode, need: Need): Change =>
  (document) => {
    if (!node.needs.map(needText).includes(needText(need)))
      set(document, [...node.path, "needs"], [...listOf(node.data.needs), needText(need)]);
  };

/** An edge: the key of a node, and one of its needs. */
export interface Link {
  target: string;
  need: Need;
}

/** Removes edges, and nodes with their edges. Templates that read those nodes stay, for the check to point out. */
export const remove =
  (graph: Graph, keys: string[], links: Link[] = []): Change =>
  (document) => {
    const cut = new Set(links.map(({ target, need }) => `${target} ${needText(need)}`));
    const gone = new Set(keys);
    mapNeeds(document, graph, (need, { key }) =>
      gone.has(need.node) || cut.has(`${key} ${needText(need)}`) ? undefined : need,
    );
    for (const { key, path } of graph.nodes.toReversed()) if (gone.has(key)) set(document, path, undefined);
  };

export const renameNode =
  (graph: Graph, node: GraphNode, to: string, language: Language): Change =>
  (document) => {
    // Where two nodes share an id, what refers to it means the first.
    if (node.key === node.id) {
      mendReferences(document, graph, { root: "nodes", from: node.id, to }, language);
      mapNeeds(document, graph, (need) => (need.node === node.id ? { ...need, node: to } : need));
    }
    set(document, [...node.path, "id"], to);
  };

/** Renames a map's key. If it is an input or an exit, what refers to it follows. */
export const renameEntry =
  (path: Path, to: string, language: Language): Change =>
  (document) => {
    const manifest: unknown = document.toJS();
    const from = String(path.at(-1));
    const owner = nodeAt(manifest, path, language);
    if (path.length === 2 && path[0] === "inputs") {
      mendReferences(document, graphIn(manifest, [], language), { root: "inputs", from, to }, language);
      for (const [at, trigger] of listOf(dataOf(manifest).triggers).entries())
        if (Object.hasOwn(dataOf(dataOf(trigger).inputs), from))
          renameKey(document, ["triggers", at, "inputs", from], to);
    } else if (owner?.node.info && schemaUnder(owner.node.info.keys, owner.rest[0] ?? "")["x-exits"]?.own) {
      mapNeeds(document, owner.graph, (need) =>
        need.node === owner.node.key && need.exit === from ? { ...need, exit: to } : need,
      );
    }
    renameKey(document, path, to);
  };
