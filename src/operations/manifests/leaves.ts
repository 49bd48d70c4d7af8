import { type KeyPath, Problem } from "../../runtime/problem.ts";
import { isRecord } from "../../runtime/record.ts";

export type Fields = Record<string, unknown>;
type Change = (leaf: unknown, path: KeyPath) => unknown;

const DEEPEST = 64;

/** A copy of `value`, which lies at `path`, with whatever `change` makes of each part that is no list or map. */
export function mapLeaves(value: unknown, path: KeyPath, change: Change): unknown {
  // Thrown, since an alias that holds itself twice has more branches than could ever be visited.
  if (path.length > DEEPEST) throw new Problem(`nested more than ${DEEPEST} deep`);
  if (Array.isArray(value)) return value.map((item, at) => mapLeaves(item, [...path, at], change));
  return isRecord(value) ? mapFields(value, change, path) : change(value, path);
}

export const mapFields = (fields: Fields, change: Change, path: KeyPath = []): Fields =>
  Object.fromEntries(Object.entries(fields).map(([key, inner]) => [key, mapLeaves(inner, [...path, key], change)]));

export const valueAt = (fields: Fields, path: KeyPath): unknown =>
  path.reduce<unknown>((inner, key) => Object(inner)[key], fields);
