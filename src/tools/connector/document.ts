import { z } from "zod";
import { type Compiler, declaredOrigins } from "../../catalog/kind.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import { messageOf, Problem } from "../../runtime/problem.ts";
import { isRecord } from "../../runtime/record.ts";
import { jsonOrText } from "../schema/coerce.ts";
import { type ListedAction, webUrl } from "./manifest.ts";

const MEGABYTES = { operator: 50, others: 20 };

const version = (pattern: RegExp) =>
  z.union([z.string(), z.number().transform(String)]).pipe(z.string().regex(pattern));
const versioned = z.union([z.object({ openapi: version(/^3(\.|$)/) }), z.object({ swagger: version(/^2(\.|$)/) })]);

/** An API's description, of which nothing but the version has been checked. */
export interface ApiDocument {
  root: Record<string, unknown>;
  /** Where it was fetched from, which is what its relative servers start from. */
  url?: URL;
}

export const isUrl = (source: string): boolean => /^[a-z][a-z\d+.-]*:\/\//i.test(source);

async function read(source: string, compiler: Compiler, outbound: Outbound): Promise<{ bytes: Uint8Array; url?: URL }> {
  if (!isUrl(source)) return compiler.file(source);
  const checked = webUrl.safeParse(source);
  if (!checked.success) throw new Problem(checked.error.issues.map(({ message }) => message).join("; "));
  const url = new URL(source);
  const megabytes = compiler.operator ? MEGABYTES.operator : MEGABYTES.others;
  const response = await outbound.request({ url, declared: declaredOrigins([source], compiler), megabytes });
  if (response.status !== 200) throw new Problem(`${url.host} answered HTTP ${response.status}.`);
  return response;
}

async function parse(text: string): Promise<unknown> {
  const json = jsonOrText(text);
  if (isRecord(json)) return json;
  // On a document of megabytes, js-yaml is four times as fast as the parser that gives manifests their line numbers.
  const { CORE_SCHEMA, load, mergeTag } = await import("js-yaml");
  return load(text, { schema: CORE_SCHEMA.withTags(mergeTag), json: true });
}

/** Reads a manifest's `openapi`: a URL or a file. */
export async function loadDocument(source: string, compiler: Compiler, outbound: Outbound): Promise<ApiDocument> {
  try {
    const { bytes, url } = await read(source, compiler, outbound);
    const root = await parse(new TextDecoder().decode(bytes));
    if (isRecord(root) && versioned.safeParse(root).success) return { root, url };
    throw new Problem('it has no "openapi: 3.x" or "swagger: 2.0" at its top.');
  } catch (error) {
    // A parser's message goes on to quote the file, which might not be the one that was meant.
    const [reason] = messageOf(error).split("\n");
    throw new Problem(`cannot read the OpenAPI document: ${reason}`, { path: ["openapi"] });
  }
}

/** An action that is listed by hand, as the OpenAPI operation that it is short for. */
export function operationFor({ name, description, path, parameters, body, contentType }: ListedAction) {
  return {
    operationId: name,
    description,
    parameters: parameters.map((parameter) => ({
      in: path.includes(`{${parameter.name}}`) ? "path" : "query",
      schema: { type: "string" },
      ...parameter,
    })),
    requestBody: body && { required: true, content: { [contentType]: { schema: body } } },
  };
}
