import { z } from "zod";
import type { Field } from "../messaging/card.ts";
import { didYouMean, Problem } from "../runtime/problem.ts";
import { isRecord } from "../runtime/record.ts";
import { textOf } from "../tools/connector/styles.ts";
import { isRounded, jsonOrText } from "../tools/schema/coerce.ts";

interface FieldType {
  noun: string;
  fits(value: unknown): boolean;
  /** What a person means by `text`. What cannot be read comes back as it is, and so does not fit. */
  read(text: string): unknown;
}

const ANSWERS = new Map(Object.entries({ yes: true, true: true, no: false, false: false }));

/** `1,234` is a thousand in one country and one in the next, so no separator is taken. */
function numberIn(text: string): unknown {
  const number = /^[+-]?(\d+(\.\d+)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : text;
  return isRounded(number) ? text : number;
}

const typeName = z.enum(["string", "number", "integer", "boolean", "object", "array"]);

const TYPES: Record<z.output<typeof typeName>, FieldType> = {
  string: { noun: "text", fits: (value) => typeof value === "string", read: (text) => text },
  number: { noun: "a number, such as 1234.5", fits: Number.isFinite, read: numberIn },
  integer: { noun: "a whole number, such as 1234", fits: Number.isSafeInteger, read: numberIn },
  boolean: {
    noun: "true or false",
    fits: (value) => typeof value === "boolean",
    read: (text) => ANSWERS.get(text.toLowerCase()) ?? text,
  },
  object: { noun: "a JSON object", fits: isRecord, read: jsonOrText },
  array: { noun: "a JSON list", fits: Array.isArray, read: jsonOrText },
};

const declaration = z.strictObject({
  type: typeName.default("string"),
  required: z.boolean().default(false),
  default: z.json().optional(),
  description: z.string().optional(),
  enum: z
    .array(z.union([z.string(), z.number()]))
    .min(1)
    .optional(),
});
type Declaration = z.output<typeof declaration>;

/** What `field` takes, as in "must be …". */
export const expectedBy = (field: Declaration): string =>
  field.enum ? `one of ${field.enum.join(", ")}` : TYPES[field.type].noun;

const fits = (field: Declaration, value: unknown): boolean =>
  TYPES[field.type].fits(value) && (field.enum?.some((member) => member === value) ?? true);

const inAnyCase = <T>(wanted: string, known: T[] = []): T | undefined =>
  known.find((one) => one === wanted) ?? known.find((one) => String(one).toLowerCase() === wanted.toLowerCase());

/** Named, typed values: a workflow's inputs, a form's answers, or what a model is to extract. */
export const fields = z.record(z.string(), declaration).superRefine((declared, context) => {
  const taken = new Set<string>();
  for (const [name, field] of Object.entries(declared)) {
    const fault = (message: string, ...path: PropertyKey[]) =>
      context.addIssue({ code: "custom", message, path: [name, ...path] });
    if (!/^[\p{L}_][\p{L}\p{M}\p{N}_-]{0,63}$/u.test(name)) {
      fault("a field's name starts with a letter, and has up to 64 letters, digits, _ and -");
    }
    if (taken.has(name.toLowerCase())) fault("differs from another field only in letter case");
    taken.add(name.toLowerCase());
    const { fits: isOfType, noun } = TYPES[field.type];
    for (const [at, member] of field.enum?.entries() ?? []) if (!isOfType(member)) fault(`must be ${noun}`, "enum", at);
    if (field.default !== undefined && !fits(field, field.default)) fault(`must be ${expectedBy(field)}`, "default");
  }
});
export type Fields = z.output<typeof fields>;

const faultIn = (name: string, fault: string) => new Problem(`"${name}" ${fault}`, { path: [name] });

function listOf(declared: Fields): string {
  const names = Object.keys(declared);
  return names.length > 0 ? `The fields are: ${names.join(", ")}.` : "There are no fields.";
}

const unknownIn = (declared: Fields, name: string) =>
  faultIn(name, `is unknown.${didYouMean(name, Object.keys(declared)) || ` ${listOf(declared)}`}`);

/** The names that are unknown or lacking among values that are still templates. Of one whole template, nothing is known. */
export function misnamed(declared: Fields, given: unknown): Problem[] {
  if (typeof given === "string") return [];
  if (!isRecord(given)) return [new Problem(`Expected an object of named values. ${listOf(declared)}`)];
  const unknown = Object.keys(given).filter((name) => !Object.hasOwn(declared, name));
  const lacking = Object.entries(declared).filter(
    ([name, field]) => field.required && field.default === undefined && !Object.hasOwn(given, name),
  );
  return [
    ...unknown.map((name) => unknownIn(declared, name)),
    ...lacking.map(([name]) => faultIn(name, "is required.")),
  ];
}

function read(field: Declaration, typed: unknown): unknown {
  if (typeof typed !== "string") return typed;
  const text = typed.trim();
  return text ? (inAnyCase(text, field.enum) ?? TYPES[field.type].read(text)) : undefined;
}

/**
 * The values that were given, with defaults for those that are absent or null. An optional field with neither is
 * left out. With `typed`, names and values are as a person typed them.
 */
export function checkFields(declared: Fields, given: unknown, options?: { typed: boolean }): Record<string, unknown> {
  const names = Object.keys(declared);
  const record = given ?? {};
  if (!isRecord(record)) throw new Problem(`Expected an object of named values. ${listOf(declared)}`);

  const values = new Map<string, unknown>();
  for (const [key, value] of Object.entries(record)) {
    const name = options?.typed ? (inAnyCase(key, names) ?? key) : key;
    if (!Object.hasOwn(declared, name)) throw unknownIn(declared, key);
    if (values.has(name)) throw faultIn(name, "is given twice.");
    values.set(name, value);
  }

  const checked = Object.entries(declared).flatMap(([name, field]) => {
    const value = (options?.typed ? read(field, values.get(name)) : values.get(name)) ?? field.default;
    if (value === undefined && field.required) throw faultIn(name, "is required.");
    if (value === undefined) return [];
    if (!fits(field, value)) throw faultIn(name, `must be ${expectedBy(field)}.`);
    return [[name, value]];
  });
  return Object.fromEntries(checked);
}

/** A form whose answers `checkFields` reads with `typed`. */
export function formFields(declared: Fields, initial: Record<string, unknown> = {}): Field[] {
  return Object.entries(declared).map(([name, field]) => {
    const hint = field.enum || field.type !== "string" ? ` (${expectedBy(field)})` : "";
    const value = (Object.hasOwn(initial, name) ? initial[name] : undefined) ?? field.default;
    return {
      name,
      label: (field.description ?? name) + hint,
      required: field.required && field.default === undefined,
      multiline: field.type === "object" || field.type === "array",
      ...(value !== undefined && { initial: textOf(value) }),
    };
  });
}
