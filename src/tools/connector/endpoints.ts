import { z } from "zod";
import { messageOf, Problem } from "../../runtime/problem.ts";
import { isRecord } from "../../runtime/record.ts";
import { fingerprint } from "../direct-name.ts";
import { targetOf } from "../schema/read.ts";
import type { ApiDocument } from "./document.ts";
import { baseUrl, METHODS } from "./manifest.ts";

/** An operation that has been found and named, but not yet read. */
export interface Endpoint {
  name: string;
  method: string;
  path: string;
  operation: unknown;
  /** What the operations of one path have in common. */
  pathItem: Record<string, unknown>;
}

/** A path item, parameter or request body, which may be a `$ref` to one. */
export function dereference(node: unknown, root: unknown, trail: string[] = []): unknown {
  if (!isRecord(node) || typeof node.$ref !== "string") return node;
  const { $ref, ...own } = node;
  const target = trail.includes($ref) ? undefined : dereference(targetOf($ref, root), root, [...trail, $ref]);
  if (!isRecord(target)) throw new Problem(`the $ref "${$ref}" does not lead to anything in this document`);
  return { ...target, ...own };
}

/** `GET /emails/{email_id}` is `getEmailsByEmailId`, so that `get*` picks it like any other. */
function nameFor(method: string, path: string): string {
  const words = path.replaceAll("{", " by ").match(/[\p{L}\p{N}]+/gu) ?? [];
  return method.toLowerCase() + words.map((word) => word.replace(/^./u, (first) => first.toUpperCase())).join("");
}

function endpointsAt(path: string, pathItem: unknown): Endpoint[] {
  if (!isRecord(pathItem)) return [];
  return METHODS.flatMap((method) => {
    const operation = pathItem[method.toLowerCase()];
    if (operation === undefined) return [];
    const id = isRecord(operation) && typeof operation.operationId === "string" && operation.operationId.trim();
    return [{ name: id || nameFor(method, path), method, path, operation, pathItem }];
  });
}

export function endpointsOf({ root }: ApiDocument, warn: (message: string) => void): Endpoint[] {
  const paths = Object.entries(isRecord(root.paths) ? root.paths : {}).filter(([path]) => !path.startsWith("x-"));
  const endpoints = paths.flatMap(([path, pathItem]) => {
    try {
      return endpointsAt(path, dereference(pathItem, root));
    } catch (error) {
      warn(`left out ${path}: ${messageOf(error)}`);
      return [];
    }
  });
  const uses = new Map<string, number>();
  for (const { name } of endpoints) uses.set(name, (uses.get(name) ?? 0) + 1);
  // None keeps a contested name: were it the first, reordering the document would point the name at another action.
  return endpoints.map((endpoint) => {
    const { name, method, path } = endpoint;
    if (uses.get(name) === 1) return endpoint;
    const distinct = `${name}_${fingerprint(method, path)}`;
    warn(`several operations are named ${name}, so ${method} ${path} is ${distinct}`);
    return { ...endpoint, name: distinct };
  });
}

const variables = z.record(z.string(), z.object({ default: z.coerce.string() }));
const server = z.object({ url: z.string(), variables: variables.default({}) });
const withServers = z.object({ servers: z.tuple([server], z.unknown()) });
const swaggerServer = z.object({
  host: z.string().optional(),
  basePath: z.string().default("/"),
  schemes: z.array(z.string()).default([]),
});

function usable(url: string, { url: base }: ApiDocument): string | undefined {
  if (url.includes("{") || !URL.canParse(url, base?.href)) return undefined;
  return baseUrl.safeParse(new URL(url, base).href).data;
}

/** The first of the `servers` that a document, a path or an operation lists, with its variables at their defaults. */
export function serverIn(node: unknown, document: ApiDocument): string | undefined {
  const [first] = withServers.safeParse(node).data?.servers ?? [];
  const url = first?.url.replace(/\{(.*?)\}/g, (whole, name) => first.variables[name]?.default ?? whole);
  return url === undefined ? undefined : usable(url, document);
}

/** Where the document says its API is. Whatever it leaves unsaid is as for the document's own URL. */
export function serverOf(document: ApiDocument): string | undefined {
  const { root, url } = document;
  if (Array.isArray(root.servers) && root.servers.length > 0) return serverIn(root, document);
  const { host = url?.host, basePath = "/", schemes = [] } = swaggerServer.safeParse(root).data ?? {};
  const scheme = schemes.includes("https") ? "https" : (schemes[0] ?? url?.protocol.slice(0, -1) ?? "https");
  return host && usable(`${scheme}://${host}${basePath}`, document);
}
