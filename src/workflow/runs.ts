import { EventEmitter, once } from "node:events";
import type { Stub } from "../catalog/stub.ts";
import type { Runner } from "../durable/runner.ts";
import { idOf } from "../runtime/ids.ts";
import { execute } from "./execute.ts";
import type { Starter, WorkflowServices } from "./frame.ts";
import { GRAPH_KEY, type NodeResult } from "./graph.ts";
import type { WorkflowSpec } from "./kind.ts";
import { checkSize } from "./limits.ts";
import { actorFor } from "./rights.ts";
import { KEYS, type RunInput, type RunOutcome, type RunStatus } from "./run-input.ts";

const KIND = "workflow";
/** A run that ends in this process is noticed at once. Anything else is looked for this often. */
const POLL_MS = 200;

export interface WorkflowRun {
  id: string;
  input: RunInput;
  status: RunStatus;
  outcome?: RunOutcome;
  /** It has an open approval. */
  asking: boolean;
}

export interface Start {
  /** Starting one id twice gives one run. */
  id: string;
  workflow: Stub;
  /** Already checked against the workflow's fields. */
  inputs: Record<string, unknown>;
  trigger: RunInput["trigger"];
  starter?: Starter;
}

export const retryIdOf = (id: string): string => idOf(id, "retry");

export type WorkflowRuns = ReturnType<typeof workflowRuns>;

/** Starts and reads runs. A run is a durable run and its journal, and nothing else is stored of it. It checks no rights. */
export function workflowRuns(services: WorkflowServices, runner: Runner) {
  const { catalog, approvals } = services;
  const ended = new EventEmitter().setMaxListeners(0);
  const submitRun = runner.define<RunInput>(KIND, async (input, context) => {
    await execute(services, runner, input, context);
    ended.emit(context.id);
  });

  function submit(id: string, input: RunInput) {
    const { starter, workflow } = input;
    return submitRun({
      id,
      input,
      actor: starter?.account,
      tenant: starter?.orgId ?? workflow.orgId,
      tags: [workflow.ownerId, ...(starter ? [starter.personId] : [])],
    });
  }

  async function find(which: { ids?: string[]; tags?: string[] }, limit?: number): Promise<WorkflowRun[]> {
    const found = (await runner.find<RunInput>(KIND, which, limit)).map(async ({ id, input, status: state }) => {
      const outcome = (await runner.stored<RunOutcome>(id, [GRAPH_KEY])).get(GRAPH_KEY);
      const asking = !outcome && (await approvals.openIn(id)).length > 0;
      const unfinished = state === "failed" ? "failed" : asking || state === "waiting" ? "waiting" : "running";
      return { id, input, outcome, asking, status: outcome?.status ?? unfinished } as const;
    });
    return Promise.all(found);
  }
  const get = async (id: string): Promise<WorkflowRun | undefined> => (await find({ ids: [id] }))[0];

  return {
    get,
    /** The newest runs with these ids, or whose starter or owner has one of the ids in `tags`. */
    find,

    /** False if the run had been started before. */
    async start({ id, workflow, inputs, trigger, starter }: Start): Promise<boolean> {
      checkSize(inputs);
      const { name, orgId, ownerId, revision } = workflow;
      const spec = await catalog.revisions.read<WorkflowSpec>(revision);
      const actor = starter
        ? actorFor(workflow, spec, { account: starter.account, place: starter.place })
        : { ownerId, orgId, lent: !workflow.draft };
      const kept = { id: workflow.id, name, orgId, ownerId, revision, private: workflow.private };
      return submit(id, { workflow: kept, inputs, actor, trigger, starter, startedAt: Date.now() });
    },

    /** The run once it has ended or waits on a person, or as it is at `deadline`. */
    async settled(id: string, deadline: number): Promise<WorkflowRun | undefined> {
      for (;;) {
        await once(ended, id, { signal: AbortSignal.timeout(POLL_MS) }).catch(() => {});
        const run = await get(id);
        if (!run || run.outcome || run.asking || run.status === "failed" || Date.now() > deadline) return run;
      }
    },

    /** The results of a run's top-level nodes, in the workflow's order. */
    async nodesOf({ id, input }: WorkflowRun): Promise<Map<string, NodeResult | undefined>> {
      const { graph } = await catalog.revisions.read<WorkflowSpec>(input.workflow.revision);
      const keyOf = (node: { id: string }) => `${GRAPH_KEY}/${node.id}`;
      const results = await runner.stored<NodeResult>(id, graph.map(keyOf));
      return new Map(graph.map((node) => [node.id, results.get(keyOf(node))]));
    },

    cancel: ({ id }: WorkflowRun): Promise<void> => runner.signal({ runId: id, key: KEYS.cancel }, true),

    /** Starts a failed run again from where it failed. Each is retried once, and then its retry may be. */
    async retry({ id, input }: WorkflowRun): Promise<{ id: string; fresh: boolean }> {
      const next = retryIdOf(id);
      const retries = [...(input.retries ?? []), id];
      return { id: next, fresh: await submit(next, { ...input, retries, startedAt: Date.now() }) };
    },
  };
}
