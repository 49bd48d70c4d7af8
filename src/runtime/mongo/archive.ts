// A backup file is gzip over a row of parts. Each is a byte that says what it is, and then one BSON document.
import { createReadStream, createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline as connect } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { mongo } from "mongoose";
import { messageOf, Problem } from "../problem.ts";
import { whyUnreadable } from "../text-file.ts";

/** Documents belong to the collection before them. */
const KINDS = ["header", "collection", "document", "end"] as const;

export interface Part {
  kind: (typeof KINDS)[number];
  bson: Uint8Array;
}

const MAGIC = Buffer.from("deputy backup\n");
const [KIND_BYTES, LENGTH_BYTES] = [1, 4];
const [SMALLEST_DOCUMENT, LARGEST_DOCUMENT] = [5, 17 * 2 ** 20];
/** Each write to zlib is a trip to another thread, so small documents travel together. */
const CHUNK_BYTES = 2 ** 20;

async function* bytesOf(parts: AsyncIterable<Part>) {
  let [chunk, size]: [Uint8Array[], number] = [[MAGIC], 0];
  for await (const { kind, bson } of parts) {
    chunk.push(Uint8Array.of(KINDS.indexOf(kind)), bson);
    size += bson.length;
    if (size < CHUNK_BYTES) continue;
    yield Buffer.concat(chunk);
    [chunk, size] = [[], 0];
  }
  yield Buffer.concat(chunk);
}

/** The file gets its name only once it is whole and on disk. */
export async function writeArchive(file: string, parts: AsyncIterable<Part>): Promise<void> {
  const partial = `${file}.${process.pid}.partial`;
  try {
    await pipeline(bytesOf(parts), createGzip({ level: 1 }), createWriteStream(partial, { mode: 0o600, flush: true }));
    await rename(partial, file);
  } catch (cause) {
    await rm(partial, { force: true });
    throw new Problem(`${file} was not written: ${whyUnreadable(cause)}`, { cause });
  }
}

const broken = (file: string, why: string) => new Problem(`${file} is not a whole Deputy backup: ${why}.`);

/** The checksum comes last, so damage can be met before it is. */
export function fieldsOf(bson: Uint8Array, file: string): mongo.Document {
  try {
    return mongo.BSON.deserialize(bson);
  } catch {
    throw broken(file, "it is damaged");
  }
}

async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  try {
    // A failure of either stream ends the last one, and so reaches this loop.
    yield* connect(createReadStream(file), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
  } catch (error) {
    const fromDisk = error instanceof Error && "syscall" in error;
    throw fromDisk ? new Problem(`${file}: ${whyUnreadable(error)}`) : broken(file, messageOf(error));
  }
}

/** Throws, at the latest after the last part, if the file was cut short or altered. */
export async function* readArchive(file: string): AsyncGenerator<Part> {
  let [held, last]: [Buffer, Part["kind"] | "magic" | undefined] = [Buffer.alloc(0), undefined];
  for await (const chunk of chunksOf(file)) {
    held = Buffer.concat([held, chunk]);
    if (!last) {
      if (held.length < MAGIC.length) continue;
      if (!held.subarray(0, MAGIC.length).equals(MAGIC)) throw broken(file, "it is some other file");
      [held, last] = [held.subarray(MAGIC.length), "magic"];
    }
    while (held.length >= KIND_BYTES + LENGTH_BYTES) {
      const [kind, length] = [KINDS[held.readUInt8()], held.readInt32LE(KIND_BYTES)];
      if (!kind || length < SMALLEST_DOCUMENT || length > LARGEST_DOCUMENT) throw broken(file, "it is damaged");
      if (held.length < KIND_BYTES + length) break;
      yield { kind, bson: held.subarray(KIND_BYTES, KIND_BYTES + length) };
      [held, last] = [held.subarray(KIND_BYTES + length), kind];
    }
  }
  if (last !== "end" || held.length > 0) throw broken(file, "its end is missing");
}
