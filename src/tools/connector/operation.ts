import { z } from "zod";
import { Problem, pathText, problemsIn } from "../../runtime/problem.ts";
import { isRecord } from "../../runtime/record.ts";
import type { SchemaReader } from "../schema/read.ts";
import { clip, defined, mapValues } from "../schema/schema.ts";
import { dereference, type Endpoint } from "./endpoints.ts";
import { HEADER_NAME } from "./manifest.ts";
import { concrete, easiestOf, isForm, isJson, MULTIPART, URLENCODED } from "./media.ts";
import { type Action, type Body, type Encoding, type Parameter, STYLES } from "./spec.ts";

const LONGEST_DESCRIPTION = 400;

const prose = z.string().optional().catch(undefined);
const flag = z.boolean().optional().catch(undefined);
const encoding = z.object({ style: z.enum(STYLES).optional(), explode: flag });
const content = z.record(
  z.string(),
  z.object({ schema: z.unknown().optional(), encoding: z.record(z.string(), encoding).optional() }).nullable(),
);
/** Loose, because Swagger 2 puts a parameter's schema in the parameter itself. */
const parameterObject = z.looseObject({
  ...encoding.shape,
  name: z.string().min(1),
  in: z.enum(["path", "query", "header", "cookie", "body", "formData"]),
  required: flag,
  description: prose,
  content: content.optional(),
});
type ParameterObject = z.output<typeof parameterObject>;

const operationObject = z.object({
  summary: prose,
  description: prose,
  deprecated: flag,
  consumes: z.array(z.string()).nullish(),
  parameters: z.array(parameterObject),
  requestBody: z.object({ required: flag, content }).nullish(),
});
type OperationObject = z.output<typeof operationObject>;

export interface Importer {
  root: Record<string, unknown>;
  schemas: SchemaReader;
  /** Whether a parameter is not the model's to set. */
  withheld(parameter: { name: string; in: string }): boolean;
}

const COLLECTION_FORMATS = new Map<unknown, Encoding>([
  ["multi", { style: "form", explode: true }],
  ["ssv", { style: "spaceDelimited" }],
  ["tsv", { style: "tabDelimited" }],
  ["pipes", { style: "pipeDelimited" }],
]);

function encodingOf({ type, collectionFormat, style, explode, content }: ParameterObject): Encoding {
  if (type === "array") return COLLECTION_FORMATS.get(collectionFormat) ?? { explode: false };
  return Object.keys(content ?? {}).some(isJson) ? { style: "json" } : defined({ style, explode });
}

function schemaOf(parameter: ParameterObject): object {
  const schema = parameter.schema ?? Object.values(parameter.content ?? {})[0]?.schema ?? parameter;
  return { ...(isRecord(schema) ? schema : {}), ...defined({ description: parameter.description }) };
}

/** The operation with its path's parameters, which its own override. */
function parse({ operation, pathItem }: Endpoint, { root }: Importer): OperationObject {
  if (!isRecord(operation)) throw new Problem("it is not an object");
  const parsed = operationObject.safeParse({
    consumes: root.consumes,
    ...operation,
    parameters: [pathItem.parameters ?? [], operation.parameters ?? []].flat().map((one) => dereference(one, root)),
    requestBody: dereference(operation.requestBody, root),
  });
  if (parsed.error) {
    const faults = problemsIn(parsed.error).map(({ path, message }) => `${pathText(path)}: ${message}`);
    throw new Problem(faults.join("; "));
  }
  const unique = new Map(parsed.data.parameters.map((parameter) => [`${parameter.in} ${parameter.name}`, parameter]));
  return { ...parsed.data, parameters: [...unique.values()] };
}

/** Swagger 2 describes a body as one `body` parameter or as many `formData` ones. */
function swaggerBody({ parameters, consumes }: OperationObject): OperationObject["requestBody"] {
  const whole = parameters.find((parameter) => parameter.in === "body");
  if (whole) {
    const mediaType = easiestOf(consumes ?? []) ?? "application/json";
    return { required: whole.required, content: { [mediaType]: { schema: schemaOf(whole) } } };
  }
  const fields = parameters.filter((parameter) => parameter.in === "formData");
  if (fields.length === 0) return undefined;
  const byName = Object.fromEntries(fields.map((field) => [field.name, field]));
  const required = fields.filter((field) => field.required).map(({ name }) => name);
  const schema = { type: "object", properties: mapValues(byName, schemaOf), required, additionalProperties: false };
  const hasFile = fields.some(({ type }) => type === "file");
  const mediaType = hasFile ? MULTIPART : (easiestOf(consumes?.filter(isForm) ?? []) ?? URLENCODED);
  return {
    required: required.length > 0,
    content: { [mediaType]: { schema, encoding: mapValues(byName, encodingOf) } },
  };
}

function bodyOf(operation: OperationObject, { schemas }: Importer): Body | undefined {
  const { content = {}, required } = operation.requestBody ?? swaggerBody(operation) ?? {};
  const chosen = easiestOf(Object.keys(content));
  if (chosen === undefined) return undefined;
  const mediaType = concrete(chosen);
  const structured = isJson(mediaType) || isForm(mediaType);
  const schema = structured ? content[chosen]?.schema : { type: "string", description: `The ${mediaType} text` };
  const styled = Object.entries(content[chosen]?.encoding ?? {}).filter(([, field]) => Object.keys(field).length > 0);
  const fields = styled.length > 0 ? Object.fromEntries(styled) : undefined;
  return defined({ mediaType, required: required || undefined, schema: schemas.read(schema), fields });
}

function parametersOf(path: string, declared: ParameterObject[], { schemas }: Importer): Parameter[] {
  // The template has the last word on what is in the path: documents forget some, and keep others that are gone.
  const inPath = [...new Set(path.match(/(?<=\{)[^{}]+(?=\})/g))].map(
    (name): ParameterObject =>
      declared.find((one) => one.in === "path" && one.name === name) ?? { name, in: "path", type: "string" },
  );
  const taken = new Set(["body"]);
  return [...inPath, ...declared.filter((one) => one.in !== "path")].flatMap((parameter) => {
    const { name, in: place } = parameter;
    if (place !== "path" && place !== "query" && place !== "header") return [];
    if (place === "header" && !HEADER_NAME.test(name)) throw new Problem(`"${name}" is not a header's name`);
    const alias = taken.has(name) ? `${place}_${name}` : undefined;
    taken.add(alias ?? name);
    const required = place === "path" || parameter.required || undefined;
    const schema = schemas.read(schemaOf(parameter));
    return [defined({ name, alias, in: place, required, schema, ...encodingOf(parameter) })];
  });
}

function descriptionOf({ summary = "", description = "", deprecated }: OperationObject): string {
  const title = summary.trim().replace(/\.$/, "");
  const parts = [deprecated ? "Deprecated" : "", description.startsWith(title) ? "" : title, description];
  return clip(parts.filter(Boolean).join(". "), LONGEST_DESCRIPTION);
}

/** Reads one operation of any OpenAPI version, or throws a `Problem` that says what is wrong with it. */
export function readOperation(endpoint: Endpoint, importer: Importer): Omit<Action, "write"> {
  const { name, method } = endpoint;
  // A fragment is how some documents fit two operations on one path.
  const path = endpoint.path.replace(/#.*/, "").replace(/^\/?/, "/");
  const whole = parse(endpoint, importer);
  const operation = { ...whole, parameters: whole.parameters.filter((parameter) => !importer.withheld(parameter)) };
  const parameters = parametersOf(path, operation.parameters, importer);
  return { name, description: descriptionOf(operation), method, path, parameters, body: bodyOf(operation, importer) };
}
