import type { LiveExecution } from "./execution.ts";
import type { Run } from "./run.ts";
import type { Runs } from "./runs.ts";

export interface Lease {
  run: Run;
  execution: LiveExecution;
  expiry?: NodeJS.Timeout;
}

const lose = ({ execution }: Lease) => execution.abort(new Error("the run's lease ran out"));

/** Ends the execution at that time by the local clock, since the database may be what cannot be reached. */
export function holdUntil(lease: Lease, end = new Date(0)): void {
  clearTimeout(lease.expiry);
  const left = end.getTime() - Date.now();
  if (left <= 0) lose(lease);
  else if (!lease.execution.signal.aborted) lease.expiry = setTimeout(lose, left, lease).unref();
}

/** Tells an execution of signals that it has not seen. */
export async function notice(lease: Lease | undefined, signals: number): Promise<void> {
  if (!lease || signals <= lease.run.signals) return;
  await lease.execution.poll();
  // An execution that let go meanwhile keeps the old count, and so is woken again.
  if (!lease.execution.signal.aborted) lease.run.signals = Math.max(lease.run.signals, signals);
}

/** Renews all of this process's leases at once, and stops the executions that have lost theirs. */
export async function renewLeases(runs: Runs, leases: Lease[]): Promise<void> {
  if (leases.length === 0) return;
  const kept = new Map((await runs.renew(leases.map(({ run }) => run._id))).map((run) => [run._id, run]));
  await Promise.all(
    leases.map((lease) => {
      const run = kept.get(lease.run._id);
      if (run?.starts !== lease.run.starts) return lose(lease);
      holdUntil(lease, run.dueAt);
      return notice(lease, run.signals);
    }),
  );
}
