import { z } from "zod";
import type { Compiler } from "../../catalog/kind.ts";
import { duration } from "../../runtime/duration.ts";
import { signingKeyIn } from "./assertion.ts";

export const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] as const;
export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
export const HEADER_VALUE = /^[\t -~]*$/;
/** The HTTP client sets these. */
export const TRANSPORT_HEADER =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|(content|transfer|accept)-encoding|content-length)$/i;
/** A header may be named anything, so all are taken for secrets but these. */
const PLAIN_HEADER =
  /^(accept(-.+)?|content-.+|if-.+|user-agent|cache-control|prefer|range|idempotency-key|.+-version|(x-)?(request|correlation)-id)$/i;
const LONGEST_TIMEOUT = 600_000;

export const isSecretHeader = (name: string): boolean => !PLAIN_HEADER.test(name);

const word = z.string().trim().min(1);
const headerValue = z.string().trim().regex(HEADER_VALUE, "expected one line of ASCII");
const token = headerValue.min(1);
const headerName = z
  .string()
  .regex(HEADER_NAME, "not a header's name")
  .refine((name) => !TRANSPORT_HEADER.test(name), "Deputy sets this header itself");

export const webUrl = z
  .url({ protocol: /^https?$/, error: "expected a URL that starts with http:// or https://", abort: true })
  .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), "a URL cannot hold credentials: put them in `auth`");

export const baseUrl = webUrl.refine((url) => !/[?#]/.test(url), "a base URL has no ? or # part");

const shared = z.strictObject({ perUser: z.literal(false).optional() });
const personal = z.strictObject({ perUser: z.literal(true) });
const keyPlace = { in: z.enum(["header", "query"]).default("header"), name: headerName.default("X-API-Key") };
const oauthClient = {
  tokenUrl: webUrl,
  clientId: word,
  scopes: z.array(word).default([]),
  clientAuth: z.enum(["basic", "body"]).default("basic"),
};

const privateKey = z.string().transform((pem, context) => {
  const key = signingKeyIn(pem);
  if (!key) context.addIssue("expected an RSA or EC private key in PEM, with no passphrase");
  return key;
});

const sharedAuth = z.discriminatedUnion("type", [
  shared.extend({ type: z.literal("bearer"), token }),
  shared.extend({ type: z.literal("apiKey"), key: token, ...keyPlace }),
  shared.extend({
    type: z.literal("basic"),
    username: z.string().regex(/^[^:]*$/, "a username cannot hold a colon"),
    password: z.string().default(""),
  }),
  shared
    .extend({
      type: z.literal("oauth2"),
      ...oauthClient,
      clientSecret: word.optional(),
      privateKey: privateKey.optional(),
      issuer: word.optional(),
      audience: word.optional(),
    })
    .refine(({ clientSecret, privateKey }) => !clientSecret !== !privateKey, {
      error: "give either `clientSecret` or `privateKey`",
      path: ["clientSecret"],
    }),
]);

/** Says only how a credential is sent, or got. Each person brings their own. */
const personalAuth = z.discriminatedUnion("type", [
  personal.extend({ type: z.literal("bearer") }),
  personal.extend({ type: z.literal("apiKey"), ...keyPlace }),
  personal.extend({ type: z.literal("basic") }),
  personal.extend({
    type: z.literal("oauth2"),
    ...oauthClient,
    clientSecret: word.optional(),
    authorizationUrl: webUrl,
    revocationUrl: webUrl.optional(),
  }),
]);
export type PersonalAuth = z.output<typeof personalAuth>;

const auth = z.discriminatedUnion("perUser", [sharedAuth, personalAuth]);
export type Auth = z.output<typeof auth>;

export const PROVIDER_KEYS = ["authorizationUrl", "tokenUrl", "revocationUrl"];

/** Notes the addresses of an `auth`'s OAuth provider, if it has one. */
export function noteProvider(auth: object | undefined, compiler: Compiler): void {
  for (const [key, url] of Object.entries(auth ?? {}))
    if (url && PROVIDER_KEYS.includes(key)) compiler.reaches(url, ["auth", key]);
}

const jsonSchema = z.record(z.string(), z.unknown());

const listedAction = z.strictObject({
  name: word,
  description: z.string().optional(),
  method: z.string().toUpperCase().pipe(z.enum(METHODS)).default("GET"),
  path: z.string().startsWith("/"),
  parameters: z
    .array(
      z.strictObject({
        name: word,
        in: z.enum(["path", "query", "header"]).optional(),
        required: z.boolean().optional(),
        description: z.string().optional(),
        schema: jsonSchema.optional(),
      }),
    )
    .default([]),
  body: jsonSchema.optional(),
  contentType: token.default("application/json"),
});
export type ListedAction = z.output<typeof listedAction>;

export const connectorKeys = z.strictObject({
  baseUrl: baseUrl.optional(),
  openapi: word.optional(),
  actions: z.array(listedAction).min(1).optional(),
  auth: auth.optional(),
  headers: z.record(headerName, z.union([headerValue, z.int().transform(String)])).default({}),
  hide: z.array(word).default([]),
  timeout: duration.pipe(z.number().max(LONGEST_TIMEOUT, "at most 10m")).prefault("30s"),
  only: z.array(word).min(1).optional(),
  reads: z.array(word).default([]),
  approvers: z.array(word).default([]),
});
export type ConnectorManifest = z.output<typeof connectorKeys>;
