import type { Path, Schema } from "../contract.ts";

// A manifest that is being typed may have any shape, so these read it without trusting it.

export type Data = Record<string, unknown>;

export const isData = (value: unknown): value is Data =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const dataOf = (value: unknown): Data => (isData(value) ? value : {});

/** A lone value counts as a list of one. */
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null ? [] : [value]);

/** A scalar as text, and anything else as nothing. */
export const textOf = (value: unknown): string => (typeof value === "object" ? "" : String(value ?? ""));

/** A map's keys, or a list's items. */
export const namesIn = (value: unknown): string[] =>
  Array.isArray(value) ? value.map(textOf) : Object.keys(dataOf(value));

export const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce((at, step) => (Object.hasOwn(Object(at), step) ? Object(at)[step] : undefined), root);

export const startsWith = (path: Path, prefix: Path): boolean =>
  prefix.every((step, at) => at < path.length && String(step) === String(path[at]));

/** `wanted`, with a number if it is taken. */
export function freeName(wanted: string, taken: Iterable<string>): string {
  const names = new Set(taken);
  let name = wanted;
  for (let count = 2; names.has(name); count++) name = `${wanted}${count}`;
  return name;
}

export const keysOf = (schema?: Schema): [string, Schema][] => Object.entries(schema?.properties ?? {});

/** The one of a schema's alternatives that describes `value`. A list is preferred, as it can also show a lone value. */
export function variantFor(schema: Schema, value: unknown): Schema {
  const { anyOf, ...rest } = schema;
  if (!anyOf || schema["x-widget"]) return schema;
  const fits = ({ type, required = [] }: Schema) =>
    type === "object" && (value === undefined || isData(value)) && required.every((key) => key in dataOf(value));
  return { ...(anyOf.find(fits) ?? anyOf.find(({ type }) => type === "array") ?? anyOf[0]), ...rest };
}

/** The schema of what a map or a list holds under `key`. */
export function schemaUnder({ properties, additionalProperties: other, items }: Schema, key: string | number): Schema {
  if (properties && Object.hasOwn(properties, key)) return properties[key] ?? {};
  return items ?? (typeof other === "object" ? other : {});
}
