import { mongo } from "mongoose";
import { type Part, writeArchive } from "./archive.ts";
import { FORMAT } from "./format.ts";
import { IS_HOLDER } from "./keyring.ts";

export interface Header {
  format: number;
  takenAt: Date;
}

interface CollectionPart {
  name: string;
  indexes: mongo.IndexDescription[];
}

export interface End {
  documents: number;
  /** Another process had the database open at the start or at the end. */
  live: boolean;
}

/**
 * The bot writes a thing before it points to it. So a backup reads what points before what is pointed to, and finds
 * everything that it needs. The rest are read between these, by name.
 */
const [FIRST, LAST] = [
  ["runs"],
  ["revisions", "uploads.files", "uploads.chunks", "blobs.files", "blobs.chunks", "meta"],
];
const rankOf = (name: string) => (FIRST.includes(name) ? -1 : LAST.indexOf(name) + 1);

export async function collectionsOf(db: mongo.Db): Promise<string[]> {
  const listed = await db.listCollections({ type: "collection" }, { nameOnly: true }).toArray();
  const names = listed.map(({ name }) => name).filter((name) => !name.startsWith("system."));
  return names.sort().sort((a, b) => rankOf(a) - rankOf(b));
}

/** Whether anything is stored, beyond what merely opening a database leaves in it. */
export async function holdsData(db: mongo.Db): Promise<boolean> {
  const names = (await collectionsOf(db)).filter((name) => name !== "meta");
  const found = await Promise.all(names.map((name) => db.collection(name).findOne({}, { projection: { _id: 1 } })));
  return found.some(Boolean);
}

const partOf = (kind: Part["kind"], fields: Header | CollectionPart | End): Part => ({
  kind,
  bson: mongo.BSON.serialize(fields),
});

/** Copies each document's bytes as the server sends them, a batch at a time. */
export async function backUp(db: mongo.Db, file: string, isLive: () => Promise<boolean>): Promise<End> {
  const end: End = { documents: 0, live: await isLive() };

  async function* parts(): AsyncGenerator<Part> {
    yield partOf("header", { format: FORMAT, takenAt: new Date() });
    const read = new Set<string>();
    // Listed anew each time, since GridFS makes its collections when they are first needed.
    for (;;) {
      const name = (await collectionsOf(db)).find((each) => !read.has(each));
      if (!name) break;
      read.add(name);
      const indexes = await db.collection(name).listIndexes().toArray();
      yield partOf("collection", { name, indexes: indexes.filter((index) => index.name !== "_id_") });
      const filter = name === "meta" ? { $nor: [IS_HOLDER] } : {};
      // In the order of the ids, which never change, so that no document is met twice.
      for await (const bson of db.collection(name).find<Uint8Array>(filter, { raw: true, sort: { _id: 1 } })) {
        end.documents++;
        yield { kind: "document", bson };
      }
    }
    end.live ||= await isLive();
    yield partOf("end", end);
  }

  await writeArchive(file, parts());
  return end;
}
