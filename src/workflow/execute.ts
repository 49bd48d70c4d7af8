import type { RunContext, Runner } from "../durable/runner.ts";
import { childOf } from "../runtime/deadline.ts";
import { type Frame, hidesData, type RunState, type WorkflowServices } from "./frame.ts";
import { GRAPH_KEY } from "./graph.ts";
import type { WorkflowSpec } from "./kind.ts";
import { reportOpenWrites, withdrawUnder } from "./loose-ends.ts";
import { KEYS, type RunInput, type RunOutcome } from "./run-input.ts";
import { runWorkflow } from "./run-workflow.ts";
import { openVoice } from "./voice.ts";

const CANCELLED = new Error("the run was cancelled");
const GAVE_UP: RunOutcome = {
  status: "failed",
  message: "Deputy kept failing on this run. The operator's log has the cause.",
};

/** One execution of a run, from its start or from wherever its journal ends. */
export async function execute(
  services: WorkflowServices,
  runner: Runner,
  input: RunInput,
  context: RunContext,
): Promise<void> {
  const { id, journal, doomed, interrupt, log } = context;
  const { workflow, inputs, actor, starter, trigger, startedAt, retries = [] } = input;
  const { signal, abort } = childOf(context.signal);
  journal.watch(KEYS.cancel, () => abort(CANCELLED));

  const spec = await services.catalog.revisions.read<WorkflowSpec>(workflow.revision);
  const earlier = await Promise.all(retries.toReversed().map(runner.entriesOf));
  const { end, ...voice } = await openVoice(services, input, spec.channel, context);
  if (earlier.some((entries) => entries.has(KEYS.private))) await voice.conceal();

  const withdraw: RunState["withdraw"] = (part) => withdrawUnder(part, services.approvals, context);
  const run = { ...voice, services, starter, earlier, interrupt, log, withdraw, spent: { steps: 0, characters: 0 } };
  const frame: Frame = { run, workflow, actor, depth: 0 };
  const about = { id, trigger, starter: starter?.name ?? null, startedAt: new Date(startedAt).toISOString() };
  const outcome = await journal.scope(GRAPH_KEY, async (journal): Promise<RunOutcome> => {
    if (doomed) return GAVE_UP;
    return runWorkflow(spec, { inputs, run: about }, frame, { journal, signal }).catch((error) =>
      signal.reason === CANCELLED ? { status: "cancelled" } : Promise.reject(error),
    );
  });
  await journal.flush();
  // A cancelled or abandoned run reaches none of the branches that were parked in an earlier execution.
  if (journal.resumed) await services.approvals.withdrawAll(id, context.signal);
  await reportOpenWrites(frame, context);
  if (outcome.status === "failed") log.warn({ workflow: workflow.name, node: outcome.node }, "a run failed");
  await end(outcome, { causes: !hidesData(frame) });
}
