import type { Context } from "hono";

/**
 * The body, or nothing if it is over `limit`. The excess is read and dropped, so that the sender gets to hear why.
 * Hono's `bodyLimit` will not do: it copies a request of unknown length, which the Node server's cannot be.
 */
export async function bodyWithin({ req }: Context, limit: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of req.raw.body ?? []) {
    size += chunk.length;
    if (size <= limit) chunks.push(chunk);
  }
  return size <= limit ? Buffer.concat(chunks) : undefined;
}
