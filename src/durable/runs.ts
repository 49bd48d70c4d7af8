import type { mongo } from "mongoose";
import { batched } from "../runtime/batch.ts";
import { newId } from "../runtime/ids.ts";
import { DURABLY, duplicatesIn, isDuplicate, openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";
import { BACKLOGGED, type Backlog, type Line, type NewRun, type Run, runSchema } from "./run.ts";

const SWEEP_SIZE = 500;
/** A lease that a live process lets run out is seldom the run's fault, but may be, so it counts as this much of a crash. */
const LAPSE = 0.25;
const AFTER = { returnDocument: "after" } as const;
const READY = { $set: { status: "ready" }, $unset: { owner: "", dueAt: "" } } as const;
const countOf = (status: Run["status"]) => ({ $sum: { $toInt: { $eq: ["$status", status] } } });
const CENSUS = [
  { $match: BACKLOGGED },
  { $group: { _id: { kind: "$kind", tenant: "$tenant" }, queued: countOf("queued"), ready: countOf("ready") } },
  { $project: { _id: 0, kind: "$_id.kind", tenant: "$_id.tenant", queued: 1, ready: 1 } },
];

export type Runs = Awaited<ReturnType<typeof openRuns>>;

/** Every change of a run's state, each as one conditional write. */
export async function openRuns({ connection }: Storage, leaseMs: number) {
  const { raw } = await openCollection(connection, "runs", runSchema);
  const owner = newId();
  const leaseEnd = () => new Date(Date.now() + leaseMs);
  const leased = () => ({ status: "running" as const, owner, dueAt: leaseEnd() });
  /** An execution's claim to write. The count tells it from a later one in the same process. */
  const mine = ({ _id, starts }: Run) => ({ _id, owner, starts });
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
      const $set = { status, finishedAt: new Date(), ...(run.discreet && { input: "null" }) };
      const update = { $set, $unset: { holds: "", owner: "", dueAt: "" } } as const;
      return { updateOne: { filter: mine(run), update } };
    });
    await raw.bulkWrite(updates, { ordered: false, ...DURABLY });
    const lanes = await raw.distinct("lane", { lane: { $in: ended.map(({ run }) => run.lane) }, status: "queued" });
    return ended.map(({ run }) => ({ othersQueued: lanes.includes(run.lane) }));
  });

  const change = (filter: mongo.Filter<Run>, update: mongo.UpdateFilter<Run> | mongo.Document[]) =>
    raw.findOneAndUpdate(filter, update, { ...AFTER, ...DURABLY });

  return {
    /** Stores a run that has its lane, to start `here` and now or else to be ready. Undefined if its id or lane is taken. */
    insertFirst(run: NewRun, here: boolean) {
      const state = here ? leased() : { status: "ready" as const };
      return insert({
        ...run,
        ...state,
        holds: run.lane,
        queuedAt: nextInstant(),
        starts: Number(here),
        crashes: 0,
        signals: 0,
      });
    },
    /** Undefined if its id is taken. */
    insertQueued: (run: NewRun) => insert({ ...run, ...queued(), starts: 0, crashes: 0, signals: 0 }),

    /** Gives a lane to its oldest queued run, unless the lane is held. */
    async promote(lane: string, here: boolean): Promise<Run | null> {
      const update: mongo.UpdateFilter<Run> = here
        ? { $set: { ...leased(), holds: lane }, $inc: { starts: 1 } }
        : { $set: { status: "ready", holds: lane }, $unset: { dueAt: "" } };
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

    /** Takes up to `limit` of a line's ready runs, oldest first. One call at a time. */
    async claim({ kind, tenant }: Line, limit: number): Promise<Run[]> {
      const oldest = raw.find({ status: "ready", kind, tenant }, { sort: "queuedAt", limit, projection: { _id: 1 } });
      const ids = (await oldest.toArray()).map(({ _id }) => _id);
      if (ids.length === 0) return [];
      const update = { $set: leased(), $inc: { starts: 1 } };
      // Single updates, since the driver repeats only those when the primary changes.
      const claims = ids.map((_id) => ({ updateOne: { filter: { _id, status: "ready" as const }, update } }));
      await raw.bulkWrite(claims, { ordered: false, ...DURABLY });
      return raw.find({ _id: { $in: ids }, owner }, { sort: "queuedAt" }).toArray();
    },

    /** Makes a run whose lease has ended ready again. If it has no owner, its crash was counted when it was released. */
    reclaim: ({ _id, starts, owner: last }: Run) =>
      change(
        { _id, starts, status: "running", dueAt: { $lte: new Date() } },
        { ...READY, $inc: { crashes: last ? 1 : 0 } },
      ),

    /** Extends this process's leases, and returns those of the runs that it still has. */
    async renew(ids: string[]) {
      const held = { _id: { $in: ids }, owner };
      await raw.updateMany(held, { $set: { dueAt: leaseEnd() } }, DURABLY);
      const projection = { starts: 1, dueAt: 1 };
      return raw.find<Pick<Run, "_id" | keyof typeof projection>>(held, { projection }).toArray();
    },

    /** Those of these runs that have ever been signalled, which few are. */
    signalled: (ids: string[]) =>
      raw
        .find<Pick<Run, "_id" | "signals">>({ _id: { $in: ids }, signals: { $gt: 0 } }, { projection: { signals: 1 } })
        .toArray(),

    handOver: (run: Run) => change(mine(run), READY),
    /** Ends a lease that ran out here. If a sweep was first, it has counted a whole crash. */
    async lapse(run: Run) {
      if (await change(mine(run), { ...READY, $inc: { crashes: LAPSE } })) return;
      await change({ _id: run._id, crashes: { $gte: run.crashes + 1 } }, { $inc: { crashes: LAPSE - 1 } });
    },
    /** Ends a lease after a crash, with a pause that doubles each time. */
    backOff(run: Run) {
      const dueAt = new Date(Date.now() + (leaseMs / 15) * 2 ** run.crashes);
      return change(mine(run), { $set: { dueAt }, $unset: { owner: "" }, $inc: { crashes: 1 } });
    },

    /** Gives up the lease and the lane. If a signal has come that the run has not seen, it is due at once. */
    park(run: Run, wakeAt?: number) {
      const dueAt = { $cond: [{ $eq: ["$signals", run.signals] }, wakeAt ? new Date(wakeAt) : "$$REMOVE", new Date()] };
      return change(mine(run), [{ $set: { status: "waiting", crashes: 0, dueAt } }, { $unset: ["holds", "owner"] }]);
    },

    countSignal(_id: string) {
      const dueAt = { $cond: [{ $eq: ["$status", "waiting"] }, new Date(), "$dueAt"] };
      return change({ _id }, [{ $set: { signals: { $add: ["$signals", 1] }, dueAt } }]);
    },

    /** A waiting run that is due rejoins its lane at the back. */
    rejoin: ({ _id }: Run) => change({ _id, status: "waiting", dueAt: { $lte: new Date() } }, { $set: queued() }),
    postpone: ({ _id }: Run) =>
      change({ _id, status: "queued", dueAt: { $lte: new Date() } }, { $set: { dueAt: leaseEnd() } }),
    finish: (run: Run, status: "done" | "failed") => finish({ run, status }),

    due: (kinds: string[]) =>
      raw.find({ dueAt: { $lte: new Date() }, kind: { $in: kinds } }, { sort: "dueAt", limit: SWEEP_SIZE }).toArray(),
    find(kind: string, { ids = [], tags = [] }: { ids?: string[]; tags?: string[] }, limit: number) {
      const $or = [{ _id: { $in: ids } }, ...tags.map((tag) => ({ tags: tag }))];
      return raw.find({ kind, $or }, { sort: { queuedAt: -1 }, limit }).toArray();
    },
    exists: async (_id: string) => (await raw.findOne({ _id }, { projection: { _id: 1 } })) !== null,
    backlogs: () => raw.aggregate<Backlog>(CENSUS).toArray(),
    unfinished: (where: { lane: string; actor: string }) =>
      raw.find({ ...where, finishedAt: { $exists: false } }, { projection: { input: 0 } }).toArray(),
    latest: (where: { lane: string; actor?: string }) => raw.findOne(where, { sort: { queuedAt: -1 } }),
  };
}
