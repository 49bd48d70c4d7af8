import type { Duplex } from "node:stream";
import type { Log } from "../../runtime/log.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Pin } from "./guarded.ts";
import type { DatabaseSpec } from "./kind.ts";
import type { Result } from "./result.ts";

export interface Statement {
  sql: string;
  /** JSON values, which the database binds. They never become SQL. */
  parameters: unknown[];
}

/** What one statement may do. */
export type Terms = Pick<DatabaseSpec, "writable" | "tables" | "maxRows" | "timeout">;

/**
 * One connection, which serves one call at a time. A `Problem` is the database's refusal, and any other error means
 * that its answer was lost. After either, or a result that was cut, the session is closed, which rolls it back.
 */
export interface Session {
  /** Starts the call's transaction. */
  begin(terms: Terms): Promise<void>;
  run(statement: Statement, terms: Terms): Promise<Result>;
  commit(): Promise<void>;
  /** Forgets all that the call did to the session. */
  reset(): Promise<void>;
  /** Ends the session, and stops a statement that is still running. It never fails. */
  close(): Promise<void>;
}

export interface Driver {
  connect(address: string, log: Log, pin?: Pin): Promise<Session>;
  /** Whether every change waits for `commit`. */
  atomic: boolean;
}

export const CONNECT_TIMEOUT = 10_000;
/** Drivers hold a whole row before they hand it on, so one call may receive no more than this. */
const MOST_RECEIVED = 64 * 1024 * 1024;

export const notAQuery = () => new Problem("The database is read-only, and runs only queries that return rows.");

/** Settles as `work` does, unless it makes `socket` receive too much. */
export async function metered<T>(socket: Duplex, work: () => Promise<T>): Promise<T> {
  let received = 0;
  let count = (_chunk: Buffer) => {};
  const flooded = new Promise<never>((_, reject) => {
    count = (chunk) => {
      received += chunk.length;
      if (received <= MOST_RECEIVED) return;
      reject(new Problem("The rows are too large to read. Select fewer columns, or parts of them."));
      socket.destroy();
    };
  });
  socket.on("data", count);
  try {
    return await Promise.race([flooded, work()]);
  } finally {
    socket.off("data", count);
  }
}
