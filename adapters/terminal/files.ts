// Local files, sent as if they had been uploaded.
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { getMimeType } from "hono/utils/mime";
import type { IncomingFile, Platform } from "../../src/messaging/port.ts";
import { unreadable } from "../../src/messaging/unreadable.ts";
import { checkSize } from "../common/download.ts";

/** A file that is dropped on a terminal arrives in quotes, or with a backslash before each space. */
const pathIn = (typed: string): string =>
  (/^(["'])(.*)\1$/.exec(typed)?.[2] ?? typed.replace(/\\([ ()'&])/g, "$1")).replace(/^~(?=\/)/, homedir);

export async function localFile(typed: string): Promise<IncomingFile> {
  const path = resolve(pathIn(typed.trim()));
  const [name, found] = [basename(path), await stat(path).catch(() => undefined)];
  if (!found?.isFile()) throw unreadable({ name }, `There is no file at ${path}.`);
  return { name, size: found.size, mediaType: getMimeType(name.toLowerCase())?.split(";")[0], handle: path };
}

export const download: Platform["download"] = async (file, most, signal) => {
  checkSize(file, most);
  // One byte past the limit shows that it has grown since it was attached.
  const bytes = await buffer(createReadStream(file.handle, { end: most, signal })).catch(() => {
    signal.throwIfAborted();
    throw unreadable(file, "It was moved or deleted, or you have no right to read it.");
  });
  checkSize({ ...file, size: bytes.length }, most);
  return bytes;
};
