import type { Log } from "../runtime/log.ts";
import type { Storage } from "../runtime/storage.ts";
import { openEntries } from "./entries.ts";
import { beginExecution } from "./execution.ts";
import { decode, encode, type Journal, type JournalAddress, journalOf } from "./journal.ts";
import { holdUntil, LAPSED, type Lease, notice, noticeAll, renewLeases } from "./leases.ts";
import { type Limits, queueOf } from "./queue.ts";
import type { Run } from "./run.ts";
import { openRuns } from "./runs.ts";

export const LEASE_MS = 15_000;
/** A run that keeps dying is given up, so that one bad input cannot take every process down in turn. */
export const MOST_CRASHES = 5;
const BRIEF_MS = 2000;

export interface RunContext {
  id: string;
  journal: Journal;
  /** Its lines carry the run's id. */
  log: Log;
  /** Aborted once this process no longer has the run. */
  signal: AbortSignal;
  /** Ends this execution as a crash would, leaving every wait as it stands. The run is resumed a little later. */
  interrupt(error: unknown): void;
  /** The run has died again and again. This execution is its last, and should only tell someone. */
  doomed: boolean;
}

export interface Submission<Input> {
  /** Submitting one id twice starts one run. */
  id: string;
  input: Input;
  /** Left out, the run has a lane to itself. */
  lane?: string;
  /** Nothing can be queued in the lane yet, which saves a round trip. */
  opensLane?: boolean;
  actor?: string;
  /** Whose work it is. Left out, no limit applies, so leave it out of any run that another may wait for. */
  tenant?: string;
  /** It is stored however long the tenant's backlog is. */
  insists?: boolean;
  /** Words to `find` it by. */
  tags?: string[];
  /** Its input may hold a secret, and is dropped when it ends. */
  discreet?: boolean;
}

export type Runner = Awaited<ReturnType<typeof openRunner>>;

/** Runs durable work in this process: at once if it is submitted here and there is room, or else from a sweep. */
export async function openRunner(storage: Storage, log: Log, leaseMs = LEASE_MS, limits: Limits = {}) {
  const [runs, entries] = await Promise.all([openRuns(storage, leaseMs), openEntries(storage)]);
  const handlers = new Map<string, (input: string, context: RunContext) => Promise<void>>();
  const leases = new Map<string, Lease>();
  const submitting = new Map<string, Promise<boolean>>();
  const chores = new Set<Promise<unknown>>();
  let stopped = false;

  /** Whatever fails here stays as it is in the database, where a later sweep finds it. */
  function inBackground(work: Promise<unknown>, runId?: string) {
    const chore = work.catch((err) => log.error({ err, runId }, "durable work was interrupted"));
    chores.add(chore);
    void chore.then(() => chores.delete(chore));
  }

  const queue = queueOf(runs, limits, { takes: (kind) => !stopped && handlers.has(kind), execute, inBackground });

  /** A sweep would stretch a brief wait to several times its length. It still finds the run if this process dies. */
  function wakeIfSoon(run: Run | null) {
    // A timer may fire a millisecond early by the clock.
    const left = (run?.dueAt?.getTime() ?? 0) - Date.now() + 1;
    if (left > 0 && left < BRIEF_MS) setTimeout(() => stopped || inBackground(queue.wake(run)), left).unref();
  }

  async function execute(run: Run): Promise<unknown> {
    const { _id: id, kind } = run;
    const input = await storage.blobs.unpack(run.input);
    const isNew = run.starts === 1 && run.signals === 0;
    const execution = beginExecution(entries, id, isNew ? undefined : await entries.toResume(id));
    const handle = handlers.get(kind);
    if (stopped || !handle) return runs.handOver(run);
    leases.get(id)?.execution.abort(new Error("the run was taken up again"));
    const lease: Lease = { run, execution };
    leases.set(id, lease);

    const { signal, parked } = execution;
    const doomed = run.crashes >= MOST_CRASHES;
    const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    holdUntil(lease, run.dueAt);
    const handled = handle(input, {
      id,
      log: log.child({ runId: id }),
      journal: journalOf(execution),
      signal,
      interrupt: execution.abort,
      doomed,
    });
    const [end] = await Promise.allSettled([Promise.race([handled, parked, aborted])]);
    const [saved] = await Promise.allSettled([execution.end()]);
    clearTimeout(lease.expiry);
    if (leases.get(id) !== lease) return;
    leases.delete(id);

    const failure = [end, saved].find((result) => result.status === "rejected");
    if (failure && !stopped) log.error({ err: failure.reason, runId: id, kind }, "a run was cut off");
    if (signal.reason === LAPSED && !doomed) return runs.lapse(run);
    if (failure && !doomed) return stopped ? runs.handOver(run) : runs.backOff(run);
    if (end.status === "fulfilled" && end.value) {
      const waiting = await runs.park(run, end.value.wakeAt);
      wakeIfSoon(waiting);
      return Promise.all([queue.advance(run), queue.wake(waiting)]);
    }
    const { othersQueued } = await runs.finish(run, doomed ? "failed" : "done");
    if (othersQueued) await queue.advance(run);
  }

  async function store(kind: string, submission: Submission<unknown>) {
    const { id, input, lane = id, opensLane = lane === id, tenant = "", insists = false, ...labels } = submission;
    const pack = () => storage.blobs.pack(JSON.stringify(input), id);
    return queue.admit({ _id: id, kind, lane, tenant, ...labels, opensLane, insists, pack });
  }

  async function attend(run: Run) {
    if (run.status === "running") await runs.reclaim(run);
    else if (run.status === "waiting") await queue.wake(run);
    else if (await runs.postpone(run)) await queue.advance(run);
  }

  async function idle() {
    while (chores.size + submitting.size > 0) await Promise.allSettled([...chores, ...submitting.values()]);
  }

  const pulse = setInterval(() => inBackground(renewLeases(runs, [...leases.values()])), leaseMs / 5).unref();

  return {
    /**
     * Says how runs of a kind are carried out, and returns the way to submit one. That resolves once the run is
     * durable, with false if it already was, or throws `Busy`. If `handle` throws, the run is resumed a little later.
     */
    define<Input>(kind: string, handle: (input: Input, context: RunContext) => Promise<void>) {
      handlers.set(kind, async (json, context) => handle(JSON.parse(json), context));
      return async (submission: Submission<Input>): Promise<boolean> => {
        const twin = submitting.get(submission.id);
        if (twin || leases.has(submission.id)) return twin?.then(() => false) ?? false;
        const storing = store(kind, submission).finally(() => submitting.delete(submission.id));
        submitting.set(submission.id, storing);
        return storing;
      };
    },

    /** Ends a `wait`. The first signal to an address counts, and sending one again is harmless. */
    async signal({ runId, key }: JournalAddress, value: unknown): Promise<void> {
      await entries.append({ runId, lost: false }, [[key, encode(value)]]);
      const run = await runs.countSignal(runId);
      if (run) await Promise.all([notice(leases.get(runId), run.signals), queue.wake(run)]);
    },

    /**
     * Takes up runs that are ready, whose process has died or whose wait is over, and tells those in hand of signals
     * from elsewhere. Every process sweeps.
     */
    async sweep(kinds = [...handlers.keys()]): Promise<void> {
      if (stopped) return;
      const [due] = await Promise.all([runs.due(kinds), noticeAll(runs, leases)]);
      await Promise.all(due.map(attend));
      await queue.fill(kinds);
    },

    /** What a run has stored so far: all of it, or that under `keys`. */
    async stored<T>(runId: string, keys?: string[]): Promise<Map<string, T>> {
      return new Map(Array.from(await entries.read(runId, keys), ([key, json]) => [key, decode(json)]));
    },
    /** The whole of a run's journal, not yet decoded. */
    entriesOf: (runId: string) => entries.read(runId),
    /** The newest runs of a kind that have one of these ids or tags. */
    async find<Input>(kind: string, which: { ids?: string[]; tags?: string[] }, limit = 1) {
      const found = (await runs.find(kind, which, limit)).map(async ({ _id: id, status, input }) => {
        const parsed: Input = JSON.parse(await storage.blobs.unpack(input));
        return { id, status, input: parsed };
      });
      return Promise.all(found);
    },
    /** The newest run of a lane, or of one actor in it. */
    latest: runs.latest,
    /** One actor's runs in a lane that are queued, at work or waiting. */
    unfinished: runs.unfinished,
    /** The executions that this process has in hand, and the runs that are queued for any process. One indexed count. */
    async stats() {
      const queued = (await runs.backlogs()).reduce((sum, { queued, ready }) => sum + queued + ready, 0);
      return { executions: leases.size, queued };
    },
    /** Resolves when this process has no work in hand. */
    idle,

    /** Hands every run over, for any process to resume at its next sweep. */
    async stop(): Promise<void> {
      stopped = true;
      for (const { execution } of leases.values()) execution.abort(new Error("the process is stopping"));
      await idle();
      clearInterval(pulse);
    },
  };
}
