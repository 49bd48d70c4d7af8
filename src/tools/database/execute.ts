import { unescape as percentDecoded } from "node:querystring";
import type { Stub } from "../../catalog/stub.ts";
import { childOf, withDeadline } from "../../runtime/deadline.ts";
import { spoken } from "../../runtime/duration.ts";
import type { Log } from "../../runtime/log.ts";
import { type Outbound, unlessAborted } from "../../runtime/outbound.ts";
import { scrubberOf } from "../../runtime/outbound-secrets.ts";
import { messageOf, Problem } from "../../runtime/problem.ts";
import { OutcomeUnknown } from "../tool.ts";
import { endpointOf } from "./guarded.ts";
import type { DatabaseSpec, Dialect } from "./kind.ts";
import { createPools, type Lease } from "./pool.ts";
import type { Result } from "./result.ts";
import type { Driver, Session, Statement } from "./session.ts";

const LONGEST_FAULT = 1000;
const DRIVERS: Record<Dialect, () => Promise<{ driver: Driver }>> = {
  PostgreSQL: () => import("./postgres.ts"),
  MySQL: () => import("./mysql.ts"),
  SQLite: () => import("./sqlite.ts"),
};

export interface Database {
  stub: Stub;
  spec: DatabaseSpec;
}

/**
 * Runs one statement in a transaction of its own, which is committed if the database is writable and the result whole.
 * Fails with a `Problem`, or with `OutcomeUnknown` when a change may have been made.
 */
export type Execute = (database: Database, statement: Statement, signal: AbortSignal) => Promise<Result>;

function reasonFor(error: unknown, { dialect, address }: DatabaseSpec): string {
  // A host with several addresses fails once for each, under an error that has no message.
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  if (dialect === "SQLite") return reason.slice(0, LONGEST_FAULT);
  const { password, searchParams } = new URL(address);
  const secrets = [password, percentDecoded(password), searchParams.get("password") ?? ""];
  return scrubberOf(secrets)(reason).slice(0, LONGEST_FAULT);
}

export function createExecutor(log: Log, outbound: Outbound): { execute: Execute; close(): Promise<void> } {
  const pools = createPools();
  const calls = new Map<Promise<unknown>, (reason: unknown) => void>();
  const stopping = new AbortController();

  async function connect({ stub, spec }: Database, driver: Driver): Promise<Session> {
    const pin = spec.guarded ? await outbound.resolve(endpointOf(spec.address)) : undefined;
    return driver.connect(spec.address, log.child({ database: stub.name }), pin);
  }

  /** A session whose transaction has begun. One that has lain idle may have been dropped, so it is only tried. */
  async function begun({ stub, spec }: Database, driver: Driver, lease: Lease, signal: AbortSignal): Promise<Session> {
    for (;;) {
      signal.throwIfAborted();
      const idle = lease.take();
      const opening = idle ? Promise.resolve(idle) : connect({ stub, spec }, driver);
      try {
        const session = await unlessAborted(opening, signal);
        await unlessAborted(session.begin(spec), signal);
        return session;
      } catch (error) {
        opening.then((session) => session.close()).catch(() => {});
        if (!idle) throw new Problem(`It cannot be reached: ${reasonFor(error, spec)}`);
      }
    }
  }

  /** Drivers take no signal, so work that is cut off is left behind, and ends when its session is closed. */
  async function transact(database: Database, statement: Statement, lease: Lease, signal: AbortSignal) {
    const { spec } = database;
    const { driver } = await DRIVERS[spec.dialect]();
    const session = await begun(database, driver, lease, signal);
    let inDoubt = spec.writable && !driver.atomic;
    let clean = false;
    try {
      const result = await unlessAborted(session.run(statement, spec), signal);
      if (result.cut) return result;
      inDoubt = spec.writable;
      if (spec.writable) await unlessAborted(session.commit(), signal);
      clean = await unlessAborted(session.reset(), signal).then(
        () => true,
        () => false,
      );
      return result;
    } catch (error) {
      const refused = error instanceof Problem && error !== signal.reason;
      if (inDoubt && !refused) throw new OutcomeUnknown(`No answer came back. ${messageOf(error)}`);
      throw error instanceof Problem ? error : new Problem(`The connection was lost: ${messageOf(error)}`);
    } finally {
      if (clean) lease.keep(session);
      else await session.close();
    }
  }

  const execute: Execute = async (database, { sql, parameters }, parent) => {
    const { stub, spec } = database;
    const statement = { sql: sql.trim(), parameters };
    if (!/\w/.test(sql) || sql.includes("\0")) throw new Problem(`${stub.name}: That is not a SQL statement.`);
    stopping.signal.throwIfAborted();
    const { signal, abort, detach } = childOf(parent);
    const late = () => new Problem(`The statement was stopped after ${spoken(spec.timeout)}.`);
    // The clock starts once it has a place, and the calls ahead of it have clocks of their own.
    const call = pools.lease(stub.revision, (lease) =>
      withDeadline(signal, spec.timeout, late, (signal) => transact(database, statement, lease, signal)),
    );
    calls.set(call, abort);
    try {
      return await call;
    } catch (error) {
      const message = `${stub.name}: ${reasonFor(error, spec)}`;
      if (error instanceof OutcomeUnknown) throw new OutcomeUnknown(message);
      parent.throwIfAborted();
      throw error instanceof Problem ? new Problem(message) : error;
    } finally {
      calls.delete(call);
      detach();
    }
  };

  return {
    execute,
    async close() {
      stopping.abort(new Problem("Deputy is stopping."));
      for (const abort of calls.values()) abort(stopping.signal.reason);
      await Promise.allSettled(calls.keys());
      await pools.close();
    },
  };
}
