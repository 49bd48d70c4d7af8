import type { Stub } from "../../catalog/stub.ts";
import type { Log } from "../../runtime/log.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import type { Toolkit } from "../toolkit.ts";
import { createExecutor, type Execute } from "./execute.ts";
import { type DatabaseSpec, databaseKind } from "./kind.ts";
import { DIRECT_TOOLS, directTools, metaTool } from "./tools.ts";

export interface Databases extends Toolkit<DatabaseSpec> {
  execute: Execute;
  /** Stops what is running, and closes every connection. */
  close(): Promise<void>;
}

/** Those that get tools of their own. A private one does not, since describing it would open it. */
function directStubs(stubs: Stub[], room: number): Stub[] {
  const open = stubs.filter((stub) => !stub.private);
  if (open.length === stubs.length && open.length * DIRECT_TOOLS <= room) return open;
  // The rest need the meta tool, which takes a place too.
  return open.slice(0, Math.max(0, Math.floor((room - 1) / DIRECT_TOOLS)));
}

/** SQL databases as tools. Workflows share `execute`, and with it the connections. */
export function databases({ log, outbound }: { log: Log; outbound: Outbound }): Databases {
  const { execute, close } = createExecutor(log, outbound);
  return {
    kind: databaseKind,
    bound: true,
    execute,
    close,
    async offer(shelf, { toolMode, room }) {
      const direct = toolMode === "direct" ? directStubs(shelf.stubs, room) : [];
      const opened = await Promise.all(direct.map(async (stub) => ({ stub, spec: await shelf.open(stub) })));
      const tools = opened.flatMap((database) => directTools(database, execute));
      const rest = shelf.stubs.filter((stub) => !direct.includes(stub));
      return { tools: rest.length > 0 ? [...tools, metaTool(shelf, shelf.listing(rest), execute)] : tools };
    },
  };
}
