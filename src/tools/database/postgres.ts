import { Socket } from "node:net";
import pg from "pg";
import Cursor from "pg-cursor";
import type { Log } from "../../runtime/log.ts";
import { Problem } from "../../runtime/problem.ts";
import { requireListed, type TableName } from "./allow-list.ts";
import type { Pin } from "./guarded.ts";
import { jsonCell } from "./json-cell.ts";
import { cellsIn, DECLARE, DESCRIBE, FETCH, STEP_DOWN } from "./postgres-superuser.ts";
import { collector, type Result } from "./result.ts";
import {
  CONNECT_TIMEOUT,
  type Driver,
  metered,
  notAQuery,
  type Session,
  type Statement,
  type Terms,
} from "./session.ts";

const BATCH = 200;
const PREPARE = "PREPARE deputy AS ";
/** Two commands that only read, and that PREPARE does not take. */
const LOOKS = /^(explain|show)\s/i;

const { BOOL, INT2, INT4, INT8, FLOAT4, FLOAT8, JSON: JSON_TEXT, JSONB } = pg.types.builtins;
/** All else stays as the server wrote it. The driver would move dates into this process's time zone. */
const PARSERS = new Map<number, (text: string) => unknown>([
  [BOOL, (text) => text === "t"],
  [INT2, Number],
  [INT4, Number],
  [INT8, BigInt],
  [FLOAT4, Number],
  [FLOAT8, Number],
  [JSON_TEXT, jsonCell],
  [JSONB, jsonCell],
]);
/** The driver parses inside a socket's listener, where nothing could catch an error. So it is given nothing to parse. */
const types = { getTypeParser: () => String };

function cellOf(text: unknown, field?: pg.FieldDef): unknown {
  const parse = field && PARSERS.get(field.dataTypeID);
  return parse && typeof text === "string" ? parse(text) : text;
}

/** A transaction keeps a lock on all that it opens. This reads no table itself, and counts a partition as its parent. */
const TOUCHED = `
  SELECT found.object_names[1] AS schema, found.object_names[2] AS name
  FROM pg_catalog.pg_lock_status() AS held, pg_catalog.pg_identify_object_as_address(
    'pg_catalog.pg_class'::pg_catalog.regclass, coalesce(pg_catalog.pg_partition_root(held.relation), held.relation), 0
  ) AS found
  WHERE held.pid = pg_catalog.pg_backend_pid() AND held.locktype = 'relation'
    AND found.type IN ('table', 'view', 'materialized view', 'foreign table')`;

const SUPERUSER_ROLES = `SELECT rolname = session_user AS own FROM pg_catalog.pg_roles
  WHERE rolsuper AND pg_catalog.pg_has_role(session_user, oid, 'MEMBER')`;
const NO_SUPERUSER =
  "its account is or can become a superuser, and cannot be held to reading here. Put another in `url`: " +
  "CREATE ROLE deputy LOGIN PASSWORD '…' IN ROLE pg_read_all_data";
const NO_COPY = "COPY is not supported. Use SELECT or INSERT.";

/** The client calls these two for COPY, and the library's cursor, which lacks them, would bring the process down. */
class Portal extends Cursor<unknown[]> {
  handleCopyInResponse(connection: { sendCopyFail(reason: string): void }): void {
    connection.sendCopyFail(NO_COPY);
  }
  handleCopyData(): void {}
}

/** A FATAL error is the end of the connection, and says nothing of what became of the statement. */
const isRefusal = (error: unknown): error is pg.DatabaseError =>
  error instanceof pg.DatabaseError && !/^(08|57P)/.test(error.code ?? "");

function refused(error: unknown): never {
  throw isRefusal(error) ? new Problem([error.message, error.hint].filter(Boolean).join(". ")) : error;
}

/** A failed transaction cannot be asked what it opened, and a message can quote what a function read from anywhere. */
function refusedUnquoted(error: unknown): never {
  if (!isRefusal(error)) throw error;
  throw new Problem(`The statement failed with SQLSTATE ${error.code}. With \`tables\` set, the message is withheld.`);
}

/** The client dials its socket itself, and still checks the certificate against the URL's host. */
function pinnedTo({ address, port }: Pin): Socket {
  const socket = new Socket();
  const dial = socket.connect.bind(socket);
  return Object.assign(socket, { connect: () => dial({ host: address, port }) });
}

async function open(connectionString: string, pin?: Pin): Promise<pg.Client> {
  const client = new pg.Client({
    connectionString,
    stream: pin && (() => pinnedTo(pin)),
    connectionTimeoutMillis: CONNECT_TIMEOUT,
    fallback_application_name: "deputy",
  });
  // A broken connection also fails the query that is under way, or else the next one.
  await client.on("error", () => {}).connect();
  return client;
}

/** The extended protocol, which a cursor uses, takes one statement and no more. */
async function read(client: pg.Client, { sql, parameters }: Statement, maxRows: number): Promise<Result> {
  const { result, add } = collector(maxRows);
  const portal = client.query(new Portal(sql, parameters, { rowMode: "array", types }));
  for (;;) {
    const { rows, fields, rowCount } = await new Promise<pg.QueryResult<unknown[]>>((resolve, reject) =>
      portal.read(BATCH, (error, rows, batch) => (error ? reject(error) : resolve({ ...batch, rows }))),
    );
    if (result.rows.length === 0) result.columns = fields.map(({ name }) => name);
    const wanted = rows.every((row) => add(row.map((text, at) => cellOf(text, fields[at]))));
    if (wanted && rows.length === BATCH) continue;
    await portal.close();
    return result.columns.length + result.rows.length > 0 ? result : { ...result, changed: rowCount ?? 0 };
  }
}

/** As `read`, for a superuser who has stepped down. */
async function readConfined(client: pg.Client, { sql, parameters }: Statement, maxRows: number): Promise<Result> {
  await read(client, { sql: DECLARE + sql, parameters }, 1).catch((error) => {
    // It has passed as a statement already, so what the cursor's grammar refuses is one that is no query.
    throw isRefusal(error) && error.code === "42601" ? notAQuery() : error;
  });
  const { fields } = await client.query(DESCRIBE);
  const { result, add } = collector(maxRows);
  result.columns = fields.map(({ name }) => name);
  for (;;) {
    const { rows } = await client.query<[string]>({ text: FETCH, values: [BATCH], rowMode: "array" });
    const wanted = rows.every(([row]) => add(cellsIn(row).map((text, at) => cellOf(text, fields[at]))));
    if (!wanted || rows.length < BATCH) return result;
  }
}

async function connect(address: string, log: Log, pin?: Pin): Promise<Session> {
  const client = await open(address, pin);
  let home: string | null = null;
  let backend: number | undefined;
  let running = false;
  let copiedOut = false;
  let confined = false;
  client.connection.on("copyOutResponse", () => {
    copiedOut = true;
  });

  /** The server parses the statement without running it, and takes only a query, INSERT, UPDATE, DELETE or MERGE. */
  async function vet(sql: string, { writable }: Terms): Promise<void> {
    await read(client, { sql: PREPARE + sql, parameters: [] }, 1).catch((error) => {
      if (!isRefusal(error) || error.code !== "42601" || Number(error.position) !== PREPARE.length + 1) refused(error);
      throw writable ? new Problem("With `tables` set, only queries and changes to rows are run.") : notAQuery();
    });
    // Behind a connection pooler, it would outlive the transaction on a connection that is no longer this one.
    await client.query("DEALLOCATE deputy");
  }

  async function run(statement: Statement, terms: Terms): Promise<Result> {
    const { tables, writable, maxRows } = terms;
    if (tables || confined || !(writable || LOOKS.test(statement.sql))) await vet(statement.sql, terms);
    const rowsOf = confined ? readConfined : read;
    if (!tables) return rowsOf(client, statement, maxRows).catch(refused);
    const check = async () => requireListed(tables, (await client.query<TableName>(TOUCHED)).rows, home);
    await check();
    const result = await rowsOf(client, statement, maxRows).catch(refusedUnquoted);
    // A function opens its tables only as it runs.
    await check();
    return result;
  }

  return {
    async begin({ writable, timeout }) {
      // Before the transaction, whose locks are taken for the statement's.
      const { rows: superusers } = await client.query<{ own: boolean }>(SUPERUSER_ROLES);
      confined = superusers.length > 0 && !writable;
      if (confined && !superusers.some(({ own }) => own)) throw new Problem(NO_SUPERUSER);
      if (superusers.length > 0 && !backend)
        log.warn("a database is reached as a superuser: give it an account of its own");
      if (confined) {
        await client
          .query(`BEGIN; ${STEP_DOWN}`)
          .catch((error) => Promise.reject(isRefusal(error) ? new Problem(NO_SUPERUSER) : error));
      }
      await client.query(`${confined ? "SET TRANSACTION" : "BEGIN"} ${writable ? "" : "READ ONLY"}; SET LOCAL statement_timeout = ${timeout};
        SET LOCAL DateStyle = ISO; SET LOCAL bytea_output = hex`);
      const { rows } = await client.query<{ home: string | null; pid: number }>(
        "SELECT current_schema() AS home, pg_backend_pid() AS pid",
      );
      const [first] = rows;
      [home, backend] = [first?.home ?? null, first?.pid];
    },
    async run(statement, terms) {
      running = true;
      const result = await metered(client.connection.stream, () => run(statement, terms)).finally(() => {
        running = false;
      });
      // Its rows were dropped, and its count would pass for rows changed.
      if (copiedOut) throw new Problem(NO_COPY);
      return result;
    },
    commit: () => client.query("COMMIT").then(() => {}, refused),
    async reset() {
      await client.query("ROLLBACK");
      await client.query("DISCARD ALL");
    },
    async close() {
      try {
        // The server would not notice a closed socket until it had something to send.
        const other = running ? await open(address, pin) : undefined;
        await other?.query("SELECT pg_cancel_backend($1)", [backend]).finally(() => other.end());
      } catch {
        log.warn("a statement could not be cancelled, and is left to its timeout");
      }
      void client.end();
    },
  };
}

export const driver: Driver = { connect, atomic: true };
