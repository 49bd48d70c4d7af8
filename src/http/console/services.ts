import { Hono } from "hono";
import type { Chat } from "../../chat/services.ts";
import type { Asker } from "../../identity/asker.ts";
import type { Builtins } from "../../tools/builtin/categories.ts";
import type { McpServers } from "../../tools/mcp/toolkit.ts";
import type { NodeType } from "../../workflow/node.ts";

type SharedWithChat = Pick<
  Chat,
  "sessions" | "authoring" | "runs" | "runOperations" | "approvals" | "oversight" | "catalog" | "directory"
>;

export interface ConsoleServices extends SharedWithChat, Pick<Chat, "rates" | "stored"> {
  types: Map<string, NodeType>;
  builtins: Builtins;
  mcp: McpServers;
  /** The folder of the built script and styles. */
  assets: string;
}

/** A request by a member, with their seat in the org that its path names. */
export type InOrg = { Variables: { asker: Asker } };

/** The console's code is loaded when someone first opens it. */
export function consoleRoutes(services: ConsoleServices): Hono {
  let loading: Promise<Hono> | undefined;
  return new Hono().all("/console/*", async (c) => {
    loading ??= import("./app.ts").then(({ consoleApp }) => consoleApp(services));
    return (await loading).fetch(c.req.raw);
  });
}
