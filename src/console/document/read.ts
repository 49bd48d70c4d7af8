import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  visit,
  type YAMLMap,
} from "yaml";
import type { Path } from "../contract.ts";
import { isData, textOf } from "./data.ts";

export interface Reading {
  document: Document;
  /** Undefined if there is an `error`. */
  value: unknown;
  error?: { message: string; from: number; to: number };
}

export function parse(text: string): Document {
  // An id of twenty digits must come back as it was written.
  const document = parseDocument(text, { merge: true, intAsBigInt: true, prettyErrors: false });
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === "bigint" && Number.isSafeInteger(Number(scalar.value)))
        scalar.value = Number(scalar.value);
    },
  });
  return document;
}

export function read(text: string): Reading {
  const document = parse(text);
  const broken = (message: string, [from = 0, to = 0]: number[] = []) => ({
    document,
    value: undefined,
    error: { message, from, to },
  });
  const [error] = document.errors;
  if (error) return broken(error.code === "MULTIPLE_DOCS" ? "Give one manifest alone" : error.message, error.pos);
  let found: Reading | undefined;
  visit(document, (key, node, above) => {
    if (key === "key" && isCollection(node)) found = broken("Put a template in quotes", node.range ?? []);
    if (isAlias(node) && above.some((holder) => isCollection(holder) && holder.anchor === node.source))
      found = broken("An alias cannot hold itself", node.range ?? []);
    return found && visit.BREAK;
  });
  try {
    return found ?? { document, value: document.toJS() };
  } catch (error) {
    return broken(error instanceof Error ? error.message : String(error));
  }
}

/** Like `read`, for a whole manifest. A clash that a merge left is named, since the parser would only be puzzled. */
export function readManifest(text: string): Reading {
  const reading = read(text);
  const marker = /^(<{7} yours|={7}|>{7} theirs)$/m.exec(text);
  const fault = (message: string, from = 0, length = 0) => ({
    ...reading,
    value: undefined,
    error: { message, from, to: from + length },
  });
  if (marker) return fault("Keep the lines that you want here, and remove the markers", marker.index, marker[0].length);
  return reading.value == null || isData(reading.value)
    ? reading
    : fault("Expected keys, starting with kind: Workflow");
}

export const pairIn = (map: YAMLMap, key: unknown) =>
  map.items.find((pair) => textOf(isScalar(pair.key) ? pair.key.value : pair.key) === String(key));

export function childOf(holder: unknown, step: string | number): unknown {
  if (isMap(holder)) return pairIn(holder, step)?.value;
  return isSeq(holder) ? holder.items[Number(step)] : undefined;
}

/** Where a key is written, or else the nearest one above it. */
export function rangeOf(document: Document, path: Path): { from: number; to: number } {
  let node: unknown = document.contents;
  let [from, to] = [0, 0];
  for (const step of path) {
    const child = childOf(node, step);
    const shown = isMap(node) && !isScalar(child) ? pairIn(node, step)?.key : child;
    const first = isMap(shown) ? shown.items[0]?.value : shown;
    if (isNode(first) && first.range) [from, to] = first.range;
    node = child;
  }
  return { from, to };
}

/** The path of the innermost key or item that is written at an offset. */
export function pathAt(node: unknown, offset: number): Path {
  const steps = isMap(node) ? node.items.map(({ key }) => String(key)) : isSeq(node) ? [...node.items.keys()] : [];
  const step = steps.findLast((each) => {
    const child = childOf(node, each);
    return isNode(child) && child.range && child.range[0] <= offset;
  });
  return step === undefined ? [] : [step, ...pathAt(childOf(node, step), offset)];
}
