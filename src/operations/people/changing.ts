import type { RunContext } from "../../durable/runner.ts";
import type { Deed } from "../../ledger/audit.ts";
import { type CommitServices, committer, type Writes } from "../apply/commit.ts";
import type { Operating } from "../operating.ts";

/** Makes and records what `plan` works out from the stored state. It may be called again, so it must write nothing. */
export type Change = (plan: () => Promise<Partial<Writes> | undefined>) => Promise<void>;

/** What changes to people and channels work with. */
export interface Changing extends Operating {
  change: Change;
}

/** The durable run that a change is part of. Resuming it makes the change once. */
export type Within = Pick<RunContext, "id" | "journal" | "signal">;

/** These take turns with applies, so that none undoes a removal which it did not see. */
export function changer(services: CommitServices): Change {
  const commit = committer(services);
  return (plan) =>
    commit(async () => {
      const changes = await plan();
      const writes = changes && { orgs: [], resources: [], removedResources: [], deeds: [], only: [], ...changes };
      return { result: undefined, writes };
    });
}

export const deedBy = (
  { name, personId }: Deed["by"],
  deed: Pick<Deed, "orgId" | "action" | "target" | "result">,
): Omit<Deed, "key"> => ({ ...deed, category: "change", by: { name, personId } });
