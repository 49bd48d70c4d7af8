import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { Problem } from "../../runtime/problem.ts";
import { whyUnreadable } from "../../runtime/text-file.ts";

const MEGABYTES = 50;

/** The folder beside a manifest in which an export puts the files that it needs. No manifests are looked for there. */
export const FILES_SUFFIX = ".files";
export const filesBeside = (manifest: string): string => manifest.replace(/(\.\w+)?$/, FILES_SUFFIX);

/** A name that is one part of a path, and so cannot lead out of a folder. */
export const isPlainName = (name: string): boolean => /^[^/\\\p{Cc}]+$/u.test(name) && !/^\.+$/.test(name);

export async function hostFile(folder: string, name: string): Promise<Uint8Array> {
  const path = resolve(folder, name);
  if ((await stat(path)).size > MEGABYTES * 2 ** 20) throw new Problem(`it is larger than ${MEGABYTES} MB.`);
  return readFile(path);
}

/** An upload that an export put beside its manifest. A member chose its name, so it is never taken for a path. */
export async function exportedFile(manifest: string, name: string): Promise<Uint8Array> {
  if (!isPlainName(name)) throw new Problem("only what the operator manages can name a path");
  return hostFile(filesBeside(manifest), name).catch((error) => {
    throw new Problem(`${name}: ${whyUnreadable(error)}`);
  });
}
