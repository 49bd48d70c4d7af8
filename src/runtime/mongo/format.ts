import type { mongo } from "mongoose";
import { Problem } from "../problem.ts";
import { DURABLY } from "./collection.ts";

/** The version of everything stored, journal keys included. */
export const FORMAT = 1;

/** The id of a document that is in `meta` from the first write of a restore until its last. */
export const RESTORING = "restoring";

export const metaIn = (db: mongo.Db) => db.collection<{ _id: string; version?: number }>("meta");

export function refuseNewer(what: "database" | "backup", version = FORMAT): void {
  if (version > FORMAT) {
    throw new Problem(`The ${what} has format ${version}, and this release reads ${FORMAT}. Upgrade Deputy.`);
  }
}

/** Stamps a new database, and refuses one that this release would misread. */
export async function checkFormat(db: mongo.Db): Promise<void> {
  if (await metaIn(db).findOne({ _id: RESTORING })) {
    throw new Problem("A restore into this database has not finished. If it was cut off, run `deputy restore` again.");
  }
  const stamp = { $setOnInsert: { version: FORMAT } };
  const stored = await metaIn(db).findOneAndUpdate({ _id: "format" }, stamp, { upsert: true, ...DURABLY });
  refuseNewer("database", stored?.version);
}
