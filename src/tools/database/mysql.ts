import { connect as dial } from "node:net";
import { Duplex } from "node:stream";
import mysql from "mysql2";
import { z } from "zod";
import type { Log } from "../../runtime/log.ts";
import { Problem } from "../../runtime/problem.ts";
import { requireListed } from "./allow-list.ts";
import type { Pin } from "./guarded.ts";
import { jsonCell } from "./json-cell.ts";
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

/** A transaction keeps a metadata lock on all that it opens. A plan would not do, since it shows only aliases. */
const TOUCHED = `
  SELECT object_schema AS \`schema\`, object_name AS name FROM performance_schema.metadata_locks
  WHERE owner_thread_id = PS_CURRENT_THREAD_ID() AND object_type = 'TABLE'`;
const CANNOT_TELL =
  "`tables` needs MySQL 8.0.16 or later, and an account with SELECT on performance_schema.metadata_locks.";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

const tableNames = z.array(z.object({ schema: z.string(), name: z.string() }));
const prepared = z.object({ columns: z.array(z.unknown()), parameters: z.array(z.unknown()) });
const header = z.object({ affectedRows: z.coerce.number() });
/** Class 08 is the end of the connection, and says nothing of what became of the statement. */
const refusal = z.object({ sqlState: z.string().regex(/^(?!08|70100)/), sqlMessage: z.string() });

function refused(error: unknown): never {
  const { data } = refusal.safeParse(error);
  throw data ? new Problem(data.sqlMessage) : error;
}

/** A FLOAT arrives widened, so 0.1 would read 0.10000000149011612. */
const narrowed = (float: number) =>
  [6, 7, 8, 9].map((digits) => Number(float.toPrecision(digits))).find((each) => Math.fround(each) === float) ?? float;

function cellOf(value: unknown, field?: mysql.FieldPacket): unknown {
  if (field?.columnType === mysql.Types.FLOAT && typeof value === "number") return narrowed(value);
  if (field?.columnType === mysql.Types.LONGLONG && typeof value === "string") return BigInt(value);
  return field?.columnType === mysql.Types.JSON && typeof value === "string" ? jsonCell(value) : value;
}

const bindable = (value: unknown) =>
  value === null || typeof value === "number" || typeof value === "boolean" || typeof value === "string"
    ? value
    : JSON.stringify(value);

async function open(uri: string, pin?: Pin): Promise<mysql.Connection> {
  const connection = mysql.createConnection({
    uri,
    stream: pin && (() => dial({ host: pin.address, port: pin.port, noDelay: true })),
    connectTimeout: CONNECT_TIMEOUT,
    // Or the server could ask for this machine's files.
    flags: ["-LOCAL_FILES"],
    // Without TLS, a password is encrypted with a key that the server sends. Elsewhere the URL has to accept that.
    allowPublicKeyRetrieval: LOOPBACK.includes(new URL(uri).hostname),
    supportBigNumbers: true,
    bigNumberStrings: true,
    dateStrings: true,
    jsonStrings: true,
  });
  // A broken connection also fails the query that is under way, or else the next one.
  await connection
    .on("error", () => {})
    .promise()
    .connect();
  return connection;
}

/** A prepared statement is one statement and no more. Its rows are taken as they arrive. */
function read(connection: mysql.Connection, { sql, parameters }: Statement, maxRows: number): Promise<Result> {
  const { result, add } = collector(maxRows);
  return new Promise<Result>((resolve, reject) => {
    let fields: mysql.FieldPacket[] = [];
    // Without a callback, a statement is not told when its connection breaks.
    connection.once("error", reject);
    connection
      .execute({ sql, rowsAsArray: true }, parameters.map(bindable))
      .on("error", reject)
      .on("fields", (given?: mysql.FieldPacket[]) => {
        if (!given) return;
        if (fields.length > 0) reject(new Problem("The statement gives several results, and only one can be read."));
        fields = given;
        result.columns = fields.map(({ name }) => name);
      })
      .on("result", (row: unknown) => {
        try {
          if (!Array.isArray(row)) result.changed = fields.length > 0 ? undefined : header.parse(row).affectedRows;
          else if (!add(row.map((value, at) => cellOf(value, fields[at])))) resolve(result);
        } catch (error) {
          // This is a socket's listener, where nothing else would catch it.
          reject(error);
        }
      })
      .on("end", () => {
        connection.off("error", reject);
        resolve(result);
      });
  }).catch(refused);
}

async function connect(address: string, log: Log, pin?: Pin): Promise<Session> {
  const connection = await open(address, pin);
  const client = connection.promise();
  const socket = z.object({ stream: z.instanceof(Duplex) }).parse(connection).stream;
  const home = connection.config.database ?? null;
  let running = false;

  /** A read-only transaction lets through SET GLOBAL, KILL, CALL and INTO OUTFILE, none of which promises rows. */
  async function vet({ sql, parameters }: Statement, { writable }: Terms): Promise<void> {
    const { columns, parameters: places } = await new Promise((resolve, reject) =>
      connection.prepare(sql, (error, statement) => (error ? reject(error) : resolve(statement))),
    ).then(prepared.parse, refused);
    if (!writable && columns.length === 0) throw notAQuery();
    if (places.length !== parameters.length)
      throw new Problem(`The statement takes ${places.length} parameters, and was given ${parameters.length}.`);
  }

  async function check(tables: string[]): Promise<void> {
    const [rows] = await client
      .query(TOUCHED)
      .catch((error) => (refusal.safeParse(error).success ? [[]] : refused(error)));
    const locked = tableNames.parse(rows);
    const touched = locked.filter(({ schema, name }) => `${schema}.${name}` !== "performance_schema.metadata_locks");
    // The check holds a lock of its own. If that does not show, no other would.
    if (touched.length === locked.length) throw new Problem(CANNOT_TELL);
    requireListed(tables, touched, home);
  }

  async function run(statement: Statement, terms: Terms): Promise<Result> {
    const { tables, maxRows } = terms;
    await vet(statement, terms);
    if (tables) {
      // Planning opens every table, those of views, triggers and functions too. It reads some, so its error waits.
      const plan = { ...statement, sql: `EXPLAIN FORMAT=TRADITIONAL ${statement.sql}` };
      await read(connection, plan, Number.POSITIVE_INFINITY).finally(() => check(tables));
    }
    return read(connection, statement, maxRows);
  }

  return {
    async begin({ writable, timeout }) {
      // Should this process die, the server still gives up. MariaDB skips what is meant for MySQL 5.7 and later.
      await client.query(`SET NAMES utf8mb4 /*!50708 , max_execution_time = ${timeout + 1000} */`);
      if (!writable) await client.query("SET SESSION TRANSACTION READ ONLY");
      await client.query("START TRANSACTION");
    },
    async run(statement, terms) {
      running = true;
      return metered(socket, () => run(statement, terms)).finally(() => {
        running = false;
      });
    },
    commit: () => client.query("COMMIT").then(() => {}, refused),
    // Logging in again restores the role and the current database too, which a plain reset keeps.
    reset: () => client.changeUser({}),
    async close() {
      try {
        // The server would not notice a closed socket until it had something to send.
        const other = running ? (await open(address, pin)).promise() : undefined;
        await other?.query("KILL ?", [connection.threadId]).finally(() => other.end());
      } catch {
        log.warn("a statement could not be cancelled, and is left to its timeout");
      }
      connection.destroy();
      socket.destroy();
    },
  };
}

/** DDL commits by itself, and MyISAM has no transactions. */
export const driver: Driver = { connect, atomic: false };
