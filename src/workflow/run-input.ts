import type { Stub } from "../catalog/stub.ts";
import type { Starter } from "./frame.ts";
import type { Ending } from "./graph.ts";
import type { Actor } from "./rights.ts";
import type { WorkflowOutcome } from "./run-workflow.ts";

/** All that a run starts with. It keeps its revision of the workflow to the end. */
export interface RunInput {
  workflow: Pick<Stub, "id" | "name" | "orgId" | "ownerId" | "revision" | "private">;
  inputs: Record<string, unknown>;
  actor: Actor;
  trigger: "chat" | "console" | "schedule" | "webhook" | "api";
  starter?: Starter;
  startedAt: number;
  /** The failed runs whose finished nodes it takes over, oldest first. */
  retries?: string[];
}

export interface RunOutcome extends Omit<WorkflowOutcome, "status"> {
  status: Ending["status"] | "cancelled";
}

export type RunStatus = RunOutcome["status"] | "running" | "waiting";

/** Journal keys of a run, beside the graph's. */
export const KEYS = { cancel: "cancel", private: "private" } as const;
