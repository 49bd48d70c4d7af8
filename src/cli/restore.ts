import type { mongo } from "mongoose";
import { encode, RESTORED } from "../durable/journal.ts";
import type { Run } from "../durable/run.ts";
import { dropRuns, runsIn } from "../operations/erase-runs.ts";
import type { Config } from "../runtime/config.ts";
import { createLog, type Log } from "../runtime/log.ts";
import { DURABLY } from "../runtime/mongo/collection.ts";
import { inspectBackup, restoreInto } from "../runtime/mongo/restore.ts";
import { Problem } from "../runtime/problem.ts";
import { explained, openDatabase, secretKeyOf } from "../runtime/storage.ts";
import { openCore } from "./core.ts";

const UNFINISHED: mongo.Filter<Run> = { status: { $nin: ["done", "failed"] } };

/** The installation that was backed up may have gone on, so whatever was still to do may have been done. */
async function doubtWhatWasDue(config: Config, log: Log): Promise<void> {
  const { storage, schedules, close } = await openCore(config, { borrow: true, restoring: true }, log);
  try {
    const runs = runsIn(storage.db);
    // A command or a click could start a run that has no mark, and can no longer be answered anyway.
    await dropRuns(storage.db, { ...UNFINISHED, kind: "interaction" });
    // A run that has never started would neither read its journal nor look for its posts.
    await runs.updateMany(UNFINISHED, { $inc: { starts: 1 } }, DURABLY);
    const mark = { _id: { $concat: ["$_id", ` ${RESTORED}`] }, json: { $literal: encode(Date.now()) } };
    await runs.aggregate([{ $match: UNFINISHED }, { $project: mark }, { $merge: "journal" }], DURABLY).toArray();
    // An index that was replaced while it was being copied lacks parts, which a pass over its sources makes again.
    await storage.db.collection("knowledge").updateMany({}, { $set: { dueAt: new Date() } }, DURABLY);
    // Catching up from the backup's time would carry out again the commands that were sent since.
    await storage.db.collection("marks").deleteMany({}, DURABLY);
    // Each may have been used up or ended since.
    for (const name of ["sessions", "linkOffers", "links"]) await storage.db.collection(name).deleteMany({}, DURABLY);
    await schedules.tick(async () => {});
  } finally {
    await close();
  }
}

/** `deputy restore`. Returns what to tell the operator. */
export async function restore(
  config: Config,
  file: string,
  { move = false }: { move?: boolean } = {},
): Promise<string> {
  const { takenAt, documents, live } = await inspectBackup(file, await secretKeyOf(config.storage));
  if (move && live) {
    throw new Problem(
      `--move: Deputy was running while ${file} was taken. Stop it and back up again, or restore without --move.`,
    );
  }
  const log = createLog(config.logLevel);
  const { db, close } = await openDatabase(config.storage, { borrow: true }, log);
  try {
    await restoreInto(db, file, async () => (move ? undefined : doubtWhatWasDue(config, log)));
    const unfinished = await runsIn(db).countDocuments(UNFINISHED);
    const caution = move || unfinished === 0 ? "" : " Each will ask a person before it writes anything.";
    return `Restored ${documents} documents from ${takenAt.toISOString()}. Unfinished runs: ${unfinished}.${caution}`;
  } catch (error) {
    throw explained(error, db);
  } finally {
    await close();
  }
}
