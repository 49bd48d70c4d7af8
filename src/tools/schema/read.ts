import { unescape as percentDecode } from "node:querystring";
import { z } from "zod";
import { isRecord } from "../../runtime/record.ts";
import { clip, defined, type Schema } from "./schema.ts";

const LONGEST_DESCRIPTION = 300;
/** Below this many characters, a schema takes less room in place than as a definition. */
const WORTH_SHARING = 60;

/** A keyword that is misused is as good as absent: real documents are full of them. */
const lax = <T extends z.ZodType>(keyword: T) => keyword.optional().catch(undefined);
const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const typeName = z.enum(["string", "number", "integer", "boolean", "array", "object", "null"]);
const count = lax(z.int().nonnegative());

const plainKeywords = z.object({
  type: lax(z.union([typeName, z.array(typeName).min(1)])),
  description: lax(z.string().transform((text) => clip(text, LONGEST_DESCRIPTION) || undefined)),
  format: lax(z.string()),
  pattern: lax(z.string()),
  enum: lax(z.array(scalar).min(1)),
  default: lax(scalar),
  minimum: lax(z.number()),
  maximum: lax(z.number()),
  minLength: count,
  maxLength: count,
  minItems: count,
  maxItems: count,
});

/** What a `$ref` points at inside `document`. One that names a file or a URL is never followed. */
export function targetOf(ref: string, document: unknown): unknown {
  if (ref !== "#" && !ref.startsWith("#/")) return undefined;
  const keys = percentDecode(ref).split("/").slice(1);
  return keys.reduce<unknown>(
    (node, key) => Object.getOwnPropertyDescriptor(node ?? {}, key.replaceAll("~1", "/").replaceAll("~0", "~"))?.value,
    document,
  );
}

function orNull(schema: Schema): Schema {
  if (schema.ref !== undefined || schema.allOf || schema.anyOf) return { anyOf: [schema, { type: "null" }] };
  const type = schema.type && [...new Set([schema.type, "null"].flat())];
  return defined({ ...schema, type, enum: schema.enum && [...new Set([...schema.enum, null])] });
}

export interface SchemaReader {
  /** Any dialect from Swagger 2 to JSON Schema 2020-12, mended where it is broken. It errs towards accepting. */
  read(raw: unknown): Schema;
  /** What the schemas read so far refer to, and no more. Call it last. */
  definitions(): Schema[];
}

/** Reads the schemas of one document. `onLost` hears of each `$ref` that leads nowhere, and so accepts anything. */
export function schemaReader(document: unknown, onLost: (ref: string) => void): SchemaReader {
  const shared = new Map<unknown, { ref: number; make: () => Schema }>();
  const seen = new Set<unknown>();

  function share(key: unknown, make: () => Schema): Schema {
    const entry = shared.get(key) ?? { ref: shared.size, make };
    shared.set(key, entry);
    return { ref: entry.ref };
  }

  function referTo(ref: string): Schema {
    const target = targetOf(ref, document);
    if (target !== undefined) return share(target, () => tidy(target));
    onLost(ref);
    return {};
  }

  /** An object that is met twice is a YAML alias, which can be circular or blow up just as a `$ref` can. */
  function nested(raw: unknown): Schema {
    if (seen.has(raw)) return share(raw, () => tidy(raw));
    if (isRecord(raw)) seen.add(raw);
    return tidy(raw);
  }

  const branches = (raw: unknown) => (Array.isArray(raw) && raw.length > 0 ? raw.map(nested) : undefined);

  function isReadOnly(raw: unknown): boolean {
    const target = isRecord(raw) && typeof raw.$ref === "string" ? targetOf(raw.$ref, document) : undefined;
    return [raw, target].some((schema) => isRecord(schema) && schema.readOnly === true);
  }

  function objectKeywords({ properties, required, additionalProperties, patternProperties }: Record<string, unknown>) {
    const all = isRecord(properties) ? properties : {};
    const writable = Object.entries(all).filter(([, raw]) => !isReadOnly(raw));
    const names = lax(z.array(z.string())).parse(required) ?? [];
    const needed = [...new Set(names)].filter((name) => !isReadOnly(all[name]));
    const schema: Schema = {};
    if (writable.length > 0) schema.properties = Object.fromEntries(writable.map(([name, raw]) => [name, nested(raw)]));
    if (needed.length > 0) schema.required = needed;
    if (patternProperties) return schema;
    if (additionalProperties === false) schema.additionalProperties = false;
    if (isRecord(additionalProperties)) schema.additionalProperties = nested(additionalProperties);
    return schema;
  }

  function tidy(raw: unknown): Schema {
    if (!isRecord(raw)) return {};
    const schema: Schema = plainKeywords.parse(raw);
    if (typeof raw.$ref === "string") Object.assign(schema, referTo(raw.$ref));
    if (raw.type === "file") Object.assign(schema, { type: "string", format: "binary" });
    if ("const" in raw) schema.enum = plainKeywords.shape.enum.parse([raw.const]);
    // YAML reads the unquoted members of a string's enum as numbers.
    if (schema.type === "string") schema.enum = schema.enum?.map((member) => (member === null ? null : String(member)));
    // Some model servers refuse an array that has no `items`.
    if (schema.type?.includes("array")) schema.items = raw.prefixItems ? {} : nested(raw.items);
    if (raw.properties || raw.required || "additionalProperties" in raw) Object.assign(schema, objectKeywords(raw));
    // Branches overlap in real documents, and more so once they are cut short, so "exactly one" would refuse good calls.
    schema.anyOf = branches(raw.anyOf ?? raw.oneOf);
    schema.allOf = branches(raw.allOf);
    return raw.nullable === true || raw["x-nullable"] === true ? orNull(defined(schema)) : defined(schema);
  }

  return {
    read(raw) {
      const schema = tidy(raw);
      const text = JSON.stringify(schema);
      return text.length < WORTH_SHARING ? schema : share(text, () => schema);
    },
    // Making one definition may add others, which a Map's iterator goes on to visit.
    definitions: () => Array.from(shared.values(), ({ make }) => make()),
  };
}
