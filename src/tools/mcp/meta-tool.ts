import { z } from "zod";
import type { Stub } from "../../catalog/stub.ts";
import { unlessAborted } from "../../runtime/outbound.ts";
import type { Finder } from "../connector/finder.ts";
import { leftOut, needed, optional } from "../meta-tools.ts";
import { type Call, type Tool, toolOf } from "../tool.ts";
import type { Shelf } from "../toolkit.ts";
import { type PrepareCall, toolNamed } from "./call.ts";
import { bestTools, card, cards, contents, type Listed } from "./guide.ts";
import type { Lists } from "./lists.ts";
import type { Pool } from "./pool.ts";
import { listResources, readResource } from "./resources.ts";
import { deliver } from "./result.ts";
import { serverOf } from "./server.ts";
import type { McpSpec } from "./spec.ts";
import { survey } from "./survey.ts";

/** `patienceMs` is how long a search of all servers waits for one that has never listed its tools. */
const SEARCH = { servers: 64, tools: 8, bytes: 6000, patienceMs: 5000 };

const argumentsSchema = z.strictObject({
  subcommand: z.enum(["search", "discover", "call", "resources", "read"]),
  query: optional(z.string(), "string"),
  server: optional(z.string(), "string"),
  tool: optional(z.string(), "string"),
  parameters: optional(z.looseObject({}), "object"),
  uri: optional(z.string(), "string"),
});
type Arguments = z.output<typeof argumentsSchema>;
const mcpTool = toolOf("mcp", argumentsSchema);

const USAGE = `Uses the team's MCP servers.
- search (query, server?): finds tools by what they do.
- discover (server, tool?): lists a server's tools, or gives one tool's parameters in full.
- call (server, tool, parameters): calls a tool.
- resources (server, query?), read (server, uri): lists and reads a server's documents.
Servers:`;

export interface Workshop extends Pick<Finder, "likely"> {
  pool: Pool;
  lists: Lists;
  prepareCall: PrepareCall;
}

function matches(servers: Listed[], query: string): string {
  const entries = bestTools(servers, query, SEARCH.tools).map(({ item }) => item);
  return cards(entries, SEARCH.bytes) || "No tool matches. Try other words, or discover a server.";
}

/** The one tool that reaches every server on the shelf. */
export function metaTool(shelf: Shelf<McpSpec>, { pool, lists, prepareCall, likely }: Workshop): Tool {
  /** A private server stays shut: opening it would take the whole answer out of the channel. */
  async function searchAll(query: string): Promise<string> {
    const patience = AbortSignal.timeout(SEARCH.patienceMs);
    const stubs = likely(shelf.stubs, query, SEARCH.servers);
    const searched = await survey(shelf, stubs, (server) => unlessAborted(lists.expected(server), patience));
    const others = shelf.stubs.filter((stub) => !searched.some(({ server }) => server.stub === stub));
    return matches(searched, query) + leftOut(others, "server");
  }

  async function discover(stub: Stub, { tool, query }: Partial<Arguments>, signal: AbortSignal): Promise<string> {
    const server = await serverOf(stub, shelf);
    const list = await unlessAborted(lists.current(server, tool), signal);
    if (tool) return card({ server: stub.name, tool: toolNamed(tool, list, server) }, "full");
    return query ? matches([{ server, list }], query) : contents({ server, list });
  }

  return mcpTool(`${USAGE}\n${shelf.listing()}`, async (args): Promise<Call> => {
    const need = (key: "query" | "server" | "tool" | "uri") => needed("mcp", args, key);
    if (args.subcommand === "search") {
      const query = need("query");
      const stub = args.server === undefined ? undefined : shelf.find(args.server);
      return {
        activity: "Searching MCP servers",
        on: { resources: stub && [stub], detail: "search" },
        run: ({ signal }) => (stub ? discover(stub, { query }, signal) : searchAll(query)),
      };
    }
    const stub = shelf.find(need("server"));
    // Opened before the call is announced, so that the thread never shows a private server's name.
    const server = await serverOf(stub, shelf);
    const looking = (run: Call["run"]): Call => ({
      activity: `Looking at ${stub.name}`,
      on: { resources: [stub], detail: args.subcommand },
      run,
    });
    switch (args.subcommand) {
      case "discover":
        return looking(({ signal }) => discover(stub, args, signal));
      case "resources":
        return looking(({ signal }) => listResources(pool, server, args.query, signal));
      case "read": {
        const uri = need("uri");
        return looking(async (context) => deliver(await readResource(pool, server, uri, context.signal), context));
      }
      case "call":
        return prepareCall(server, need("tool"), args.parameters);
    }
  });
}
