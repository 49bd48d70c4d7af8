import type { mongo } from "mongoose";
import { Problem } from "../problem.ts";
import { DURABLY } from "./collection.ts";

/** The version of everything stored, journal keys included. */
export const FORMAT = 2;

/** Older servers refuse the partial index of the runs' queue. */
const OLDEST_SERVER = 6;

/** The id of a document that is in `meta` from the first write of a restore until its last. */
export const RESTORING = "restoring";

interface Stamp {
  _id: string;
  version?: number;
  /** Format 1 kept the fingerprint of the operator's key here. It goes once the upgrade is complete. */
  key?: string;
}

export const metaIn = (db: mongo.Db) => db.collection<Stamp>("meta");

export function refuseNewer(what: "database" | "backup", version = FORMAT): void {
  if (version > FORMAT) {
    throw new Problem(`The ${what} has format ${version}, and this release reads ${FORMAT}. Upgrade Deputy.`);
  }
}

/** Stamps a new database, and refuses one that this release would misread. Gives the stamp that was there. */
export async function checkFormat(db: mongo.Db): Promise<Stamp | null> {
  const { version } = await db.admin().buildInfo();
  if (Number.parseInt(version, 10) < OLDEST_SERVER) {
    throw new Problem(
      `The server is MongoDB ${version}, and Deputy needs ${OLDEST_SERVER}.0 or later. Upgrade it first.`,
    );
  }
  if (await metaIn(db).findOne({ _id: RESTORING })) {
    throw new Problem("A restore into this database has not finished. If it was cut off, run `deputy restore` again.");
  }
  const stamp = { $setOnInsert: { version: FORMAT } };
  const stored = await metaIn(db).findOneAndUpdate({ _id: "format" }, stamp, { upsert: true, ...DURABLY });
  refuseNewer("database", stored?.version);
  return stored;
}
