import { cut } from "../../runtime/cut.ts";

export type Scalar = string | number | boolean | null;

/** The part of JSON Schema that is kept from foreign documents: what helps a model write a call. */
export type Schema = {
  /** A place in the definitions that are stored beside the schema. Expanding removes it. */
  ref?: number;
  type?: string | string[];
  description?: string;
  format?: string;
  pattern?: string;
  enum?: Scalar[];
  default?: Scalar;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | false;
  anyOf?: Schema[];
  allOf?: Schema[];
};

export const mapValues = <A, B>(record: Record<string, A>, map: (value: A, key: string) => B): Record<string, B> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));

/** Drops the keys that are undefined, which a database would store as null. */
export function defined<T extends object>(object: T): T {
  const kept = { ...object };
  for (const key in kept) if (kept[key] === undefined) delete kept[key];
  return kept;
}

/** `text` on one line of at most `length` characters. */
export const clip = (text: string, length: number): string => cut(text.replace(/\s+/g, " ").trim(), length);
