import type { Approvals } from "../approval/approvals.ts";
import type { Stub } from "../catalog/stub.ts";
import { type Asker, idsOf } from "../identity/asker.ts";
import type { Audit } from "../ledger/audit.ts";
import { Problem } from "../runtime/problem.ts";
import type { WorkflowRun, WorkflowRuns } from "../workflow/runs.ts";
import type { Clearance } from "../workflow/status-card.ts";
import { isAdmin } from "./seats.ts";

const MOST_LISTED = 10;
/** Some of an owner's runs may belong to an org that is not in play, so more are read than are shown. */
const READ_PER_LISTED = 3;

/** The ids that stand for what a person owns: their own, and those of the orgs that they administer. */
const ownerIdsOf = (asker: Asker) => [...idsOf(asker), ...asker.seats.filter(isAdmin).map(({ org }) => org._id)];

/** What a person is to a run. Its data is for whoever's rights it ran with, and its outputs for its starter too. */
function relationTo(
  { input: { starter, workflow, actor } }: WorkflowRun,
  asker: Asker,
): Clearance & { owns: boolean; controls: boolean } {
  const isIn = (orgId: string) => asker.seats.some(({ org }) => org._id === orgId);
  const started = starter !== undefined && idsOf(asker).includes(starter.personId) && isIn(starter.orgId);
  const owns = ownerIdsOf(asker).includes(workflow.ownerId) && isIn(workflow.orgId);
  const causes = "account" in actor ? started : owns;
  return { owns, controls: started || owns, causes, outputs: causes || started };
}

export type RunOperations = ReturnType<typeof runOperations>;

/** What people can do with runs. A run that is hidden from them and one that does not exist give the same reply. */
export function runOperations(runs: WorkflowRuns, approvals: Approvals, audit: Audit) {
  function record(action: "cancel" | "retry", { id, input: { starter, workflow } }: WorkflowRun, by: Asker) {
    const [orgId, target] = [starter?.orgId ?? workflow.orgId, `Workflow ${workflow.name}: run ${id}`];
    return audit.record({ key: `${id} ${action}`, orgId, category: "decision", by, action, target });
  }

  async function see(id: string, asker: Asker) {
    const run = await runs.get(id);
    const relation = run && relationTo(run, asker);
    if (run && relation && (relation.controls || (await approvals.runsAsking(asker, id)).length > 0))
      return { run, ...relation };
    throw new Problem("There is no such run, or it is not yours.");
  }

  async function control(id: string, asker: Asker) {
    const seen = await see(id, asker);
    if (!seen.controls) throw new Problem("Only a run's starter and its workflow's owner can do that.");
    return seen;
  }

  return {
    see,
    async recent(asker: Asker, most = MOST_LISTED): Promise<WorkflowRun[]> {
      const ids = await approvals.runsAsking(asker);
      const found = await runs.find({ ids, tags: ownerIdsOf(asker) }, most * READ_PER_LISTED);
      return found.filter((run) => ids.includes(run.id) || relationTo(run, asker).controls).slice(0, most);
    },
    async cancel(id: string, asker: Asker): Promise<WorkflowRun> {
      const { run } = await control(id, asker);
      if (run.status !== "running" && run.status !== "waiting") throw new Problem("That run has already ended.");
      await record("cancel", run, asker);
      await runs.cancel(run);
      return run;
    },
    /** A retry may have the owner's rights, so its starter must still have the workflow among the `visible`. */
    async retry(id: string, asker: Asker, visible: Stub[]): Promise<WorkflowRun & { retryId: string }> {
      const { run, owns } = await control(id, asker);
      if (!owns && !visible.some((stub) => stub.id === run.input.workflow.id))
        throw new Problem("That workflow is no longer available to you.");
      if (run.status !== "failed") throw new Problem("Only a run that failed can be retried.");
      await record("retry", run, asker);
      const retry = await runs.retry(run);
      if (!retry.fresh) throw new Problem("That run has already been retried.");
      return { ...run, retryId: retry.id };
    },
  };
}
