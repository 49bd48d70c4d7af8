import { unescape as percentDecode } from "node:querystring";
import type { Scrub } from "../../runtime/outbound-secrets.ts";
import { isRecord } from "../../runtime/record.ts";
import { mapValues } from "../schema/schema.ts";
import type { Program, Remote } from "./spec.ts";

const SECRET_NAME = /key|token|secret|passw|credential|(^|[_-])(auth|authorization|pass|pwd|pat|sig)$/i;
/** A long run of letters and digits, with some of each. */
const GENERATED = /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}/i;
const PATH = /^(\.{0,2}\/|~\/|[a-z]:\\)/i;

function secretsInUrl({ password, pathname, searchParams }: URL): string[] {
  const named = [...searchParams].flatMap(([name, value]) => secretsIn(name, value));
  return [password, percentDecode(password), ...pathname.split("/").filter((part) => GENERATED.test(part)), ...named];
}

/** Most of a program's settings are plain, and hiding "info" or a folder's path would shred its results. */
export function secretsIn(name: string, value: string): string[] {
  const inUrl = value.includes("://") && URL.canParse(value) ? secretsInUrl(new URL(value)) : undefined;
  const last = value.replace(/^.* /, "");
  if (SECRET_NAME.test(name) || /\bbearer /i.test(value)) return [value, last, ...(inUrl ?? [])];
  return inUrl ?? (GENERATED.test(last) && !PATH.test(value) ? [last] : []);
}

/** What looks like a secret in a server's address, or in a program's arguments and environment. */
export function secretsAt(place: Program | Remote): string[] {
  if ("url" in place) return secretsInUrl(new URL(place.url));
  const inArguments = place.args.flatMap((argument, at) => {
    const [, name, value] = /^([\w-]+)=(.*)$/s.exec(argument) ?? [];
    const before = place.args[at - 1] ?? "";
    const flag = /^-[\w-]+$/.test(before) && !argument.startsWith("--") ? before : "";
    return [...secretsIn(flag, argument), ...(name && value ? secretsIn(name, value) : [])];
  });
  return [...inArguments, ...Object.entries(place.env).flatMap(([name, value]) => secretsIn(name, value))];
}

/** Scrubs each string of a JSON value. Scrubbing its text instead could leave it unreadable. */
export function scrubbed(value: unknown, scrub: Scrub): unknown {
  if (typeof value === "string") return scrub(value);
  if (Array.isArray(value)) return value.map((item) => scrubbed(item, scrub));
  return isRecord(value) ? mapValues(value, (item) => scrubbed(item, scrub)) : value;
}
