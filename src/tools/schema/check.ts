import { Ajv, type ErrorObject } from "ajv";
import { didYouMean, Problem } from "../../runtime/problem.ts";
import { isRecord } from "../../runtime/record.ts";
import { coerce, isRounded } from "./coerce.ts";
import { clip, type Schema } from "./schema.ts";

const MOST_FAULTS = 8;
const LONGEST_FAULT = 400;

function compile(schema: Schema) {
  const lenient = { strict: false, meta: false, validateSchema: false, validateFormats: false };
  const ajv = new Ajv({ ...lenient, allErrors: true, verbose: true, ownProperties: true });
  // A foreign pattern may be in another dialect, or take for ever to fail. The server will apply it.
  ajv.removeKeyword("pattern");
  try {
    return ajv.compile(schema);
  } catch {
    // A flaw in the schema is not the caller's fault, and the server checks the call anyway.
    return ajv.compile({ type: "object", required: schema.required });
  }
}

function faultOf({ instancePath, keyword, params, message, parentSchema }: ErrorObject): string {
  const at = (...keys: string[]) => [...instancePath.split("/").slice(1), ...keys].join(".") || "parameters";
  if (keyword === "required") return `${at(params.missingProperty)} is missing.`;
  if (keyword === "enum") return `${at()} must be one of ${JSON.stringify(params.allowedValues)}.`;
  if (keyword !== "additionalProperties") return `${at()} ${message}.`;
  const known = Object.keys(parentSchema?.properties ?? {});
  const advice = didYouMean(params.additionalProperty, known) || ` Known here: ${known.join(", ") || "nothing"}.`;
  return `${at(params.additionalProperty)} is unknown.${advice}`;
}

/** A string of digits is the only way to give an integer that is too long for a JSON number. */
const isLongInteger = ({ keyword, params, data }: ErrorObject): boolean =>
  keyword === "type" && /integer|number/.test(params.type) && typeof data === "string" && /^-?\d{16,}$/.test(data);

function roundedIn(value: unknown, path: string[] = []): string[] {
  if (isRounded(value)) return [`${path.join(".")} is too long for a JSON number. Pass it as a string.`];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => roundedIn(item, [...path, key]));
}

/** Checks the parameters of the action `name` against an expanded schema, and gives them back in the right types. */
export function checkerOf(name: string, schema: Schema): (parameters: unknown) => Record<string, unknown> {
  const validate = compile(schema);
  return (parameters) => {
    const value = coerce(parameters ?? {}, schema);
    validate(value);
    const excused = validate.errors?.filter(isLongInteger).map(({ instancePath }) => instancePath);
    const errors = validate.errors?.filter(({ instancePath }) => !excused?.includes(instancePath)) ?? [];
    const faults = [...new Set([...roundedIn(value), ...errors.map(faultOf)])];
    if (faults.length === 0 && isRecord(value)) return value;
    const told = faults.slice(0, MOST_FAULTS).map((fault) => clip(fault, LONGEST_FAULT));
    throw new Problem(`Bad parameters for ${name}, so nothing was sent. ${told.join(" ")}`);
  };
}
