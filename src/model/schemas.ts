// A schema that is sent only guides the model, since each tool checks its own arguments. So what a server would
// refuse can be left out.
import { isRecord } from "../runtime/record.ts";
import type { Fields } from "./json.ts";

const BRANCHES = ["anyOf", "oneOf", "allOf"];
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Applies `change` to a schema and to each one inside it, innermost first. */
function rewrite(schema: unknown, change: (schema: Fields) => Fields): Fields {
  if (!isRecord(schema)) return {};
  const inner = (child: unknown) => rewrite(child, change);
  const copy = { ...schema };
  for (const key of ["items", "additionalProperties"]) if (isRecord(copy[key])) copy[key] = inner(copy[key]);
  for (const key of BRANCHES) if (copy[key]) copy[key] = listOf(copy[key]).map(inner);
  if (isRecord(copy.properties)) {
    copy.properties = Object.fromEntries(Object.entries(copy.properties).map(([name, each]) => [name, inner(each)]));
  }
  return change(copy);
}

/** One schema with the properties of all of `branches`. */
function joined(schema: Fields, branches: unknown[]): Fields {
  const entries = [...branches, schema].flatMap((each) =>
    isRecord(each) && isRecord(each.properties) ? Object.entries(each.properties) : [],
  );
  const properties = new Map<string, unknown>();
  for (const [name, own] of entries) {
    const other = properties.get(name);
    properties.set(name, other && JSON.stringify(other) !== JSON.stringify(own) ? { anyOf: [other, own] } : own);
  }
  return { ...schema, type: "object", properties: Object.fromEntries(properties) };
}

/** OpenAI refuses an array without `items`, and llama.cpp a pattern that is not anchored. */
function forAnyServer(schema: Fields): Fields {
  const { type, pattern } = schema;
  if (type === "array" || listOf(type).includes("array")) schema.items ??= {};
  if (typeof pattern === "string" && !(pattern.startsWith("^") && pattern.endsWith("$"))) delete schema.pattern;
  return schema;
}

/** The fields of Gemini's `Schema` that mean what they do in JSON Schema. It refuses a field that it does not know. */
const GEMINI_KEEPS = /^(description|properties|items|default|pattern|(min|max)(imum|Length|Items))$/;

function forGemini(given: Fields): Fields {
  const schema = given.allOf ? joined(given, listOf(given.allOf)) : given;
  const kept = Object.fromEntries(Object.entries(schema).filter(([key]) => GEMINI_KEEPS.test(key)));
  const types = [schema.type ?? []].flat().filter((type) => type !== "null");
  const branches = listOf(schema.anyOf ?? schema.oneOf).filter((each) => isRecord(each) && Object.keys(each).length);
  const members = ("const" in schema ? [schema.const] : listOf(schema.enum)).filter((member) => member !== null);
  const properties = isRecord(schema.properties) ? schema.properties : {};
  const required = listOf(schema.required).filter((name) => Object.hasOwn(properties, String(name)));

  // It takes one type, and an enum of strings alone.
  if (types.length > 0) kept.type = types[0];
  if (branches.length > 0) kept.anyOf = branches;
  if (required.length > 0) kept.required = required;
  if (members.length === 0) return kept;
  if (members.every((member) => typeof member === "string")) return { ...kept, type: "string", enum: members };
  return { ...kept, description: `${kept.description ?? ""} One of ${JSON.stringify(members)}.`.trim() };
}

/** Most tools have one schema for the life of the process. */
function remembering(convert: (parameters: Fields) => Fields) {
  const known = new WeakMap<Fields, Fields>();
  return (parameters: Fields): Fields => {
    const schema = known.get(parameters) ?? convert(parameters);
    known.set(parameters, schema);
    return schema;
  };
}

/** OpenAI also wants a plain object with `properties` at the top. */
export const portableSchema = remembering(({ anyOf, oneOf, allOf, ...top }) =>
  rewrite(joined(top, [anyOf, oneOf, allOf].flatMap(listOf)), forAnyServer),
);

const inGeminisTerms = remembering((parameters) => rewrite(portableSchema(parameters), forGemini));

/** Nothing for a tool without arguments, since Gemini refuses an empty list of them. */
export function geminiSchema(parameters: Fields): Fields | undefined {
  const schema = inGeminisTerms(parameters);
  return Object.keys(schema.properties ?? {}).length > 0 ? schema : undefined;
}
