import { toUSVString } from "node:util";
import { isRecord } from "../../runtime/record.ts";
import type { Encoding } from "./spec.ts";

export type Pair = [name: string, value: string];
type Escape = (text: string) => string;

const DELIMITERS: Record<string, string> = { spaceDelimited: " ", pipeDelimited: "|", tabDelimited: "\t" };

export const percentEncode: Escape = (text) => encodeURIComponent(toUSVString(text));
export const verbatim: Escape = (text) => text;
export const isGiven = (value: unknown): boolean => value !== undefined && value !== null;
/** No style says how to spell what is nested, and JSON is what servers that take it expect. */
export const textOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

const entriesOf = (value: object) => Object.entries(value).filter(([, item]) => isGiven(item));

/** A value's parts, escaped: its items, or its keys and values in turn. */
function partsOf(value: unknown, encode: Escape): string[] {
  const parts = isRecord(value) ? entriesOf(value).flat() : [value].flat().filter(isGiven);
  return parts.map((part) => encode(textOf(part)));
}

function joined(parts: string[], style: string, encode: Escape): string {
  const delimiter = DELIMITERS[style];
  return parts.join(delimiter ? encode(delimiter) : ",");
}

function bracketed(name: string, value: unknown, encode: Escape): Pair[] {
  if (typeof value !== "object" || value === null) return [[encode(name), encode(textOf(value))]];
  return entriesOf(value).flatMap(([key, item]) => bracketed(`${name}[${key}]`, item, encode));
}

/** A value as the pairs of a query string or a form. */
export function pairsOf(name: string, value: unknown, encoding: Encoding, encode: Escape): Pair[] {
  const { style = "form", explode = style === "form" } = encoding;
  if (style === "json") return [[encode(name), encode(JSON.stringify(value))]];
  if (style === "deepObject") return bracketed(name, value, encode);
  if (explode && isRecord(value)) {
    return entriesOf(value).flatMap(([key, item]) =>
      partsOf([item].flat(), encode).map((part): Pair => [encode(key), part]),
    );
  }
  const parts = partsOf(value, encode);
  if (explode || parts.length === 0) return parts.map((part) => [encode(name), part]);
  return [[encode(name), joined(parts, style, encode)]];
}

export const queryOf = (pairs: Pair[], separator = "&"): string => pairs.map((pair) => pair.join("=")).join(separator);

/** A value as one piece of text, for a path or a header. */
export function inline(name: string, value: unknown, encoding: Encoding, encode: Escape): string {
  const { style = "simple", explode = false } = encoding;
  if (style === "json") return encode(JSON.stringify(value));
  const pairs = pairsOf(name, value, { explode }, encode);
  if (style === "matrix") return `;${queryOf(pairs, ";")}`;
  const parts = explode && isRecord(value) ? pairs.map((pair) => pair.join("=")) : partsOf(value, encode);
  return style === "label" ? `.${parts.join(explode ? "." : ",")}` : joined(parts, style, encode);
}
