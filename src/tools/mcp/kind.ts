import { resolve } from "node:path";
import { type Compiler, declaredOrigins, type Kind } from "../../catalog/kind.ts";
import { Problem } from "../../runtime/problem.ts";
import { noteProvider } from "../connector/manifest.ts";
import { subscribersProof } from "../connector/market.ts";
import { defined } from "../schema/schema.ts";
import { type McpManifest, mcpKeys } from "./manifest.ts";
import type { McpSpec } from "./spec.ts";

type Whereabouts = Pick<McpSpec, "place" | "personal">;

const PROGRAM_KEYS: (keyof McpManifest)[] = ["command", "args", "env", "cwd"];

function refuse(manifest: McpManifest, keys: (keyof McpManifest)[], reason: string): void {
  const stray = keys.find((key) => manifest[key] !== undefined);
  if (stray) throw new Problem(reason, { path: [stray] });
}

function remoteAt(url: string, { transport, auth, headers: given = {} }: McpManifest, compiler: Compiler): Whereabouts {
  compiler.reaches(url, ["url"]);
  noteProvider(auth, compiler);
  const headers = Object.fromEntries(Object.entries(given).map(([name, value]) => [name.toLowerCase(), value]));
  const provider = auth && "scopes" in auth ? [auth.tokenUrl, auth.perUser && auth.revocationUrl] : [];
  const declared = declaredOrigins(
    [url, ...provider].flatMap((each) => each || []),
    compiler,
  );
  const remote = defined({ url, transport, declared, headers });
  if (!auth?.perUser) return { place: defined({ ...remote, auth }) };
  if (!("scopes" in auth))
    return { place: { ...remote, auth }, personal: { url, declared, login: auth.type === "basic" } };

  const { type: _, perUser, ...oauth } = auth;
  const endpoints = [oauth.authorizationUrl, oauth.tokenUrl].filter(Boolean);
  if (endpoints.length === 1)
    throw new Problem("give both `authorizationUrl` and `tokenUrl`, or neither", { path: ["auth"] });
  if (!oauth.clientId && (oauth.clientSecret || endpoints.length > 0))
    throw new Problem("missing: a secret or an endpoint belongs to a client", { path: ["auth", "clientId"] });
  return { place: { ...remote, auth: { type: "bearer", perUser } }, personal: { url, declared, oauth } };
}

function whereaboutsIn(manifest: McpManifest, compiler: Compiler): Whereabouts {
  const { url, command, args = [], env = {}, cwd = "." } = manifest;
  if (!compiler.operator) refuse(manifest, PROGRAM_KEYS, "only the operator can start a program. Give a `url`");
  if (url) {
    refuse(manifest, PROGRAM_KEYS, "is for a server that Deputy starts, and this one has a `url`");
    return remoteAt(url, manifest, compiler);
  }
  if (!command) throw new Problem("missing: give the server's URL, or a `command` that starts it", { path: ["url"] });
  refuse(manifest, ["transport", "auth", "headers"], "is for a server with a `url`. A program takes secrets in `env`");
  return { place: { command, args, env, cwd: resolve(compiler.folder, cwd) } };
}

/** Compiling never reaches the server, so one that is down cannot fail an apply. */
export const mcpKind: Kind<McpSpec, typeof mcpKeys> = {
  name: "McpServer",
  keys: mcpKeys,
  forMarket({ place, personal: publishers, timeout, only, reads, resources, elicitation }) {
    if (!("url" in place)) throw new Problem("it is a program on this host");
    const { url, transport } = place;
    const proof = subscribersProof(place);
    // Without the publisher's client, the server is asked where its people sign in.
    const oauth = publishers?.oauth?.clientSecret ? { scopes: publishers.oauth.scopes } : publishers?.oauth;
    const personal = proof.auth && { url, declared: [], oauth, login: proof.auth.type === "basic" };
    const remote = { url, transport, declared: [], ...proof };
    const spec = { place: remote, personal, timeout, only, reads, approvers: [], resources, elicitation };
    return { spec, personal: proof.auth?.perUser };
  },
  async compile(manifest, compiler) {
    // Whoever narrows a server's tools would not expect all of its documents to stay open.
    const { timeout, only, reads, elicitation, resources = only === undefined } = manifest;
    const approvers = manifest.approvers.map((word, at) => compiler.principal(word, ["approvers", at]));
    const whereabouts = whereaboutsIn(manifest, compiler);
    const spec = defined({ ...whereabouts, timeout, only, reads, approvers, resources, elicitation });
    return { spec, personal: manifest.auth?.perUser };
  },
};
