// How often the connector's finder ranks the right tool near the top.
// The folder holds tools.jsonl, of { name, description, parameters }, and queries.jsonl, of { query, tools }.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { createFinder, type Opened } from "../src/tools/connector/finder.ts";
import type { Action } from "../src/tools/connector/spec.ts";
import { schemaReader } from "../src/tools/schema/read.ts";
import { median } from "./median.ts";

const tool = z.object({ name: z.string(), description: z.string(), parameters: z.unknown() });
const question = z.object({ query: z.string(), tools: z.array(z.string()).min(1) });

async function linesOf<T>(path: string, schema: z.ZodType<T>): Promise<T[]> {
  const lines = (await readFile(path, "utf8")).split("\n").filter((line) => line.trim());
  return lines.map((line) => schema.parse(JSON.parse(line)));
}

/** One connector, with an action for each tool whose body is the tool's parameters. */
function connectorOf(tools: z.infer<typeof tool>[]): Opened {
  const schemas = schemaReader({}, () => {});
  const actions = tools.map(({ name, description, parameters }): Action => {
    const body = { mediaType: "application/json", schema: schemas.read(parameters) };
    return { name, description, method: "POST", path: "/", write: false, parameters: [], body };
  });
  const ids = { id: "", orgId: "", ownerId: "", revision: "" };
  return {
    stub: { ...ids, kind: "Connector", name: "", description: "", draft: false, private: false },
    spec: {
      baseUrl: "",
      declared: [],
      headers: {},
      timeout: 0,
      approvers: [],
      actions,
      definitions: schemas.definitions(),
    },
  };
}

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("Usage: npm run bench -- tool-search <folder>");
const connectors = [connectorOf(await linesOf(join(folder, "tools.jsonl"), tool))];
const finder = createFinder();

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const gainAt = (rank: number) => 1 / Math.log2(rank + 2);

const results = (await linesOf(join(folder, "queries.jsonl"), question)).map(({ query, tools }) => {
  const start = performance.now();
  const hits = finder.actions(connectors, query, 10);
  const ms = performance.now() - start;
  const ranks = hits.flatMap(({ item }, rank) => (tools.includes(item.action.name) ? rank : []));
  return {
    // Split by tool, so that what is tried on one half can be checked on tools that it has not met.
    half: createHash("sha256").update(`${tools[0]}`).digest().readUint8() % 2,
    recall: ranks.filter((rank) => rank < 5).length / tools.length,
    ndcg: sum(ranks.map(gainAt)) / sum(tools.slice(0, 10).map((_, rank) => gainAt(rank))),
    ms,
  };
});

function summaryOf(rows: typeof results) {
  const mean = (key: "recall" | "ndcg") => Number((sum(rows.map((row) => row[key])) / rows.length).toFixed(3));
  return {
    queries: rows.length,
    "recall@5": mean("recall"),
    "nDCG@10": mean("ndcg"),
    "median ms": Number(median(rows.map(({ ms }) => ms)).toFixed(2)),
  };
}

console.table({
  all: summaryOf(results),
  "first half": summaryOf(results.filter(({ half }) => half === 0)),
  "second half": summaryOf(results.filter(({ half }) => half === 1)),
});
