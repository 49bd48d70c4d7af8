import type { mongo } from "mongoose";
import type { Run } from "../durable/run.ts";
import { DAY_MS } from "../runtime/duration.ts";
import { retryIdOf } from "../workflow/runs.ts";
import { BATCH, eraseRuns, runsIn } from "./erase-runs.ts";
import type { Operating } from "./operating.ts";

/** The pause once nothing is left to expire. Until then each call takes one batch. */
const REST_MS = 10 * 60_000;

type Head = Pick<Run, "_id" | "kind" | "finishedAt">;
const HEAD = { projection: { kind: 1, finishedAt: 1 } };

/** A failed run and its retries go together, since each retry reads the runs before it to repeat no write. */
async function expiringWith(db: mongo.Db, run: Head, cutoff: Date): Promise<string[]> {
  if (!run.finishedAt || run.finishedAt >= cutoff) return [];
  const retry = run.kind === "workflow" && (await runsIn(db).findOne<Head>({ _id: retryIdOf(run._id) }, HEAD));
  if (!retry) return [run._id];
  const later = await expiringWith(db, retry, cutoff);
  return later.length > 0 ? [run._id, ...later] : [];
}

/** Expires a batch of runs, but for those in `kept`, to which it adds the ones that must stay. Gives how many it saw. */
async function expireRuns({ storage: { db }, runner }: Services, cutoff: Date, kept: string[]): Promise<number> {
  // The next apply takes its number from the last.
  const lastApply = (await runner.latest({ lane: "apply" }))?._id ?? "";
  const old = { finishedAt: { $lt: cutoff }, _id: { $nin: [lastApply, ...kept] } };
  const seen = await runsIn(db)
    .find<Head>(old, { ...HEAD, sort: "finishedAt", limit: BATCH })
    .toArray();
  const chains = await Promise.all(seen.map((run) => expiringWith(db, run, cutoff)));
  kept.push(...seen.filter((_, at) => chains[at]?.length === 0).map(({ _id }) => _id));
  const ids = [...new Set(chains.flat())];
  await eraseRuns(db, ids);
  await runsIn(db).deleteMany({ _id: { $in: ids } });
  return seen.length;
}

/** Expires a batch of what is stored under no run's id, such as a private workflow's messages. Gives how many. */
async function expireStrays(db: mongo.Db, name: string, before: number | Date): Promise<number> {
  const collection = db.collection<{ _id: string }>(name);
  const strays = await collection
    .aggregate<{ _id: string }>([
      { $match: { at: { $lt: before } } },
      { $lookup: { from: "runs", localField: "_id", foreignField: "_id", as: "run" } },
      { $match: { run: [] } },
      { $limit: BATCH },
      { $project: { _id: 1 } },
    ])
    .toArray();
  return (await collection.deleteMany({ _id: { $in: strays.map(({ _id }) => _id) } })).deletedCount;
}

type Services = Pick<Operating, "storage" | "runner">;

/** The job that erases what finished more than `days` ago. It may be called every second, by any number of processes. */
export function retention(services: Services, days: number | undefined): () => Promise<void> {
  const { db } = services.storage;
  let [dueAt, indexed] = [0, false];
  const kept: string[] = [];

  /** False once nothing is left. */
  async function expire(cutoff: Date): Promise<boolean> {
    // Made here, so that only those who use retention pay for them at each turn.
    if (!indexed) {
      await runsIn(db).createIndex({ finishedAt: 1 }, { sparse: true });
      await db.collection("turns").createIndex({ at: 1 });
      indexed = true;
    }
    if ((await expireRuns(services, cutoff, kept)) === BATCH) return true;
    const counts = [await expireStrays(db, "turns", cutoff.getTime()), await expireStrays(db, "summaries", cutoff)];
    return counts.includes(BATCH);
  }

  return async () => {
    if (days === undefined || Date.now() < dueAt) return;
    dueAt = Date.now() + REST_MS;
    if (await expire(new Date(Date.now() - days * DAY_MS))) dueAt = 0;
    else kept.length = 0;
  };
}
