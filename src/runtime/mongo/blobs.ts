import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { mongo } from "mongoose";

/** A text itself, or the GridFS file that holds it. */
export type Packed = string | mongo.ObjectId;

/** Stores texts of any size, where a document holds 16 MB. */
export interface Blobs {
  /** A file is named for its `owner`, so that it is found even if what was to point to it was never stored. */
  pack(content: string, owner?: string): Promise<Packed>;
  unpack(packed: Packed): Promise<string>;
}

const LONGEST_INLINE = 256 * 1024;

export function blobsIn(db: mongo.Db): Blobs {
  const bucket = new mongo.GridFSBucket(db, { bucketName: "blobs" });
  return {
    async pack(content, owner = "") {
      if (content.length <= LONGEST_INLINE) return content;
      const upload = bucket.openUploadStream(owner);
      await pipeline(Readable.from(Buffer.from(content)), upload);
      return upload.id;
    },
    unpack: async (packed) => (typeof packed === "string" ? packed : text(bucket.openDownloadStream(packed))),
  };
}
