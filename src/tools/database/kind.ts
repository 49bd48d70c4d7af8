import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import type { Compiler, Kind } from "../../catalog/kind.ts";
import { duration } from "../../runtime/duration.ts";
import { Problem } from "../../runtime/problem.ts";
import { checkGuardedUrl } from "./guarded.ts";

export type Dialect = "PostgreSQL" | "MySQL" | "SQLite";

export interface DatabaseSpec {
  dialect: Dialect;
  /** A server's URL with its password, or a file's absolute path. */
  address: string;
  /** The operator did not write it, so it connects only where the address guard allows. */
  guarded?: boolean;
  writable: boolean;
  /** When given, the only tables and views that a statement may touch. */
  tables?: string[];
  maxRows: number;
  timeout: number;
  approvers: string[];
}

export const MOST_ROWS = 100_000;
const LONGEST_TIMEOUT = 600_000;
const SERVERS: Record<string, Dialect> = { "postgres:": "PostgreSQL", "postgresql:": "PostgreSQL", "mysql:": "MySQL" };

const word = z.string().trim().min(1);
const keys = z.strictObject({
  url: word,
  writable: z.boolean().default(false),
  tables: z.array(word).min(1, "list at least one table, or leave the key out").optional(),
  maxRows: z.int().min(1).max(MOST_ROWS).default(10_000),
  timeout: duration.pipe(z.number().max(LONGEST_TIMEOUT, "at most 10m")).prefault("30s"),
  approvers: z.array(word).default([]),
});

/** The URL may hold a password, so no message quotes it. */
function locate(url: string, compiler: Compiler): Pick<DatabaseSpec, "dialect" | "address" | "guarded"> {
  const { operator, folder, warn } = compiler;
  const fault = (message: string) => new Problem(message, { path: ["url"] });
  const [, file] = /^sqlite:(?:\/\/)?(.+)$/i.exec(url) ?? [];
  if (file && !operator) throw fault("only the operator can name a file. Give a postgres:// or mysql:// URL");
  if (file === ":memory:") throw fault("a database in memory would be empty at every call: name a file");
  if (file) {
    const address = resolve(folder, file);
    if (!existsSync(address)) warn(`there is no file ${address}, so queries will fail until there is`, ["url"]);
    return { dialect: "SQLite", address };
  }
  const dialect = SERVERS[/^\w+:(?=\/\/)/.exec(url)?.[0] ?? ""];
  if (!dialect) throw fault("expected postgres://…, mysql://… or sqlite:./file.db");
  // Unescaped, these would make part of a password pass for the host or the path, which errors do quote.
  if (!URL.canParse(url) || /#|%(?![\da-f]{2})|\/\/[^/?]*[/?][^=]*@/i.test(url))
    throw fault("is not a valid URL. In a password, write # / ? and % as %23 %2F %3F and %25");
  if (!operator) checkGuardedUrl(url);
  compiler.reaches(url, ["url"]);
  return { dialect, address: url, guarded: !operator || undefined };
}

export const databaseKind: Kind<DatabaseSpec, typeof keys> = {
  name: "Database",
  keys,
  async compile({ url, approvers, ...rest }, compiler) {
    const principals = approvers.map((each, at) => compiler.principal(each, ["approvers", at]));
    return { spec: { ...locate(url, compiler), ...rest, approvers: principals } };
  },
};
