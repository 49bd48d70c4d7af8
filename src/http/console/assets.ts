import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { Handler } from "hono";
import { accepts } from "hono/accepts";

export const ASSETS = { "index.js": "text/javascript", "index.css": "text/css" };

async function packed(path: string) {
  const plain = await readFile(path);
  return { plain, zipped: await promisify(gzip)(plain), tag: `W/"${hash("sha256", plain).slice(0, 32)}"` };
}

/** Anyone may ask for a built file, so it is read and compressed once. A browser keeps it until its content changes. */
export function assetFrom(folder: string, name: string, type: string): Handler {
  let packing: ReturnType<typeof packed> | undefined;
  return async (c) => {
    packing ??= packed(join(folder, name)).catch((error) => {
      packing = undefined;
      throw error;
    });
    const { plain, zipped, tag } = await packing;
    const headers = { "cache-control": "no-cache", etag: tag, vary: "accept-encoding" };
    if (c.req.header("if-none-match") === tag) return c.body(null, 304, headers);
    c.header("content-type", `${type}; charset=utf-8`);
    return accepts(c, { header: "Accept-Encoding", supports: ["gzip"], default: "" })
      ? c.body(zipped, 200, { ...headers, "content-encoding": "gzip" })
      : c.body(plain, 200, headers);
  };
}
