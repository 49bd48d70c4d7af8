import { resolve } from "node:path";
import type { Kind } from "../../catalog/kind.ts";
import type { Env } from "../../runtime/config.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import { faultText, newReport } from "../manifests/manifest.ts";
import { withStandIns } from "../manifests/placeholders.ts";
import { readManifests } from "../manifests/read.ts";
import { type CommitServices, committer } from "./commit.ts";
import { declarationsIn, ORG_KIND, type OrgDeclaration } from "./declarations.ts";
import { type Change, planApply } from "./plan.ts";

export interface ApplyOptions {
  dryRun?: boolean;
  prune?: boolean;
  /** Alters each org before it is applied. */
  amend?(org: OrgDeclaration): OrgDeclaration;
}

export type Apply = (paths: string[], options?: ApplyOptions) => Promise<{ changes: Change[]; warnings: string[] }>;

export function applier(services: CommitServices & { kinds: Kind[]; env: Env; outbound: Outbound }): Apply {
  const { directory, catalog, follow, kinds, env, outbound } = services;
  const commit = committer(services);

  return async (paths, { dryRun = false, prune = false, amend = (org: OrgDeclaration) => org } = {}) => {
    async function plan() {
      const report = newReport();
      const read = await readManifests(paths, [ORG_KIND, ...kinds.map(({ name }) => name)], env, report);
      const manifests = read.map((manifest) => withStandIns(manifest, report));
      const { orgs, resources } = declarationsIn(manifests, kinds, report);
      report.stopIfFaulty();
      const declared = { orgs: orgs.map(amend), resources };
      const roots = paths.map((path) => resolve(path));
      const planned = await planApply(directory, catalog, { declared, roots, prune, report, outbound });
      // A knowledge base's files can change while its manifest does not.
      if (!planned.writes && !dryRun) await follow();
      return { ...planned, result: { changes: planned.result, warnings: report.warnings.map(faultText) } };
    }
    return dryRun ? (await plan()).result : commit(plan);
  };
}
