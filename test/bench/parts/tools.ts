import { words } from "../../../bench/words.ts";
import { inChat } from "../measure.ts";
import { calling, command } from "../site.ts";

/** Tools take the same path from either platform, so one serves. */
const turnWith = (name, unit, tool, args, text) => ({
  name,
  through: "Slack",
  unit,
  run: calling({ calls: [[tool, args]] }, text),
});

export const search = [
  ...inChat({ name: "/agent search", unit: "files", run: ({ chat }) => command(chat, `search ${words(8)}`, "page") }),
  turnWith("A turn that retrieves", "files", "kb_retrieve", { query: words(8) }, "page"),
  turnWith(
    "A turn that finds an action",
    "resources",
    "connector",
    { subcommand: "search", query: "ticket" },
    "getTicket",
  ),
];

const query = (sql) => ({ subcommand: "query", database: "shop", sql });

export const sql = [
  turnWith("A turn that reads the schema", "tables", "database", { subcommand: "discover", database: "shop" }, "t0"),
  turnWith("A turn that sums", "rows", "database", query("select region, sum(total) from t0 group by 1"), "region9"),
  turnWith("A turn that selects every row", "rows", "database", query("select * from t0"), "region9"),
];

export const mcp = [
  turnWith("A turn that finds a tool", "tools", "mcp", { subcommand: "search", query: "tool7" }, "tool7"),
  turnWith(
    "A turn that calls one",
    "tools",
    "mcp",
    { subcommand: "call", server: "desk", tool: "tool7", parameters: {} },
    "tool7",
  ),
];
