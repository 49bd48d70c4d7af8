import { mongo } from "mongoose";
import { z } from "zod";
import { Problem } from "../problem.ts";
import { fieldsOf, readArchive } from "./archive.ts";
import { collectionsOf, type End, type Header, holdsData } from "./backup.ts";
import { DURABLY } from "./collection.ts";
import { metaIn, RESTORING, refuseNewer } from "./format.ts";
import { holdersOf } from "./keyring.ts";
import { dataKeysIn, WrongKey } from "./keys.ts";

const BATCH_BYTES = 4 * 2 ** 20;
/** Or a whole double would come back as an integer, and a small long too. */
const EXACTLY = { promoteValues: false, bsonRegExp: true };

const box = z.object({ keyId: z.string(), sealed: z.string() });
const keys = z.object({ _id: z.literal("keys"), current: box, next: box.optional() });
const summary = z.object({ format: z.number(), takenAt: z.date(), documents: z.number(), live: z.boolean() });

/** Reads the whole file and writes nothing. Throws unless it is whole, and this release and this key can use it. */
export async function inspectBackup(file: string, secretKey: string): Promise<Header & End> {
  const [about, inMeta]: [mongo.Document, mongo.Document[]] = [{}, []];
  let collection = "";
  for await (const { kind, bson } of readArchive(file)) {
    if (kind === "collection") collection = fieldsOf(bson, file).name;
    else if (kind !== "document") Object.assign(about, fieldsOf(bson, file));
    else if (collection === "meta") inMeta.push(fieldsOf(bson, file));
    refuseNewer("backup", about.format);
  }
  const stored = inMeta.flatMap((document) => keys.safeParse(document).data ?? []);
  if (!stored.some((each) => dataKeysIn(each, secretKey))) throw new WrongKey("backup");
  return summary.parse(about);
}

/** Marks the database as unfinished before anything else, and clears what a restore that was cut off left in it. */
async function claim(db: mongo.Db): Promise<void> {
  const meta = metaIn(db);
  if (!(await meta.findOne({ _id: RESTORING }))) {
    if ((await holdsData(db)) || (await holdersOf(db)).length > 0) {
      throw new Problem(
        `The database ${db.databaseName} holds data or is in use, so nothing was restored. Point MONGODB_URI or DEPUTY_DATA_DIR at an empty one.`,
      );
    }
    await meta.insertOne({ _id: RESTORING }, DURABLY);
  }
  for (const name of await collectionsOf(db)) if (name !== "meta") await db.dropCollection(name);
  await meta.deleteMany({ _id: { $ne: RESTORING } }, DURABLY);
}

/** Fills an empty database from a file that `inspectBackup` has passed. It opens only once `mend` has run too. */
export async function restoreInto(db: mongo.Db, file: string, mend: () => Promise<void>): Promise<void> {
  await claim(db);
  let [name, batch, size]: [string, mongo.Document[], number] = ["", [], 0];
  async function flush() {
    if (batch.length > 0) await db.collection(name).insertMany(batch, DURABLY);
    [batch, size] = [[], 0];
  }
  for await (const { kind, bson } of readArchive(file)) {
    if (kind !== "document" || size >= BATCH_BYTES) await flush();
    if (kind === "document") {
      batch.push(mongo.BSON.deserialize(bson, EXACTLY));
      size += bson.length;
    } else if (kind === "collection") {
      const { indexes, ...part } = mongo.BSON.deserialize(bson);
      name = part.name;
      if (indexes.length > 0) await db.collection(name).createIndexes(indexes);
    }
  }
  await mend();
  await metaIn(db).deleteOne({ _id: RESTORING }, DURABLY);
}
