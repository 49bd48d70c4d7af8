// Where manifests hold secrets: for chat, which asks for them by form, and for an export, which leaves them out.
import { unescape as percentDecoded } from "node:querystring";
import type { KeyPath } from "../../runtime/problem.ts";
import { isSecretHeader, PROVIDER_KEYS } from "../../tools/connector/manifest.ts";
import { secretsIn } from "../../tools/mcp/secrets.ts";
import { type Fields, mapFields, valueAt } from "./leaves.ts";

export const PLACEHOLDER = /\$\{secret:([\w-]{1,40})\}/g;
export const placeholderFor = (name: string): string => `\${secret:${name}}`;

const CREDENTIAL = /^auth\.(token|key|password|clientSecret|privateKey)$/;
const SECRET_NAME = /(^|[^a-z])(api|access|private)?(key|sig|auth)$|(token|secret|signature|password|passwd|pwd)$/i;
const isSecretName = (name: string) => SECRET_NAME.test(name.replace(/(?<=[a-z])[A-Z]/g, "_$&"));
/** What stands for a value that is given elsewhere: a variable, a placeholder or a template. */
const INDIRECT = /(?<!\$)\$\{(env|secret):|\{[{%]/;
const SCHEME = /^(?:bearer|basic|token) +/i;
const URL_PASSWORD = /^([a-z][a-z\d+.-]*:\/\/[^/:@]*:)(.+)(?=@[^@]*$)/i;
const PARAMETER = /((?:[?&]|^--?)([\w.-]+)=)([^&#]+)/g;
/** Whoever knows the last part of such a URL can post with it. */
const CHAT_WEBHOOK =
  /^(https:\/\/(?:hooks\.slack\.com|(?:\w+\.)?discord(?:app)?\.com\/api\/webhooks)\/[^?#]*\/)([^/?#]+)/i;
/** A shorter one might be found in the wrong place. */
const SHORTEST_PART = 8;
const NODE = /^(nodes\.\d+\.)+/;

export interface Slot {
  /** `url`: a secret is a part of it, and is percent-encoded there. */
  form: "whole" | "url";
  /** Whatever is written here is taken for a secret. */
  secret: boolean;
  /** The keys that say where it is sent. */
  sentTo: KeyPath[];
  /** Set for an MCP server's settings, whose secrets are known by their looks too: the name that this one has. */
  setting?: string;
}

/** A document's host gets no credential, and counts only where the document says where the API is. */
const serviceOf = ({ baseUrl }: Fields): KeyPath[] => [
  [baseUrl === undefined ? "openapi" : "baseUrl"],
  ["url"],
  ...PROVIDER_KEYS.map((key) => ["auth", key]),
];

/** How a secret may stand at `path`. Anywhere else, people or a model would be shown it. */
export function slotAt(fields: Fields, path: KeyPath): Slot | undefined {
  const [dotted, name] = [path.join("."), String(path.at(-1))];
  if (CREDENTIAL.test(dotted)) return { form: "whole", secret: true, sentTo: serviceOf(fields) };
  // Some APIs take their key as the username.
  if (dotted === "auth.username")
    return { form: "whole", secret: !valueAt(fields, ["auth", "password"]), sentTo: serviceOf(fields) };
  if (/^headers\./.test(dotted)) return { form: "whole", secret: isSecretHeader(name), sentTo: serviceOf(fields) };
  if (/^triggers\.\d+\.webhook$/.test(dotted)) return { form: "whole", secret: true, sentTo: [] };
  if (/^env\./.test(dotted)) return { form: "url", secret: true, sentTo: [], setting: name };
  if (/^args\.\d+$/.test(dotted)) {
    const flag = /^-[\w-]+$/.exec(String(valueAt(fields, ["args", Number(name) - 1])))?.[0];
    return {
      form: "url",
      secret: true,
      sentTo: [],
      setting: (/^-/.test(String(valueAt(fields, path))) ? "" : flag) ?? "",
    };
  }
  if (dotted === "url" && /^http/i.test(String(fields.url)))
    return { form: "url", secret: true, sentTo: [path], setting: "" };
  if (/^(url|openapi|sources\.\d+)$/.test(dotted)) return { form: "url", secret: true, sentTo: [path] };

  const node = path.slice(0, (NODE.exec(dotted)?.[0].split(".").length ?? 1) - 1);
  if (node.length === 0 || !/^(http|document)$/i.test(String(valueAt(fields, [...node, "type"])))) return undefined;
  const [key, sentTo] = [path[node.length], [[...node, "url"]]];
  if (key === "url") return { form: "url", secret: true, sentTo };
  if (key === "headers") return { form: "whole", secret: isSecretHeader(name), sentTo };
  return key === "query" || key === "body" ? { form: "whole", secret: isSecretName(name), sentTo } : undefined;
}

export interface Literal {
  /** The key or parameter that it stands under. */
  name: string;
  /** As its service gets it. */
  value: string;
  /** As it is spelled in the manifest. */
  spelled: string;
  path: KeyPath;
}

/** The fields with whatever `standIn` gives in the place of each secret that is written out. */
export const withoutSecrets = (fields: Fields, standIn: (literal: Literal) => string): Fields =>
  mapFields(fields, (leaf, path) => {
    const slot = slotAt(fields, path);
    if (!slot?.secret || (typeof leaf !== "string" && typeof leaf !== "number")) return leaf;
    const hide = (name: string, spelled: string, value = spelled) =>
      !spelled || INDIRECT.test(spelled) ? spelled : standIn({ name, value, spelled, path });
    const text = String(leaf);
    if (slot.form === "whole") {
      const scheme = SCHEME.exec(text)?.[0] ?? "";
      return scheme + hide(String(path.at(-1)), text.slice(scheme.length));
    }
    const named = text
      .replace(
        URL_PASSWORD,
        (_, start: string, found: string) => start + hide("password", found, percentDecoded(found)),
      )
      .replace(CHAT_WEBHOOK, (_, start: string, found: string) => start + hide("webhook", found))
      .replace(PARAMETER, (whole, start: string, name: string, found: string) =>
        isSecretName(name) ? start + hide(name, found, percentDecoded(found)) : whole,
      );
    const { setting } = slot;
    const others = setting === undefined ? [] : secretsIn(setting, named);
    const hidden = others.reduce((rest, found) => {
      const isPlaced = found === rest || (found.length >= SHORTEST_PART && rest.includes(found));
      return isPlaced ? rest.split(found).join(hide(setting || "key", found)) : rest;
    }, named);
    return hidden === text ? leaf : hidden;
  });

/** Gives each name once: `token`, then `token_2`. */
export function namer(taken: Iterable<string> = []): (wanted: string) => string {
  const used = new Set(taken);
  return (wanted) => {
    let name = wanted;
    for (let count = 2; used.has(name); count++) name = `${wanted}_${count}`;
    used.add(name);
    return name;
  };
}
