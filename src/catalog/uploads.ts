import { hash } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { mongo } from "mongoose";
import type { Storage } from "../runtime/storage.ts";

/** A file that a manifest names. */
export interface Upload {
  name: string;
  /** The same for the same bytes in the same resource. */
  id: string;
  size: number;
}

export interface UploadDraft extends Upload {
  bytes: Uint8Array;
}

export type Uploads = ReturnType<typeof uploadsIn>;

/** The files of resources, in GridFS, where every replica can read them. A stored one never changes. */
export function uploadsIn({ db }: Storage) {
  const bucket = new mongo.GridFSBucket(db, { bucketName: "uploads" });
  return {
    draft: (resourceId: string, name: string, bytes: Uint8Array): UploadDraft => ({
      name,
      id: `${resourceId}-${hash("sha256", bytes).slice(0, 32)}`,
      size: bytes.length,
      bytes,
    }),
    async store(drafts: UploadDraft[]): Promise<void> {
      for (const { id, bytes } of drafts) {
        if (await bucket.find({ filename: id }).next()) continue;
        await pipeline(Readable.from(Buffer.from(bytes)), bucket.openUploadStream(id));
      }
    },
    read: (id: string): Promise<Buffer> => buffer(bucket.openDownloadStreamByName(id)),
    /** Removes a resource's files, but for `kept`. */
    async prune(resourceId: string, kept: string[]): Promise<void> {
      const filename = { $gt: `${resourceId}-`, $lt: `${resourceId}.`, $nin: kept };
      for (const { _id } of await bucket.find({ filename }).toArray()) await bucket.delete(_id);
    },
  };
}
