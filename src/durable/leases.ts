import type { LiveExecution } from "./execution.ts";
import type { Run } from "./run.ts";
import type { Runs } from "./runs.ts";

export interface Lease {
  run: Run;
  execution: LiveExecution;
  expiry?: NodeJS.Timeout;
}

export const LAPSED = new Error("the run's lease ran out");
const lose = ({ execution }: Lease) => execution.abort(LAPSED);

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

/** Looks for signals that other processes have sent, such as a click on Stop. */
export async function noticeAll(runs: Runs, leases: Map<string, Lease>): Promise<void> {
  if (leases.size === 0) return;
  const signalled = await runs.signalled([...leases.keys()]);
  await Promise.all(signalled.map(({ _id, signals }) => notice(leases.get(_id), signals)));
}

/** Renews all of this process's leases at once, and stops the executions that have lost theirs. */
export async function renewLeases(runs: Runs, leases: Lease[]): Promise<void> {
  if (leases.length === 0) return;
  const kept = new Map((await runs.renew(leases.map(({ run }) => run._id))).map((run) => [run._id, run]));
  for (const lease of leases) {
    const run = kept.get(lease.run._id);
    if (run?.starts === lease.run.starts) holdUntil(lease, run.dueAt);
    else lose(lease);
  }
}
