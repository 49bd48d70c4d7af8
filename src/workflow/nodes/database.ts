import { z } from "zod";
import { audience } from "../../catalog/visibility.ts";
import { Problem } from "../../runtime/problem.ts";
import type { DatabaseSpec } from "../../tools/database/kind.ts";
import { recordsIn } from "../../tools/database/result.ts";
import type { Databases } from "../../tools/database/toolkit.ts";
import { reachOf, stubIn } from "../frame.ts";
import { defineNode } from "../node.ts";
import { value } from "../template/schema.ts";

/** `{{ inputs.id }}`, but not PostgreSQL's `'{{1,2},{3,4}}'`. */
const TEMPLATE = /\{\{-?\s*[a-z_]\w*\s*(?:[.[|]|-?\}\})/i;
const NO_TEMPLATES = "is not a template. Put the value in `parameters`, and write $1 (PostgreSQL) or ? in its place";

export const databaseNode = ({ execute }: Pick<Databases, "execute">) =>
  defineNode({
    type: "DATABASE",
    summary: "Runs one SQL statement, and gives the whole result.",
    keys: z.strictObject({
      database: z.string(),
      sql: z
        .string()
        .trim()
        .min(1)
        .refine((sql) => !TEMPLATE.test(sql), NO_TEMPLATES),
      parameters: z.array(value).default([]),
    }),
    compile: ({ database: name, ...statement }, { reference }) => ({
      database: { name, id: reference("Database", name, ["database"]) },
      ...statement,
    }),
    target: ({ database }) => `${database.name}: query`,

    async run({ config, render, frame, signal, write }) {
      const reach = await reachOf(frame, config.database.id);
      const stub = stubIn(reach, config.database);
      const spec = await reach.open<DatabaseSpec>(stub);
      const statement = { sql: config.sql, parameters: config.parameters.map((each) => render.value(each)) };

      async function send(signal: AbortSignal) {
        const result = await execute({ stub, spec }, statement, signal);
        if (result.cut) throw new Problem(`${stub.name}: The result passes the limit of ${result.cut}.`);
        return { rows: recordsIn(result), count: result.changed ?? result.rows.length };
      }

      if (!spec.writable) return send(signal);
      const approvers = spec.approvers.map((each) => audience(stub.orgId, each));
      return write({ action: `${stub.name}: query`, args: statement }, send, approvers);
    },
  });
