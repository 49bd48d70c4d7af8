import { setMaxListeners } from "node:events";
import type { Entries, Pen, Stored } from "./entries.ts";
import type { Execution } from "./journal.ts";
import { type Parking, parkingFor } from "./parking.ts";

/** A step that is lost in a crash merely runs again, so steps wait this long for company on their way to disk. */
const FLUSH_DELAY_MS = 50;
const ENDED = new Error("the run has ended or let go");

/** One process's attempt at a run: from taking it up until it ends, lets go or is lost. */
export interface LiveExecution extends Execution, Pick<Parking, "parked" | "poll"> {
  abort(reason: unknown): void;
  /** Starts nothing more, lets effects and posts that are under way finish, and saves what has been recorded. */
  end(): Promise<void>;
}

export function beginExecution(entries: Entries, runId: string, earlier?: Stored): LiveExecution {
  const stored: Stored = earlier ?? new Map();
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  const pen: Pen = { runId, lost: false };
  const underWay = new Set<Promise<unknown>>();
  let unsaved: [string, string][] = [];
  let saving = Promise.resolve();
  let flushTimer: NodeJS.Timeout | undefined;

  function abort(reason: unknown) {
    controller.abort(reason);
    clearTimeout(flushTimer);
  }

  function save(): Promise<void> {
    clearTimeout(flushTimer);
    flushTimer = undefined;
    if (unsaved.length === 0) return saving;
    saving = saving.then(async () => {
      const batch = unsaved;
      unsaved = [];
      if (batch.length > 0) await entries.append(pen, batch);
      if (pen.lost) throw new Error("another process has taken over this run");
    });
    saving.catch(abort);
    return saving;
  }

  async function flush() {
    await save();
    signal.throwIfAborted();
  }

  return {
    ...parkingFor({ runId, entries, stored, signal, flush, fail: abort }),
    runId,
    stored,
    resumed: earlier !== undefined,
    signal,
    record(key, json) {
      stored.set(key, json);
      unsaved.push([key, json]);
      flushTimer ??= setTimeout(save, FLUSH_DELAY_MS);
    },
    async recall(prefix) {
      if (earlier) for (const [key, json] of await entries.under(runId, prefix)) stored.set(key, json);
    },
    flush,
    abort,
    seeThrough(call) {
      underWay.add(call);
      return call.finally(() => underWay.delete(call));
    },
    async end() {
      abort(ENDED);
      await Promise.allSettled(underWay);
      await save();
    },
  };
}
