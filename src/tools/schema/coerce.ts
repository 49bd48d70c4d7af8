import { isRecord } from "../../runtime/record.ts";
import type { Schema } from "./schema.ts";

/** What `text` holds as JSON, or else the text itself. */
export function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Past 2^53 a number has lost its last digits, and as an id it would name something else. */
export const isRounded = (value: unknown): boolean => Number.isInteger(value) && !Number.isSafeInteger(value);

function typesOf(value: unknown): string[] {
  if (value === null) return ["null"];
  if (Array.isArray(value)) return ["array"];
  return Number.isInteger(value) ? ["integer", "number"] : [typeof value];
}

function fits(value: unknown, { type, anyOf, allOf }: Schema): boolean {
  return (
    (!type || typesOf(value).some((name) => [type].flat().includes(name))) &&
    (anyOf?.some((branch) => fits(value, branch)) ?? true) &&
    (allOf?.every((branch) => fits(value, branch)) ?? true)
  );
}

/** Other ways to read a value, none of which loses anything. */
function readings(value: unknown): unknown[] {
  if (value === null || value === undefined || isRounded(value)) return [];
  if (typeof value === "object") return [[value]];
  const other = typeof value === "string" ? jsonOrText(value) : String(value);
  return isRounded(other) ? [[value]] : [other, [value]];
}

/**
 * Forgives a model's usual slips: "7" for 7 and the reverse, JSON inside a string, one item for a list, and null for
 * a property that it means to leave out. Ajv's own coercion would turn null into 0, and round long ids.
 */
export function coerce(given: unknown, schema: Schema): unknown {
  let value = fits(given, schema) ? given : (readings(given).find((reading) => fits(reading, schema)) ?? given);
  const [only, ...rivals] = schema.anyOf?.filter((branch) => fits(value, branch)) ?? [];
  if (only && rivals.length === 0) value = coerce(value, only);
  for (const branch of schema.allOf ?? []) value = coerce(value, branch);

  if (Array.isArray(value)) return value.map((item) => coerce(item, schema.items ?? {}));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => {
      const property = schema.properties?.[key] ?? (schema.additionalProperties || {});
      return item === null && !fits(null, property) ? [] : [[key, coerce(item, property)]];
    }),
  );
}
