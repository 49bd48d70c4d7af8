import { type Auth, isSecretHeader, type PersonalAuth } from "./manifest.ts";

interface Proof<Given> {
  auth?: Given;
  headers: Record<string, string>;
}

const TOKEN: PersonalAuth = { type: "bearer", perUser: true };

function personalAuthFor(auth: Auth): PersonalAuth {
  if (auth.type === "apiKey") return { type: auth.type, perUser: true, in: auth.in, name: auth.name };
  if (auth.type !== "oauth2") return { type: auth.type, perUser: true };
  // An OAuth client with a secret is the publisher's own standing with the provider.
  return auth.perUser && !auth.clientSecret ? auth : TOKEN;
}

function personalAuthIn([name, value]: [string, string]): PersonalAuth {
  if (name === "authorization" && /^bearer /i.test(value)) return TOKEN;
  if (name === "authorization" && /^basic /i.test(value)) return { type: "basic", perUser: true };
  return { type: "apiKey", perUser: true, in: "header", name };
}

/**
 * How a subscriber proves who they are: as the publisher does, with a credential of their own. With no `auth`, the
 * first header that may be a secret is taken for the credential. No other such header is sent.
 */
export function subscribersProof({ auth, headers }: Proof<Auth>): Proof<PersonalAuth> {
  const entries = Object.entries(headers);
  const secret = entries.find(([name]) => name === "authorization") ?? entries.find(([name]) => isSecretHeader(name));
  return {
    auth: auth ? personalAuthFor(auth) : secret && personalAuthIn(secret),
    headers: Object.fromEntries(entries.filter(([name]) => !isSecretHeader(name))),
  };
}
