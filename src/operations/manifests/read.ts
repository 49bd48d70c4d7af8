import { readdir, stat } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import type { Env } from "../../runtime/config.ts";
import { orNothing, readText, whyUnreadable } from "../../runtime/text-file.ts";
import { FILES_SUFFIX } from "./files.ts";
import type { Manifest, Report } from "./manifest.ts";
import { parseManifests } from "./parse.ts";

const MEGABYTE = 1024 * 1024;
const [LARGEST_MANIFEST, LARGEST_FILE] = [8 * MEGABYTE, 64 * MEGABYTE];
const MANIFEST_FILE = /\.(ya?ml|json)$/i;
const API_VERSION = /(^|[{,])[ \t]*["']?(openapi|swagger)["']?\s*:\s*["']?\d[\d.]*["']?[ \t]*($|[,}#])/m;

export const isUnder = (file: string, roots: string[]): boolean =>
  roots.some((root) => file === root || file.startsWith(root.endsWith(sep) ? root : root + sep));

/** A path as short as it can be said. */
const shownAs = (path: string) => (isUnder(path, [process.cwd()]) && relative(".", path)) || path;

async function filesAt(path: string, named: boolean): Promise<string[]> {
  // A link that leads nowhere is a fault only if it would be read.
  if (!(await stat(path).catch(orNothing))?.isDirectory()) return named || MANIFEST_FILE.test(path) ? [path] : [];
  if (!named && path.endsWith(FILES_SUFFIX)) return [];
  const names = (await readdir(path)).filter((name) => !name.startsWith(".") && name !== "node_modules");
  // A skill's own YAML and JSON files are its content.
  if (!named && names.some((name) => name.toLowerCase() === "skill.md")) return [];
  return (await Promise.all(names.sort().map((name) => filesAt(join(path, name), false)))).flat();
}

/** Every manifest in these files and folders. The OpenAPI documents that lie among them are passed over. */
export async function readManifests(paths: string[], kinds: string[], env: Env, report: Report): Promise<Manifest[]> {
  const declaresKind = new RegExp(`\\bkind["']?\\s*:\\s*["']?(${kinds.join("|")})\\b`, "i");
  const unreadable = (path: string) => (error: unknown) => report.faultAt(shownAs(path), whyUnreadable(error)) ?? [];

  async function read(source: string): Promise<Manifest[]> {
    const { size } = await stat(source);
    const text = size > LARGEST_FILE ? "" : await readText(source);
    if (API_VERSION.test(text) && !declaresKind.test(text)) return [];
    if (size > LARGEST_MANIFEST) throw new Error(`larger than ${LARGEST_MANIFEST / MEGABYTE} MB. Split it.`);
    return parseManifests(text, { source, shown: shownAs(source) }, env, report);
  }

  const found = await Promise.all(paths.map((path) => filesAt(resolve(path), true).catch(unreadable(resolve(path)))));
  const manifests: Manifest[][] = [];
  for (const file of new Set(found.flat())) manifests.push(await read(file).catch(unreadable(file)));
  return manifests.flat();
}
