import { z } from "zod";
import type { Journal } from "../durable/journal.ts";
import { toolOf } from "../tools/tool.ts";
import type { Offer, Shelf } from "../tools/toolkit.ts";
import type { AgentSpec } from "./kind.ts";

/** Runs an agent on a task, and returns its final answer alone. */
export type Delegate = (
  agent: AgentSpec & { name: string },
  task: string,
  context: { journal: Journal; signal: AbortSignal },
) => Promise<string>;

const callAgent = toolOf(
  "call_agent",
  z.object({
    agent_id: z.string().describe("The agent's name"),
    task: z.string().min(1).describe("All that it needs to know, since it cannot see this conversation"),
  }),
);

export function offerDelegates(agents: Shelf<AgentSpec>, delegate: Delegate): Offer {
  const description = `Hands a task to a specialist, and returns its answer. Several calls in one step run at once.\n${agents.listing()}`;
  const tool = callAgent(description, async ({ agent_id, task }) => {
    const stub = agents.find(agent_id);
    const agent = { ...(await agents.open(stub)), name: stub.name };
    return {
      activity: `Asking ${stub.name}`,
      on: { resources: [stub] },
      run: (context) => delegate(agent, task, context),
    };
  });
  return { tools: [tool] };
}
