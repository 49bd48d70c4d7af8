import { type Document, isCollection, isMap, isNode, isScalar, isSeq, type Node, visit, type YAMLMap } from "yaml";
import type { Path } from "../contract.ts";
import { isData, valueAt } from "./data.ts";
import { childOf, pairIn, parse } from "./read.ts";

function print(document: Document): string {
  // Manifests are written `{ a: [b] }`, and the library has one setting for both brackets.
  visit(document, {
    Collection(_, collection) {
      const write = collection.toString.bind(collection);
      const flowCollectionPadding = isMap(collection) ? " " : "";
      collection.toString = (context, ...rest) => write(context && { ...context, flowCollectionPadding }, ...rest);
    },
  });
  return document.toString({ lineWidth: 0 });
}

export type Change = (document: Document) => void;

/** The text after a change. Comments, order, quoting, anchors and unknown keys stay as they were. */
export function edited(text: string, change: Change): string {
  const document = parse(text);
  const targets = new Map<Node, Node | undefined>();
  visit(document, { Alias: (_, alias) => void targets.set(alias, alias.resolve(document)) });
  change(document);
  // An anchor that has been deleted moves to its first alias.
  visit(document, { Alias: (_, alias) => (alias.resolve(document) ? undefined : targets.get(alias)) });
  return print(document);
}

/** Comments outlive the key that they stood by, since clearing a field is often just a step in retyping it. */
function drop(map: YAMLMap, key: unknown): void {
  const pair = pairIn(map, key);
  if (!pair) return;
  const comments = [pair.key, pair.value].filter(isNode).flatMap((node) => [node.commentBefore, node.comment]);
  map.comment = [...comments, map.comment].filter(Boolean).join("\n") || undefined;
  map.items.splice(map.items.indexOf(pair), 1);
}

/** A node that holds `value`, and as much of `old` as still applies. */
function reconciled(document: Document, old: unknown, value: unknown): unknown {
  if (isScalar(old) && typeof old.value === typeof value && typeof value !== "object") {
    // Quotes that only stood for emptiness, or a style that suited other lines, are chosen again.
    const isRestyled = old.value === "" || String(value).includes("\n") || old.type?.startsWith("BLOCK");
    if (isRestyled && old.value !== value) old.type = undefined;
    return Object.assign(old, { value });
  }
  if (isMap(old) && isData(value)) {
    for (const { key } of [...old.items]) if (!Object.hasOwn(value, String(key))) drop(old, key);
    for (const [key, inner] of Object.entries(value)) put(document, old, key, inner);
    return old;
  }
  if (isSeq(old) && Array.isArray(value)) {
    old.items = value.map((item, at) => reconciled(document, old.items[at], item));
    return old;
  }
  const fresh = document.createNode(value, { aliasDuplicateObjects: false });
  visit(fresh, { Seq: (_, list) => void Object.assign(list, { flow: list.items.every(isScalar) }) });
  return isNode(old) ? Object.assign(fresh, { comment: old.comment, commentBefore: old.commentBefore }) : fresh;
}

function put(document: Document, holder: unknown, step: string | number, value: unknown): void {
  const node = reconciled(document, childOf(holder, step), value);
  if (!isCollection(holder)) return;
  // What was written `{}` or `[]` for want of items grows as a block.
  if (holder.items.length === 0 && (isMap(holder) || isCollection(node))) holder.flow = false;
  const pair = isMap(holder) && pairIn(holder, step);
  if (pair) pair.value = node;
  else holder.set(isMap(holder) ? document.createNode(step) : step, node);
}

/** The map or list at `path`, made if need be. One that comes through an alias is copied, so that it alone changes. */
function holderAt(document: Document, path: Path, next: string | number): unknown {
  if (!isMap(document.contents)) document.contents = document.createNode({});
  let holder: unknown = document.contents;
  for (const [at, step] of path.entries()) {
    const wantsList = typeof (path[at + 1] ?? next) === "number";
    const child = childOf(holder, step);
    if (wantsList ? !isSeq(child) : !isMap(child)) {
      const seen = valueAt(document.toJS(), path.slice(0, at + 1));
      const fits = wantsList ? Array.isArray(seen) : isData(seen);
      put(document, holder, step, fits ? seen : wantsList ? [] : {});
    }
    holder = childOf(holder, step);
  }
  return holder;
}

/** Sets a key or an item. Undefined removes it. */
export function set(document: Document, path: Path, value: unknown): void {
  const step = path.at(-1) ?? "";
  const holder = holderAt(document, path.slice(0, -1), step);
  if (value !== undefined) put(document, holder, step, value);
  else if (isMap(holder)) drop(holder, step);
  else if (isSeq(holder)) holder.delete(step);
}

/** Gives the key at `path` another name, in the same place. */
export function renameKey(document: Document, path: Path, name: string): void {
  const holder = holderAt(document, path.slice(0, -1), name);
  const key = isMap(holder) && pairIn(holder, path.at(-1))?.key;
  if (isScalar(key)) key.value = name;
}
