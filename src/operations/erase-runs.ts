import type { mongo } from "mongoose";
import type { Run } from "../durable/run.ts";
import type { Packed } from "../runtime/mongo/blobs.ts";
import { DURABLY } from "../runtime/mongo/collection.ts";

/** The kind of a run of which only the id, the lane and the times are left. Nothing carries one out or shows it. */
export const ERASED = "erased";
/** How many runs to erase at once. */
export const BATCH = 200;

export const runsIn = (db: mongo.Db) => db.collection<Run>("runs");

/** Ends runs as failed, without carrying them out any further. Gives how many. */
export async function dropRuns(db: mongo.Db, which: mongo.Filter<Run>): Promise<number> {
  const end = {
    $set: { status: "failed", finishedAt: new Date() },
    $unset: { holds: "", owner: "", dueAt: "" },
  } as const;
  return (await runsIn(db).updateMany(which, end, DURABLY)).modifiedCount;
}

/** What else a run leaves, by the field that holds its id. */
const LEFT_BY_RUNS = { turns: "_id", approvals: "address.runId", invitations: "runId" };

/**
 * Erases finished runs whole: input, journal, blobs, approvals and turns. Each id stays taken, so that an event which
 * is delivered again starts nothing. What points to a thing goes after it, so a try that is cut off can be repeated.
 */
export async function eraseRuns(db: mongo.Db, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const [runs, journal] = [runsIn(db), db.collection<{ _id: string; json: Packed }>("journal")];
  const these = { _id: { $in: ids } };
  const entries = { $or: ids.map((id) => ({ _id: { $gt: `${id} `, $lt: `${id}!` } })) };
  // First, so that nobody reads or retries a run that is half gone.
  await runs.updateMany(these, { $set: { kind: ERASED } }, DURABLY);

  const packed = await Promise.all([
    runs.distinct("input", { ...these, input: { $type: "objectId" } }),
    journal.distinct("json", { ...entries, json: { $type: "objectId" } }),
    // Nothing points to the file of an input that came twice, or of an entry that was never stored.
    db.collection("blobs.files").distinct("_id", { filename: { $in: ids } }),
  ]);
  const files = { $in: packed.flat() };
  await db.collection("blobs.chunks").deleteMany({ files_id: files });
  await db.collection<{ _id: Packed }>("blobs.files").deleteMany({ _id: files });
  await journal.deleteMany(entries);
  for (const [name, field] of Object.entries(LEFT_BY_RUNS))
    await db.collection(name).deleteMany({ [field]: { $in: ids } });
  await runs.updateMany(these, { $set: { input: "" }, $unset: { actor: "", tags: "" } }, DURABLY);
}
