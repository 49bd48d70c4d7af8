import { type mongo, Schema } from "mongoose";
import { batched } from "../runtime/batch.ts";
import { newId } from "../runtime/ids.ts";
import type { Packed } from "../runtime/mongo/blobs.ts";
import { DURABLY, duplicatesIn, isDuplicate, openCollection, uniqueWhereSet } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";

export interface Run {
  _id: string;
  kind: string;
  input: Packed;
  /** The runs of one lane take turns, oldest first. */
  lane: string;
  /** The account that started it. */
  actor?: string;
  tags?: string[];
  status: "queued" | "running" | "waiting" | "done" | "failed";
  queuedAt: number;
  /** The lane, while this run has its turn. A unique index makes that one run at a time. */
  holds?: string;
  /** The process that has the lease. */
  owner?: string;
  /** When the sweep should look: the end of the lease, or of the wait. */
  dueAt?: Date;
  /** How often a process has taken it up. */
  starts: number;
  /** How many executions in a row have died. */
  crashes: number;
  signals: number;
  finishedAt?: Date;
}

export type NewRun = Pick<Run, "_id" | "kind" | "input" | "lane" | "actor" | "tags">;

const schema = new Schema<Run>({
  _id: String,
  kind: String,
  input: Schema.Types.Mixed,
  lane: String,
  actor: String,
  tags: { type: [String], default: undefined },
  status: String,
  queuedAt: Number,
  holds: String,
  owner: String,
  dueAt: Date,
  starts: Number,
  crashes: Number,
  signals: Number,
  finishedAt: Date,
})
  .index({ lane: 1, queuedAt: 1 })
  .index({ tags: 1, queuedAt: -1 }, { partialFilterExpression: { tags: { $gt: "" } } })
  .index({ holds: 1 }, uniqueWhereSet("holds"))
  .index({ dueAt: 1 }, { sparse: true });

const SWEEP_SIZE = 500;
const AFTER = { returnDocument: "after" } as const;

export type Runs = Awaited<ReturnType<typeof openRuns>>;

/** Every change of a run's state, each as one conditional write. */
export async function openRuns({ connection }: Storage, leaseMs: number) {
  const { raw } = await openCollection(connection, "runs", schema);
  const owner = newId();
  const leaseEnd = () => new Date(Date.now() + leaseMs);
  const running = (lane: string) => ({ status: "running" as const, holds: lane, owner, dueAt: leaseEnd() });
  // A queued run is due as well, in case the process that should promote it dies first.
  const queued = () => ({ status: "queued" as const, queuedAt: nextInstant(), dueAt: leaseEnd() });
  let instant = 0;
  /** The time, but never the same twice, so that messages of one millisecond keep their order. */
  const nextInstant = () => {
    instant = Math.max(Date.now(), instant + 0.001);
    return instant;
  };

  const insert = batched(async (runs: Run[]) => {
    const refused = await raw.insertMany(runs, { ordered: false, ...DURABLY }).then((): number[] => [], duplicatesIn);
    return runs.map((run, at) => (refused.includes(at) ? undefined : run));
  });

  const finish = batched(async (ended: { run: Run; status: "done" | "failed" }[]) => {
    const updates = ended.map(({ run, status }) => {
      const update = { $set: { status, finishedAt: new Date() }, $unset: { holds: "", owner: "", dueAt: "" } } as const;
      return { updateOne: { filter: { _id: run._id, owner }, update } };
    });
    await raw.bulkWrite(updates, { ordered: false, ...DURABLY });
    const lanes = await raw.distinct("lane", { lane: { $in: ended.map(({ run }) => run.lane) }, status: "queued" });
    return ended.map(({ run }) => ({ othersQueued: lanes.includes(run.lane) }));
  });

  const change = (filter: mongo.Filter<Run>, update: mongo.UpdateFilter<Run> | mongo.Document[]) =>
    raw.findOneAndUpdate(filter, update, { ...AFTER, ...DURABLY });

  return {
    /** Stores a run that starts here and now. Undefined if its id or its lane is taken. */
    insertRunning: (run: NewRun) =>
      insert({ ...run, ...queued(), ...running(run.lane), starts: 1, crashes: 0, signals: 0 }),
    /** Undefined if its id is taken. */
    insertQueued: (run: NewRun) => insert({ ...run, ...queued(), starts: 0, crashes: 0, signals: 0 }),

    /** Takes the oldest queued run of a lane, unless the lane is held. */
    async promote(lane: string): Promise<Run | null> {
      const update = { $set: running(lane), $inc: { starts: 1 } };
      try {
        return await raw.findOneAndUpdate({ lane, status: "queued" }, update, {
          ...AFTER,
          ...DURABLY,
          sort: "queuedAt",
        });
      } catch (error) {
        if (isDuplicate(error)) return null;
        throw error;
      }
    },

    /** Takes a run whose lease has ended. One that was handed over has no owner, and that is no crash. */
    takeOver: ({ _id, lane, owner: last }: Run) =>
      change(
        { _id, status: "running", dueAt: { $lte: new Date() } },
        { $set: running(lane), $inc: { starts: 1, crashes: last ? 1 : 0 } },
      ),

    /** Extends this process's leases, and returns those of the runs that it still has. */
    async renew(ids: string[]) {
      const mine = { _id: { $in: ids }, owner };
      await raw.updateMany(mine, { $set: { dueAt: leaseEnd() } });
      return raw.find<Pick<Run, "_id" | "signals">>(mine, { projection: { signals: 1 } }).toArray();
    },

    /** Ends a lease early: now, or after a crash with a pause that doubles each time. */
    release({ _id, crashes }: Run, { crashed }: { crashed: boolean }) {
      const dueAt = new Date(Date.now() + (crashed ? (leaseMs / 15) * 2 ** crashes : 0));
      return change({ _id, owner }, { $set: { dueAt }, $unset: { owner: "" }, $inc: { crashes: Number(crashed) } });
    },

    /** Gives up the lease and the lane. If a signal has come that the run has not seen, it is due at once. */
    park({ _id, signals }: Run, wakeAt?: number) {
      const dueAt = { $cond: [{ $eq: ["$signals", signals] }, wakeAt ? new Date(wakeAt) : "$$REMOVE", new Date()] };
      return change({ _id, owner }, [
        { $set: { status: "waiting", crashes: 0, dueAt } },
        { $unset: ["holds", "owner"] },
      ]);
    },

    countSignal(_id: string) {
      const dueAt = { $cond: [{ $eq: ["$status", "waiting"] }, new Date(), "$dueAt"] };
      return change({ _id }, [{ $set: { signals: { $add: ["$signals", 1] }, dueAt } }]);
    },

    /** A waiting run that is due rejoins its lane at the back. */
    rejoin: ({ _id }: Run) => change({ _id, status: "waiting", dueAt: { $lte: new Date() } }, { $set: queued() }),
    postpone: ({ _id }: Run) => change({ _id, status: "queued" }, { $set: { dueAt: leaseEnd() } }),
    finish: (run: Run, status: "done" | "failed") => finish({ run, status }),

    due: (kinds: string[]) =>
      raw.find({ dueAt: { $lte: new Date() }, kind: { $in: kinds } }, { sort: "dueAt", limit: SWEEP_SIZE }).toArray(),
    find(kind: string, { ids = [], tags = [] }: { ids?: string[]; tags?: string[] }, limit: number) {
      const $or = [{ _id: { $in: ids } }, ...tags.map((tag) => ({ tags: tag }))];
      return raw.find({ kind, $or }, { sort: { queuedAt: -1 }, limit }).toArray();
    },
    countQueued: () => raw.countDocuments({ dueAt: { $exists: true }, status: "queued" }),
    latest: (where: { lane: string; actor?: string }) => raw.findOne(where, { sort: { queuedAt: -1 } }),
  };
}
