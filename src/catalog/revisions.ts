import { LRUCache } from "lru-cache";
import { mongo, Schema } from "mongoose";
import { batchedLookup } from "../runtime/batch.ts";
import type { Packed } from "../runtime/mongo/blobs.ts";
import { DURABLY, duplicatesIn, openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";

interface Revision {
  _id: string;
  resourceId: string;
  /** The spec as JSON, encrypted whole: any key of a manifest may have come from `${env:…}`. */
  sealed: Packed;
}

/** A spec that is not stored yet. Its id depends only on the resource and the spec. */
export interface Draft {
  id: string;
  resourceId: string;
  json: string;
}

const schema = new Schema<Revision>({ _id: String, resourceId: String, sealed: Schema.Types.Mixed }).index({
  resourceId: 1,
});
const CACHED_CHARACTERS = 128 * 1024 * 1024;

/** Revisions never change, so a cached one cannot go stale. */
export async function openRevisions({ connection, db, blobs, secrets }: Storage) {
  const { raw } = await openCollection(connection, "revisions", schema);
  const lookUp = batchedLookup(
    (ids) => raw.find({ _id: { $in: ids } }).toArray(),
    ({ _id }) => [_id],
  );

  async function load(id: string): Promise<string> {
    const [revision] = await lookUp([id]);
    if (!revision) throw new Error(`there is no revision ${id}`);
    return secrets.open(await blobs.unpack(revision.sealed));
  }

  const specs = new LRUCache<string, object, Draft | undefined>({
    maxSize: CACHED_CHARACTERS,
    ignoreFetchAbort: true,
    async fetchMethod(id, _, { options, context: draft }) {
      const json = draft?.json ?? (await load(id));
      options.size = json.length;
      return JSON.parse(json);
    },
  });

  return {
    draft(resourceId: string, spec: unknown): Draft {
      const json = JSON.stringify(spec);
      return { id: secrets.fingerprint(resourceId + json), resourceId, json };
    },
    async store(drafts: Draft[]): Promise<void> {
      const kept = new Set(await raw.distinct("_id", { _id: { $in: drafts.map(({ id }) => id) } }));
      const revisions: Revision[] = [];
      for (const { id, resourceId, json } of drafts) {
        if (!kept.has(id)) revisions.push({ _id: id, resourceId, sealed: await blobs.pack(secrets.seal(json)) });
      }
      if (revisions.length > 0) await raw.insertMany(revisions, { ordered: false, ...DURABLY }).catch(duplicatesIn);
    },
    async remove(resourceId: string): Promise<void> {
      const where = { resourceId };
      const large = await raw.distinct("sealed", { ...where, sealed: { $type: "objectId" } });
      await raw.deleteMany(where, DURABLY);
      const bucket = new mongo.GridFSBucket(db, { bucketName: "blobs" });
      for (const id of large) if (typeof id !== "string") await bucket.delete(id);
    },
    /** The spec is whatever its kind compiled, which only the caller knows. A `draft` need not be stored yet. */
    read: <Spec>(id: string, draft?: Draft) => specs.forceFetch(id, { context: draft }) as Promise<Spec>,
  };
}
