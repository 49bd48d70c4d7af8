import { z } from "zod";
import { type Compiler, declaredOrigins, type Kind } from "../../catalog/kind.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import { type KeyPath, Problem } from "../../runtime/problem.ts";
import { picked } from "../patterns.ts";
import { schemaReader } from "../schema/read.ts";
import { clip, defined } from "../schema/schema.ts";
import { type ApiDocument, isUrl, loadDocument, operationFor } from "./document.ts";
import { type Endpoint, endpointsOf, serverIn, serverOf } from "./endpoints.ts";
import { type ConnectorManifest, connectorKeys, noteProvider, TRANSPORT_HEADER } from "./manifest.ts";
import { subscribersProof } from "./market.ts";
import { type Importer, readOperation } from "./operation.ts";
import type { Action, ConnectorSpec } from "./spec.ts";

const LONGEST_DESCRIPTION = 200;
/** OpenAPI has the first three ignored as parameters. The others would change who is asking, or make a read write. */
const RESERVED_HEADER =
  /^(accept|content-type|authorization|proxy-authorization|cookie|x-(http-)?method(-override)?)$/i;

const info = z.object({ title: z.string().optional(), description: z.string().optional() }).catch({});
const namesOf = (things: { name: string }[]) => things.map(({ name }) => name);

function withheldBy({ auth, headers, hide }: ConnectorManifest): Importer["withheld"] {
  const taken = Object.keys(headers).map((name) => `header ${name}`.toLowerCase());
  if (auth?.type === "apiKey") taken.push(`${auth.in} ${auth.name}`.toLowerCase());
  return ({ name, in: place }) =>
    (place !== "path" && hide.includes(name)) ||
    taken.includes(`${place} ${name}`.toLowerCase()) ||
    (place === "header" && (RESERVED_HEADER.test(name) || TRANSPORT_HEADER.test(name)));
}

function listedEndpoints({ actions = [] }: ConnectorManifest): Endpoint[] {
  return actions.map((action, at) => {
    const { name, method, path, parameters } = action;
    const fault = (message: string, ...key: KeyPath) => new Problem(message, { path: ["actions", at, ...key] });
    if (namesOf(actions).indexOf(name) < at) throw fault(`another action is named ${name}`, "name");
    const stray = parameters.findIndex((one) => one.in === "path" && !path.includes(`{${one.name}}`));
    if (stray >= 0) throw fault(`${path} has no place for this parameter`, "parameters", stray);
    return { name, method, path, operation: operationFor(action), pathItem: {} };
  });
}

/** The actions that `only` keeps and that can be read, with the definitions that they need. */
function importActions(manifest: ConnectorManifest, document: ApiDocument, server: string, compiler: Compiler) {
  const source = manifest.actions ? "actions" : "openapi";
  const warn = (message: string) => compiler.warn(message, [source]);
  const all = manifest.actions ? listedEndpoints(manifest) : endpointsOf(document, warn);
  const wanted = manifest.only && picked("only", manifest.only, namesOf(all));
  const endpoints = all.filter(({ name }) => wanted?.has(name) ?? true);
  const reads = picked("reads", manifest.reads, namesOf(endpoints));

  const lost = new Set<string>();
  const schemas = schemaReader(document.root, (ref) => lost.add(ref));
  const importer = { root: document.root, schemas, withheld: withheldBy(manifest) };
  const actions = endpoints.flatMap((endpoint): Action[] => {
    const { name, method, path, operation, pathItem } = endpoint;
    const write = method !== "GET" && method !== "HEAD" && !reads.has(name);
    const own = manifest.baseUrl ?? serverIn(operation, document) ?? serverIn(pathItem, document);
    try {
      if (manifest.auth?.perUser && own && new URL(own).origin !== new URL(server).origin)
        throw new Problem(`it is served from ${new URL(own).host}, where people's own credentials do not go`);
      return [defined({ ...readOperation(endpoint, importer), write, baseUrl: own === server ? undefined : own })];
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      warn(`left out ${name} (${method} ${path}): ${error.message}`);
      return [];
    }
  });
  if (actions.length === 0) throw new Problem("has no operation that can be used", { path: [source] });
  const definitions = schemas.definitions();
  for (const ref of lost)
    warn(`the $ref "${ref}" does not lead to anything in this document, so any value passes there`);
  return { actions, definitions };
}

/** Only what the operator wrote counts. A server that a document names could be anywhere. */
function declaredBy({ baseUrl, openapi, auth }: ConnectorManifest, compiler: Compiler): string[] {
  const provider = auth?.type === "oauth2" ? [auth.tokenUrl, auth.perUser && auth.revocationUrl] : [];
  const urls = [baseUrl, openapi, ...provider];
  return declaredOrigins(
    urls.flatMap((url) => (url && isUrl(url) ? url : [])),
    compiler,
  );
}

export const connectorKind = (outbound: Outbound): Kind<ConnectorSpec, typeof connectorKeys> => ({
  name: "Connector",
  keys: connectorKeys,
  forMarket({ baseUrl, timeout, actions, definitions, ...publishers }) {
    const proof = subscribersProof(publishers);
    const served = actions.filter(
      (action) => !proof.auth || new URL(action.baseUrl ?? baseUrl).origin === new URL(baseUrl).origin,
    );
    const spec = { baseUrl, timeout, actions: served, definitions, ...proof, declared: [], approvers: [] };
    return { spec, personal: proof.auth?.perUser };
  },
  async compile(manifest, compiler) {
    const { openapi, actions, auth, headers, timeout, approvers } = manifest;
    if (openapi && actions) throw new Problem("give `openapi` or `actions`, not both", { path: ["actions"] });
    if (!openapi && !actions) throw new Problem("missing: give a document, or list `actions`", { path: ["openapi"] });
    const document: ApiDocument = openapi ? await loadDocument(openapi, compiler, outbound) : { root: {} };
    const baseUrl = manifest.baseUrl ?? serverOf(document);
    if (!baseUrl) throw new Problem("missing, and no document gives the API's full URL", { path: ["baseUrl"] });

    const spec = defined({
      baseUrl,
      declared: declaredBy(manifest, compiler),
      auth,
      headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
      timeout,
      approvers: approvers.map((word, at) => compiler.principal(word, ["approvers", at])),
      ...importActions(manifest, document, baseUrl, compiler),
    });
    if (openapi && isUrl(openapi)) compiler.reaches(openapi, ["openapi"]);
    for (const url of new Set([baseUrl, ...spec.actions.flatMap((action) => action.baseUrl ?? [])]))
      compiler.reaches(url, [manifest.baseUrl ? "baseUrl" : "openapi"]);
    noteProvider(auth, compiler);
    const { title, description } = info.parse(document.root.info);
    return {
      spec,
      personal: auth?.perUser,
      description: clip([title, description].filter(Boolean).join(": "), LONGEST_DESCRIPTION) || undefined,
    };
  },
});
