import { FormData } from "undici";
import { Problem } from "../../runtime/problem.ts";
import { isRecord } from "../../runtime/record.ts";
import type { Schema } from "../schema/schema.ts";
import { HEADER_VALUE } from "./manifest.ts";
import { essenceOf, isForm, isJson, URLENCODED } from "./media.ts";
import { type Action, type Body, keyOf, type Parameter } from "./spec.ts";
import { inline, isGiven, type Pair, pairsOf, percentEncode, queryOf, textOf, verbatim } from "./styles.ts";

/** A call in HTTP's terms, still without the connector's address and credentials. */
export interface Draft {
  /** It may end in a query of the document's own. */
  path: string;
  /** Percent-encoded. */
  query: Pair[];
  headers: Record<string, string>;
  body?: string | FormData;
}

/** A slash is sent as %2F. Some servers decode that before they resolve dots, so dots beside one are refused too. */
function segmentOf(parameter: Parameter, value: unknown): string {
  const text = isGiven(value) && value !== "" ? inline(parameter.name, value, parameter, percentEncode) : "";
  if (!/(^|%2F|%5C)\.{1,2}($|%2F|%5C)|^(%2F|%5C)*$/.test(text)) return text;
  throw new Problem(`${keyOf(parameter)} is part of the URL's path, so it cannot be empty, "/", "." or "..".`);
}

function headerOf(parameter: Parameter, value: unknown): Pair {
  const text = inline(parameter.name, value, parameter, verbatim);
  if (HEADER_VALUE.test(text)) return [parameter.name.toLowerCase(), text];
  throw new Problem(`${keyOf(parameter)} is sent as a header, so it must be one line of ASCII.`);
}

const isFile = (schema: Schema = {}): boolean =>
  schema.format === "binary" || (schema.items !== undefined && isFile(schema.items));

function payloadOf({ mediaType, fields }: Body, value: unknown, schema?: Schema): string | FormData {
  if (isJson(mediaType)) return JSON.stringify(value);
  if (!isForm(mediaType)) return textOf(value);
  if (!isRecord(value)) throw new Problem("body is sent as a form, so it must be an object.");
  const pairs = (encode: typeof verbatim) =>
    Object.entries(value)
      .filter(([, field]) => isGiven(field))
      // With no style of its own, an object in a form is JSON.
      .flatMap(([name, field]) =>
        pairsOf(name, field, fields?.[name] ?? (isRecord(field) ? { style: "json" } : {}), encode),
      );
  if (essenceOf(mediaType) === URLENCODED) return queryOf(pairs(percentEncode));
  const form = new FormData();
  for (const [name, text] of pairs(verbatim)) {
    if (isFile(schema?.properties?.[name])) form.append(name, new Blob([text]), name);
    else form.append(name, text);
  }
  return form;
}

/** Spells out `values`, which have been checked against `schema`, as `action` wants them. */
export function draftOf(action: Action, values: Record<string, unknown>, schema: Schema): Draft {
  const given = new Map(Object.entries(values));
  const draft: Draft = { path: action.path, query: [], headers: {} };
  for (const parameter of action.parameters) {
    const value = given.get(keyOf(parameter));
    if (parameter.in === "path") draft.path = draft.path.replaceAll(`{${parameter.name}}`, segmentOf(parameter, value));
    else if (!isGiven(value)) continue;
    else if (parameter.in === "query") draft.query.push(...pairsOf(parameter.name, value, parameter, percentEncode));
    else Object.assign(draft.headers, Object.fromEntries([headerOf(parameter, value)]));
  }
  if (action.body && isGiven(values.body)) {
    draft.body = payloadOf(action.body, values.body, schema.properties?.body);
    // A multipart body brings its own type, with the boundary.
    if (typeof draft.body === "string") draft.headers["content-type"] = action.body.mediaType;
  }
  return draft;
}
