import type { Stub } from "../../catalog/stub.ts";
import type { Log } from "../../runtime/log.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import type { Storage } from "../../runtime/storage.ts";
import { createFinder } from "../connector/finder.ts";
import type { Offer, Toolkit } from "../toolkit.ts";
import { callPreparer, type PrepareCall } from "./call.ts";
import { directTools, fitting } from "./direct.ts";
import { bestTools, cards, type Listed } from "./guide.ts";
import { mcpKind } from "./kind.ts";
import { openListStore } from "./list-store.ts";
import { createLists } from "./lists.ts";
import { metaTool } from "./meta-tool.ts";
import { createPool, POOL_LIMITS, type PoolLimits } from "./pool.ts";
import type { McpSpec } from "./spec.ts";
import { survey } from "./survey.ts";
import type { McpTool } from "./tool-list.ts";

/** The most servers that a turn looks into before the model has asked for anything. */
const MOST_OPENED = 24;
/** A tool rides along only if it scores at least `share` of the best one's score. */
const HINT = { tools: 4, bytes: 1900, share: 0.5 };
const HINT_HEADING = "These MCP tools may suit the request. The `mcp` tool can call them without a search.";

export interface McpServers extends Toolkit<McpSpec> {
  prepareCall: PrepareCall;
  /** Learns a server's tools ahead of the first turn that could use them. It never fails, and need not be awaited. */
  warm(stub: Stub, spec: McpSpec): Promise<void>;
  /** How many tools a server with shared credentials lists. A `Problem` says why it does not. */
  countTools(stub: Stub, spec: McpSpec): Promise<number>;
  /** What a server with shared credentials last listed. It never waits for the server. */
  knownTools(stub: Stub, spec: McpSpec): Promise<McpTool[]>;
  /** Ends every session, and with it each program that was started. */
  close(): Promise<void>;
}

export interface McpParts {
  outbound: Outbound;
  storage: Storage;
  log: Log;
  limits?: PoolLimits;
}

function hintFor(servers: Listed[], question: string): string | undefined {
  const hits = bestTools(servers, question, HINT.tools);
  const least = (hits[0]?.score ?? 0) * HINT.share;
  const entries = hits.filter(({ score }) => score >= least).map(({ item }) => item);
  return entries.length > 0 ? `${HINT_HEADING}\n\n${cards(entries, HINT.bytes)}` : undefined;
}

/** MCP servers as tools. Workflows share `prepareCall`, and with it each server's session. */
export async function mcpServers({ outbound, storage, log, limits = POOL_LIMITS }: McpParts): Promise<McpServers> {
  const pool = createPool({ outbound, log, limits, onToolsChanged: (server) => lists.changed(server) });
  const lists = createLists(pool, await openListStore(storage), log);
  const prepareCall = callPreparer(pool, lists);
  const { likely } = createFinder();
  const workshop = { pool, lists, prepareCall, likely };

  return {
    kind: mcpKind,
    bound: false,
    prepareCall,
    async offer(shelf, { toolMode, room, question }): Promise<Offer> {
      const isDirect = toolMode === "direct";
      const known = await survey(shelf, likely(shelf.stubs, isDirect ? "" : question, MOST_OPENED), lists.known);
      const direct = isDirect ? fitting(known, room - 1) : [];
      const rest = known.filter((listed) => !direct.includes(listed));
      const tools = direct.flatMap((listed) => directTools(listed, workshop));
      // A person connects their account through the meta tool, and that call must still be there after its approval.
      const covered = direct.filter(({ server }) => !server.key).length === shelf.stubs.length;
      return covered ? { tools } : { tools: [...tools, metaTool(shelf, workshop)], hint: hintFor(rest, question) };
    },
    async warm(stub, spec) {
      if (!spec.personal) await lists.expected({ id: stub.revision, stub, spec });
    },
    knownTools: async (stub, spec) =>
      spec.personal ? [] : ((await lists.known({ id: stub.revision, stub, spec }))?.tools ?? []),
    countTools: async (stub, spec) => (await lists.current({ id: stub.revision, stub, spec })).tools.length,
    close() {
      lists.close();
      return pool.close();
    },
  };
}
