import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { onTestFinished } from "vitest";
import { createLog } from "../../src/runtime/log.ts";
import { databases } from "../../src/tools/database/toolkit.ts";
import { operatorsCompiler } from "../support/compiler.ts";

export const { signal } = new AbortController();

/** In the SQL that all three share. `digits` joined with itself makes as many rows as a test needs. */
export const SHOP = `
  CREATE TABLE customers (id integer PRIMARY KEY, name varchar(50) NOT NULL);
  CREATE TABLE orders (id integer PRIMARY KEY, customer integer, FOREIGN KEY (customer) REFERENCES customers (id));
  CREATE TABLE salaries (id integer PRIMARY KEY, pay varchar(50));
  CREATE TABLE notes (id integer PRIMARY KEY, body varchar(50));
  CREATE TABLE digits (d integer);
  CREATE VIEW payroll AS SELECT pay FROM salaries;
  INSERT INTO customers VALUES (1, 'Ada'), (2, '张伟 🙂');
  INSERT INTO orders VALUES (1, 1), (2, 2);
  INSERT INTO salaries VALUES (1, 'PAY-SECRET');
  INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);`;

/** A FROM clause with 10 to the `power` rows. */
export const many = (power) => Array.from({ length: power }, (_, at) => `digits d${at}`).join(", ");

/** A file in WAL mode that another program has open, so that its rows are still in the log. */
export function startSqlite() {
  const folder = mkdtempSync(join(tmpdir(), "deputy-sqlite-"));
  const file = new DatabaseSync(join(folder, "shop.db"), { timeout: 5000 });
  file.exec("PRAGMA journal_mode = WAL");
  return {
    folder,
    url: `sqlite:${folder}/shop.db`,
    admin: async (sql) => (/^SELECT/.test(sql) ? file.prepare(sql).all() : file.exec(sql)),
    stop() {
      file.close();
      rmSync(folder, { recursive: true });
    },
  };
}

/** The toolkit, which closes with the test. */
export function rig(folder = tmpdir()) {
  const kit = databases({ log: createLog("silent") });
  onTestFinished(kit.close);
  const warnings = [];

  /** Compiles a manifest. The spec goes through JSON, as a stored one does. */
  async function database({ name = "shop", private: hidden = false, ...keys }) {
    const compiler = operatorsCompiler({ folder, warnings });
    const spec = JSON.parse(JSON.stringify((await kit.kind.compile(kit.kind.keys.parse(keys), compiler)).spec));
    const stub = {
      id: name,
      name,
      description: `About ${name}`,
      orgId: "acme",
      revision: randomUUID(),
      private: hidden,
    };
    const run = (sql, parameters = [], until = signal) => kit.execute({ stub, spec }, { sql, parameters }, until);
    return { stub, spec, run, rows: async (...given) => (await run(...given)).rows };
  }

  return { kit, database, warnings };
}
