import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Catalog } from "../../catalog/catalog.ts";
import type { Kind } from "../../catalog/kind.ts";
import type { Runner } from "../../durable/runner.ts";
import type { Directory } from "../../identity/directory.ts";
import type { Audit } from "../../ledger/audit.ts";
import type { Env } from "../../runtime/config.ts";
import { Problem } from "../../runtime/problem.ts";
import { newReport } from "../manifests/manifest.ts";
import { readManifests } from "../manifests/read.ts";
import { declarationsIn, ORG_KIND, type OrgDeclaration } from "./declarations.ts";
import { type Change, planApply, type Writes } from "./plan.ts";

const LANE = "apply";
const POLL_MS = 50;

export interface ApplyOptions {
  dryRun?: boolean;
  prune?: boolean;
  /** Alters each org before it is applied. */
  amend?(org: OrgDeclaration): OrgDeclaration;
}

export type Apply = (paths: string[], options?: ApplyOptions) => Promise<{ changes: Change[]; warnings: string[] }>;

interface Services {
  runner: Runner;
  directory: Directory;
  catalog: Catalog;
  audit: Audit;
  /** Brings what derives from the catalog, such as schedules and indexes, up to date. Safe to repeat. */
  follow(): Promise<unknown>;
  kinds: Kind[];
  env: Env;
}

/**
 * An apply plans all its writes, and stores them as one durable run, so one that is cut off is finished later.
 * The runs are numbered: of two applies that planned from the same state, one gets the next number and the other
 * plans again.
 */
export function applier({ runner, directory, catalog, follow, kinds, env }: Services): Apply {
  const submit = runner.define<Writes>(LANE, async (writes, { doomed }) => {
    if (doomed) return;
    await directory.write(writes);
    await catalog.write(writes);
    await follow();
  });

  /** The latest apply, once it has ended. If its process has died, this one finishes it. */
  async function settled() {
    for (;;) {
      const latest = await runner.latest({ lane: LANE });
      if (!latest || latest.finishedAt) return latest;
      await sleep(POLL_MS);
      await runner.sweep([LANE]);
    }
  }

  return async (paths, { dryRun = false, prune = false, amend = (org: OrgDeclaration) => org } = {}) => {
    for (;;) {
      const report = newReport();
      const manifests = await readManifests(paths, [ORG_KIND, ...kinds.map(({ name }) => name)], env, report);
      const { orgs, resources } = declarationsIn(manifests, kinds, report);
      report.stopIfFaulty();

      const last = dryRun ? undefined : await settled();
      const planning = {
        declared: { orgs: orgs.map(amend), resources },
        roots: paths.map((path) => resolve(path)),
        prune,
        report,
      };
      const { changes, drafts, writes } = await planApply(directory, catalog, planning);
      const outcome = { changes, warnings: report.warnings };
      if (dryRun) return outcome;
      // A knowledge base's files can change while its manifest does not.
      if (Object.values(writes).every((list) => list.length === 0)) return follow().then(() => outcome);

      await catalog.revisions.store(drafts);
      const number = Number(last?._id.split("-")[1] ?? 0) + 1;
      if (!(await submit({ id: `${LANE}-${number}`, lane: LANE, opensLane: true, input: writes }))) continue;
      if ((await settled())?.status === "failed")
        throw new Problem("The database refused the apply. The log says why.");
      return outcome;
    }
  };
}
