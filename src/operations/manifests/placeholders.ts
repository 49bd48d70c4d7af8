import { generateKeyPairSync } from "node:crypto";
import type { KeptSecrets } from "../../catalog/written.ts";
import type { KeyPath } from "../../runtime/problem.ts";
import { isUrl } from "../../tools/connector/document.ts";
import { percentEncode } from "../../tools/connector/styles.ts";
import { type Fields, mapFields, valueAt } from "./leaves.ts";
import type { Manifest, Report } from "./manifest.ts";
import { PLACEHOLDER, type Slot, slotAt } from "./secrets.ts";

/** A secret that a manifest names. */
export interface Wanted {
  name: string;
  /** The origins that it is sent to. */
  destinations: string[];
  paths: KeyPath[];
}

const OWN_WEBHOOK = "this workflow's webhook";

/** Passes for a secret at `path`, so that the rest can be checked before any is typed. */
function standInAt(path: KeyPath): string {
  if (path.at(-1) !== "privateKey") return "x".repeat(32);
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return String(privateKey.export({ type: "pkcs8", format: "pem" }));
}

/** Unlike a URL's `origin`, it serves for a database too. */
export const originOf = ({ protocol, host }: URL): string => `${protocol}//${host}`;

/** Undefined if a secret or a template has a say in it. */
function writtenOrigin(url: string): string | undefined {
  const [one, other] = ["a", "b"].map((word) => URL.parse(url.trim().replace(PLACEHOLDER, word)));
  return one && other && one.host === other.host && !/[{}]/.test(one.host) ? originOf(one) : undefined;
}

/** Undefined if they cannot be told. */
function destinationsOf(fields: Fields, { sentTo }: Slot): string[] | undefined {
  if (sentTo.length === 0) return [OWN_WEBHOOK];
  const urls = sentTo.flatMap((path) => {
    const url = valueAt(fields, path);
    return typeof url === "string" && (path[0] !== "openapi" || isUrl(url)) ? url : [];
  });
  const origins = urls.flatMap((url) => writtenOrigin(url) ?? []);
  return origins.length === urls.length ? origins : undefined;
}

/** The placeholders of a manifest. One that stands where no secret may is reported. */
export function wantedIn(manifest: Manifest, report: Report): Wanted[] {
  const wanted = new Map<string, Wanted>();
  mapFields(manifest.fields, (leaf, path) => {
    const text = typeof leaf === "string" ? leaf : "";
    const slot = slotAt(manifest.fields, path);
    const fault = (message: string) => report.fault(manifest, path, message);
    // In prose it is only text, as in a skill that explains manifests.
    if (!text.includes("${secret:") || (!slot && /^(instructions|content|description)$/.test(path.join(".")))) return;
    if (!slot) return fault("a secret cannot stand here. It belongs in `auth`, a header, a request or a `webhook`");
    if (text.replace(PLACEHOLDER, "").includes("${secret:"))
      return fault("a secret's name has up to 40 letters, digits, _ and -");
    // The rest of such an address is shown to whoever uses the resource.
    if (/^(sources|openapi)$/.test(String(path[0])) && /^[^?]*\$\{secret:/.test(text))
      return fault("here a secret can stand only in the URL's query");
    const destinations = destinationsOf(manifest.fields, slot);
    if (!destinations) return fault("a secret goes only to a host that is written out");
    for (const [, name = ""] of text.matchAll(PLACEHOLDER)) {
      const known = wanted.get(name) ?? { name, destinations: [], paths: [] };
      const all = [...new Set([...known.destinations, ...destinations])];
      wanted.set(name, { name, destinations: all, paths: [...known.paths, path] });
    }
  });
  return [...wanted.values()];
}

/** The secrets that were typed, and those of `earlier` that would go nowhere new. */
export function secretsFor(wanted: Wanted[], typed: Record<string, string>, earlier: KeptSecrets): KeptSecrets {
  const [fresh, old] = [new Map(Object.entries(typed)), new Map(Object.entries(earlier))];
  const entries = wanted.flatMap(({ name, destinations }) => {
    const kept = old.get(name);
    const stays = kept && destinations.every((each) => kept.destinations.includes(each));
    const value = fresh.get(name)?.trim() || (stays && kept.value);
    return value ? [[name, { value, destinations }] as const] : [];
  });
  return Object.fromEntries(entries);
}

/** The manifest with its secrets in place, and a stand-in for each that is not there yet. */
export function filled(manifest: Manifest, secrets: KeptSecrets, report: Report): Manifest {
  const known = new Map(Object.entries(secrets));
  const fields = mapFields(manifest.fields, (leaf, path) => {
    const slot = slotAt(manifest.fields, path);
    if (!slot || typeof leaf !== "string") return leaf;
    return leaf.replace(PLACEHOLDER, (_, name: string) => {
      const value = known.get(name)?.value ?? standInAt(path);
      if (slot.form === "url") return percentEncode(value);
      if (path[0] !== "nodes" || !/\{[{%]/.test(value)) return value;
      report.fault(manifest, path, `the secret ${name} holds {{ or {%, and would run as a template`);
      return standInAt(path);
    });
  });
  return { ...manifest, fields };
}

export function hasPlaceholders(fields: Fields): boolean {
  let found = false;
  mapFields(fields, (leaf, path) => {
    found ||= typeof leaf === "string" && leaf.search(PLACEHOLDER) >= 0 && slotAt(fields, path) !== undefined;
  });
  return found;
}

/** An operator's file has no form to fill in. What an owner manages waits for them to type its secrets again. */
export function withStandIns(manifest: Manifest, report: Report): Manifest {
  if (!hasPlaceholders(manifest.fields)) return manifest;
  if (manifest.fields.managedBy === "owner") return filled(manifest, {}, report);
  report.fault(manifest, [], `\${secret:…} is for chat. Write \${env:NAME} in its place`);
  return manifest;
}
