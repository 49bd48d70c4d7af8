import {
  type Document,
  type ErrorCode,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  type YAMLError,
} from "yaml";
import type { Env } from "../../runtime/config.ts";
import { type KeyPath, messageOf } from "../../runtime/problem.ts";
import { isRecord } from "../../runtime/record.ts";
import { type Fields, mapFields, mapLeaves } from "./leaves.ts";
import type { Manifest, Report } from "./manifest.ts";

/** `${env:NAME}`, or `${env:NAME:-default}`. A doubled dollar keeps it as text. */
const VARIABLE = /(\$?)\$\{env:(\w+)(?::-([^}]*))?\}/g;

const NO_VARIABLES = `only the operator can read a variable. For a secret, write \${secret:name}`;

const QUOTE_IT = "Put the value in quotes.";
/** The way out of the slips that are made most when typing YAML. */
const HINTS: Partial<Record<ErrorCode, string>> = {
  BAD_SCALAR_START: QUOTE_IT,
  TAG_RESOLVE_FAILED: QUOTE_IT,
  BLOCK_AS_IMPLICIT_KEY: "Check the indentation, and put a value that holds a colon in quotes.",
  UNEXPECTED_TOKEN: "Put a value that holds brackets or braces in quotes, as a variable inside { } or [ ] must be.",
  DUPLICATE_KEY: "If another manifest starts here, put a line of --- before it.",
};

function reasonOf({ code, message }: YAMLError): string {
  // The parser would repeat the tag, which may be a password.
  const cause = code === "TAG_RESOLVE_FAILED" ? "A value cannot start with !" : message;
  return [cause, HINTS[code]].filter(Boolean).join(". ");
}

function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    node = pair?.value ?? (isSeq(node) ? node.items[Number(step)] : undefined);
    const anchor = pair?.key ?? node;
    if (!isNode(anchor)) break;
    offset = anchor.range?.[0] ?? offset;
  }
  return offset;
}

/** A text that reads as itself, whatever variables it seems to hold. */
export const escapeVariables = (text: string): string => text.replace(/\$\{env:\w+(?::-[^}]*)?\}/g, "$$$&");

export const unescapeVariables = (fields: Fields): Fields =>
  mapFields(fields, (leaf) =>
    typeof leaf === "string" ? leaf.replace(VARIABLE, (whole, escaped: string) => whole.slice(escaped.length)) : leaf,
  );

/** Variables are read after parsing, so that a value can never become structure. */
function substituted(manifest: Manifest, env: Env | undefined, report: Report): Manifest[] {
  const visit = (value: unknown, root: KeyPath) =>
    mapLeaves(value, root, (leaf, path) => {
      if (typeof leaf !== "string") return leaf;
      return leaf.replace(VARIABLE, (whole, escaped: string, name: string, fallback?: string) => {
        if (escaped) return whole.slice(1);
        const found = env && ((Object.hasOwn(env, name) && env[name]) || fallback);
        if (found === undefined) report.fault(manifest, path, env ? `the variable ${name} is not set` : NO_VARIABLES);
        return found ?? "";
      });
    });
  const entries = Object.entries(manifest.fields).map(([key, value]) => [
    key,
    report.attempt(manifest, [key], () => visit(value, [key])),
  ]);
  return entries.some(([, value]) => value === undefined) ? [] : [{ ...manifest, fields: Object.fromEntries(entries) }];
}

/** The manifests in a text: YAML or JSON, as several documents or as one list. Only the operator has an `env`. */
export function parseManifests(
  text: string,
  file: { source: string; shown: string },
  env: Env | undefined,
  report: Report,
): Manifest[] {
  const lines = new LineCounter();
  const at = (offset: number) => `${file.shown}:${lines.linePos(offset).line}`;
  // The parser takes a lone CR for text, so a comment would swallow the rest of such a file.
  const source = text.replace(/\r\n?/g, "\n");
  // The parser's own pretty errors quote the line, which may hold a secret.
  const documents = parseAllDocuments(source, { lineCounter: lines, prettyErrors: false, merge: true });

  return [...documents].flatMap((document) => {
    // A value that starts with ! only draws a warning, and loses its first word.
    const [error] = [...document.errors, ...document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")];
    if (error) return report.faultAt(at(error.pos[0]), reasonOf(error)) ?? [];
    let content: unknown;
    try {
      content = document.toJS();
    } catch (error) {
      return report.faultAt(at(offsetOf(document, [])), messageOf(error)) ?? [];
    }
    const items: [unknown, KeyPath][] = Array.isArray(content)
      ? content.map((item, index) => [item, [index]])
      : [[content, []]];
    return items.flatMap(([fields, root]) => {
      const locate = (path: KeyPath) => at(offsetOf(document, [...root, ...path]));
      if (isRecord(fields)) return substituted({ source: file.source, fields, written: fields, locate }, env, report);
      if (fields !== null)
        report.faultAt(locate([]), "expected a manifest, which starts with a line such as `kind: Agent`");
      return [];
    });
  });
}
