import type { Compiler } from "../../../catalog/kind.ts";
import { isSecretHeader } from "../../../tools/connector/manifest.ts";
import { percentEncode } from "../../../tools/connector/styles.ts";

const SECRET_PARAMETER = /key|token|secret|sig|pass|auth/i;

/** A server may echo a whole header, the token after its scheme, a decoded password or a single cookie. */
function formsOf([name, value]: [string, string]): string[] {
  if (name === "cookie") return value.split(";").map((cookie) => cookie.replace(/^[^=]*=/, "").trim());
  const [, scheme = "", token = ""] = /^(\w+) +(\S+)$/.exec(value) ?? [];
  const login = /^basic$/i.test(scheme) ? Buffer.from(token, "base64").toString() : "";
  return [value, token, login, login.slice(login.indexOf(":") + 1)];
}

/** Those of `secrets` that a node holds, wherever they stand: in a path or a body, no name gives them away. */
function heldIn(keys: object, secrets: string[] = []): string[] {
  const json = JSON.stringify(keys);
  return secrets.filter((each) =>
    [JSON.stringify(each).slice(1, -1), percentEncode(each)].some((form) => json.includes(form)),
  );
}

/** The secrets from forms that a node holds. */
export function typedIn(keys: object, { secrets }: Compiler): { typed?: string[] } {
  const typed = heldIn(keys, secrets);
  return typed.length > 0 ? { typed } : {};
}

/** Variables count only in the operator's nodes, which alone declare an origin, or a member could test guesses at one. */
export const secretsHeldBy = (config: { declared?: string[]; typed?: string[] }, envSecrets: string[]): string[] => [
  ...(config.typed ?? []),
  ...(config.declared?.length ? heldIn(config, envSecrets) : []),
];

/** What must not come back in an output or an error. A parameter counts if `manifest` spells it, as no page token is. */
export function secretsIn(url: URL, headers: Record<string, string>, manifest: string): string[] {
  const keys = [...url.searchParams].filter(([name, key]) => SECRET_PARAMETER.test(name) && manifest.includes(key));
  const secret = Object.entries(headers).filter(([name]) => isSecretHeader(name));
  return [...secret.flatMap(formsOf), ...keys.map(([, key]) => key)];
}
