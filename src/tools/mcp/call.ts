import { closest, Problem } from "../../runtime/problem.ts";
import { memo } from "../connector/memo.ts";
import { checkerOf } from "../schema/check.ts";
import { clip } from "../schema/schema.ts";
import { type Call, OutcomeUnknown } from "../tool.ts";
import { failureOf, Unanswered } from "./failure.ts";
import type { Lists } from "./lists.ts";
import type { Pool } from "./pool.ts";
import { deliver, type Result, toolResult } from "./result.ts";
import type { Server } from "./server.ts";
import type { McpTool, ToolList } from "./tool-list.ts";

/** A call that a model or a workflow can make. `run` gives a model's text, and `send` the data behind it. */
export interface McpCall extends Call {
  /** Fails with `OutcomeUnknown` for a write that was sent and not answered. */
  send(signal: AbortSignal): Promise<Result>;
}

/** Checks the parameters against the server's current list. The tool is not called. */
export type PrepareCall = (server: Server, tool: string, parameters: unknown) => Promise<McpCall>;

export function toolNamed(name: string, { tools }: ToolList, { stub }: Server): McpTool {
  const tool = tools.find((candidate) => candidate.name === name);
  if (tool) return tool;
  const names = tools.map((candidate) => candidate.name);
  const near = names.length > 0 ? `The closest are: ${closest(name, names, 5).join(", ")}.` : "It offers none.";
  throw new Problem(`${stub.name} has no tool "${clip(name, 100)}". ${near}`);
}

export function callPreparer(pool: Pool, lists: Lists): PrepareCall {
  const checkFor = memo(({ name, schema }: McpTool) => checkerOf(name, schema));

  return async (server, name, parameters) => {
    const { stub, spec } = server;
    const tool = toolNamed(name, await lists.current(server, name), server);
    const args = checkFor(tool)(parameters);
    const subject = `${stub.name}: ${name}`;

    async function send(signal: AbortSignal): Promise<Result> {
      try {
        return await pool.visit(server, signal, async ({ ask, scrub }) =>
          toolResult(await ask({ method: "tools/call", params: { name, arguments: args } }), scrub),
        );
      } catch (error) {
        if (!(tool.write && error instanceof Unanswered)) throw signal.reason ?? failureOf(subject, error);
        const advice = "The change may have been made: check before trying again.";
        throw new OutcomeUnknown(`${subject} failed. ${error.message} ${advice}`);
      }
    }

    return {
      activity: `Using ${subject}`,
      on: { resources: [stub], detail: name },
      write: tool.write ? { resource: stub, action: name, args, approvers: spec.approvers } : undefined,
      send,
      run: async (context) => deliver(await send(context.signal), context),
    };
  };
}
