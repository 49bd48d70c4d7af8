import { setTimeout as sleep } from "node:timers/promises";
import { MongoBackend } from "@agendajs/mongo-backend";
import { Agenda } from "agenda";
import { newId } from "../runtime/ids.ts";
import type { Log } from "../runtime/log.ts";
import type { Storage } from "../runtime/storage.ts";

const JOBS = "agendaJobs";
const EVERY_MS = 1000;
/** Short, so that a process killed in mid-job holds nobody up. A job that outlasts it may overlap with itself. */
const LOCK_MS = 5000;
const ROUND_PAUSE_MS = 250;

/** What each process does for itself, several times a second and with no lock. */
export interface Round {
  each(): Promise<void>;
  last?(): Promise<void>;
}

/** A function is run by some one process, about once a second. Agenda does not promise exactly once, so it must not care. */
export type Job = (() => Promise<void>) | Round;

async function repeat({ each, last }: Round, signal: AbortSignal, failed: (error: unknown) => void) {
  while (!signal.aborted) {
    await each().catch(failed);
    await sleep(ROUND_PAUSE_MS, undefined, { signal }).catch(() => {});
  }
  await last?.().catch(failed);
}

export async function startTimers({ db }: Storage, jobs: Record<string, Job>, log: Log) {
  const [me, stopping] = [newId(), new AbortController()];
  const backend = new MongoBackend({ mongo: db, collection: JOBS });
  const agenda = new Agenda({ backend, name: me, processEvery: EVERY_MS });
  const failed = (err: unknown) => log.error({ err }, "a timed job failed");
  agenda.on("error", (err) => log.error({ err }, "the timers cannot reach the database"));
  agenda.on("fail", failed);
  for (const [name, job] of Object.entries(jobs)) {
    if (typeof job === "function")
      agenda.define(name, async () => job(), { concurrency: 1, lockLimit: 1, lockLifetime: LOCK_MS });
  }
  await agenda.start();
  await agenda.every(EVERY_MS, Object.keys(agenda.definitions));
  const rounds = Object.values(jobs).flatMap((job) =>
    typeof job === "function" ? [] : repeat(job, stopping.signal, failed),
  );
  return {
    async stop() {
      stopping.abort();
      await agenda.stop(false);
      // Agenda keeps the locks of jobs that are under way, which this process may not live to finish.
      await db.collection(JOBS).updateMany({ lastModifiedBy: me }, { $unset: { lockedAt: "" } });
      await Promise.all(rounds);
    },
  };
}
