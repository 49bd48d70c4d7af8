import { z } from "zod";
import { Problem } from "../../runtime/problem.ts";
import { directName } from "../direct-name.ts";
import { clip } from "../schema/schema.ts";
import { type Call, type Tool, toolOf } from "../tool.ts";
import type { Shelf } from "../toolkit.ts";
import { describer, summaryOf } from "./describe.ts";
import type { Database, Execute } from "./execute.ts";
import type { DatabaseSpec } from "./kind.ts";
import { report } from "./report.ts";

export const DIRECT_TOOLS = 3;
const LONGEST_DESCRIPTION = 300;

const USAGE = `Queries the team's SQL databases.
- list_tables (database): its SQL dialect and its tables.
- discover (database, table?): a table's columns and keys, or those of every table in a small database.
- query (database, sql): runs one statement. A long result goes to the person as a CSV file.
Databases:`;

const databaseTool = toolOf(
  "database",
  z.strictObject({
    subcommand: z.enum(["list_tables", "discover", "query"]),
    database: z.string(),
    table: z.string().nullish(),
    sql: z.string().nullish(),
  }),
);
const listTables = toolOf("list_tables", z.object({}));
const describeTable = toolOf("describe_table", z.strictObject({ table: z.string() }));
const query = toolOf("query", z.strictObject({ sql: z.string().min(1) }));

function callsOn(database: Database, execute: Execute) {
  const { stub, spec } = database;
  const activity = `Looking at ${stub.name}`;
  const on = (detail: string) => ({ resources: [stub], detail });
  return {
    list: (): Call => ({
      activity,
      on: on("list_tables"),
      run: ({ signal }) => describer(execute, database, signal).list(),
    }),
    describe: (table?: string | null): Call => ({
      activity,
      on: on("discover"),
      run: ({ signal }) => describer(execute, database, signal).describe(table),
    }),
    query: (sql: string): Call => ({
      activity: `Querying ${stub.name}`,
      on: on("query"),
      // Even a SELECT can call a function that writes.
      write: spec.writable ? { resource: stub, action: "query", args: { sql }, approvers: spec.approvers } : undefined,
      run: async (context) =>
        report(database, await execute(database, { sql, parameters: [] }, context.signal), context),
    }),
  };
}

/** The one tool that reaches every database on the shelf. Its description ends in `listing`. */
export function metaTool(shelf: Shelf<DatabaseSpec>, listing: string, execute: Execute): Tool {
  return databaseTool(`${USAGE}\n${listing}`, async ({ subcommand, database, table, sql }) => {
    const stub = shelf.find(database);
    const open = async () => callsOn({ stub, spec: await shelf.open(stub) }, execute);
    if (subcommand === "list_tables") return (await open()).list();
    if (subcommand === "discover") return (await open()).describe(table);
    if (!sql) throw new Problem("Bad arguments for database. query needs `sql`.");
    return (await open()).query(sql);
  });
}

export function directTools(database: Database, execute: Execute): Tool[] {
  const { stub, spec } = database;
  const calls = callsOn(database, execute);
  const about = `${stub.name} (${summaryOf(spec)}). ${clip(stub.description, LONGEST_DESCRIPTION)}`.trim();
  return [
    listTables(`Lists the tables of ${stub.name}.`, async () => calls.list()),
    describeTable(`Gives the columns and keys of a table of ${stub.name}.`, async ({ table }) => calls.describe(table)),
    query(`Runs one SQL statement on ${about}`, async ({ sql }) => calls.query(sql)),
  ].map((tool) => ({ ...tool, name: directName(stub.name, tool.name) }));
}
