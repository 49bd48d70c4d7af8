import { z } from "zod";
import { connectorKeys, webUrl } from "../connector/manifest.ts";

const { auth, headers, timeout, only, reads, approvers } = connectorKeys.shape;
const [sharedAuth, personalAuth] = auth.unwrap().options;
const [bearer, apiKey, basic, oauth] = personalAuth.options;

/** An MCP server can tell where its people sign in, so `perUser: true` alone is enough. */
const discovered = oauth.partial({ type: true, clientId: true, authorizationUrl: true, tokenUrl: true });
const mcpAuth = z.discriminatedUnion("perUser", [
  sharedAuth,
  z.discriminatedUnion("type", [bearer, apiKey, basic, discovered]),
]);

/** YAML reads an unquoted port or flag as a number or a boolean. */
const text = z.union([z.string(), z.number().transform(String), z.boolean().transform(String)]);

export const mcpKeys = z.strictObject({
  url: webUrl.optional(),
  transport: z.enum(["http", "sse"]).optional(),
  auth: mcpAuth.optional(),
  headers: headers.unwrap().optional(),
  command: z.string().trim().min(1).optional(),
  args: z.array(text).optional(),
  env: z.record(z.string().regex(/^[^=\s]+$/, "not a variable's name"), text).optional(),
  cwd: z.string().trim().min(1).optional(),
  timeout: timeout.unwrap().prefault("60s"),
  only,
  reads,
  approvers,
  resources: z.boolean().optional(),
  elicitation: z.literal("defaults").optional(),
});
export type McpManifest = z.output<typeof mcpKeys>;
