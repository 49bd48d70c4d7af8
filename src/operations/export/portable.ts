import { basename, dirname, resolve } from "node:path";
import type { Catalog } from "../../catalog/catalog.ts";
import type { Resource, Version } from "../../catalog/resource.ts";
import type { Written } from "../../catalog/written.ts";
import { isUrl } from "../../tools/connector/document.ts";
import type { DatabaseSpec } from "../../tools/database/kind.ts";
import { KNOWLEDGE_BASE, type KnowledgeSpec } from "../../tools/knowledge/kind.ts";
import type { McpSpec } from "../../tools/mcp/spec.ts";
import { MAIN_FILE, type SkillSpec } from "../../tools/skill/spec.ts";
import type { Fields } from "../manifests/leaves.ts";
import { escapeVariables } from "../manifests/parse.ts";

export interface Portable {
  /** The keys to write in place of the manifest's. */
  keys?: Fields;
  /** By their paths from the folder beside the manifest. */
  files?: Record<string, string | Uint8Array>;
  /** What it reads on the host, which is not Deputy's to copy. */
  paths?: string[];
}

/** It is binary, so an apply lists it without its contents, as it did the original. */
const NOT_STORED = "\0Deputy stored only this file's name.\n";

const listOf = (value: unknown) => [value].flat().map(String);

/** What one of the operator's manifests needs in order to mean the same from another folder. */
export async function portable(
  { revisions, uploads }: Catalog,
  { kind, source = "" }: Resource,
  { revision, description }: Version,
  { fields, files: [document] }: Written,
  beside: string,
): Promise<Portable> {
  if (document) {
    const name = basename(document.name);
    return { keys: { openapi: `./${beside}/${name}` }, files: { [name]: await uploads.read(document.id) } };
  }
  if (kind === "Skill" && fields.path) {
    const { content, files = [] } = await revisions.read<SkillSpec>(revision);
    const main = `---\nname: ${JSON.stringify(fields.name)}\ndescription: ${JSON.stringify(description)}\n---\n\n${content}\n`;
    const others = files.map(({ name, text = NOT_STORED }) => [name, text]);
    return { keys: { path: `./${beside}` }, files: { [MAIN_FILE]: main, ...Object.fromEntries(others) } };
  }
  if (kind === KNOWLEDGE_BASE) {
    const { sources } = await revisions.read<KnowledgeSpec>(revision);
    const paths = sources.map(({ location }) => location).filter((location) => !isUrl(location));
    // One that starts with a variable may be a URL, and may hold a key.
    const moved = (each: string) => (isUrl(each) || each.startsWith("${") ? each : resolve(dirname(source), each));
    return { keys: { sources: listOf(fields.sources).map(moved) }, paths };
  }
  if (kind === "Database") {
    const { dialect, address } = await revisions.read<DatabaseSpec>(revision);
    return dialect === "SQLite" ? { keys: { url: `sqlite:${escapeVariables(address)}` }, paths: [address] } : {};
  }
  const place = kind === "McpServer" ? (await revisions.read<McpSpec>(revision)).place : {};
  return "cwd" in place ? { keys: { cwd: place.cwd }, paths: listOf(place.cwd) } : {};
}
