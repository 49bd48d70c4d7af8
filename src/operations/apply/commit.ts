import { setTimeout as sleep } from "node:timers/promises";
import type { Catalog, CatalogChanges } from "../../catalog/catalog.ts";
import type { Draft } from "../../catalog/revisions.ts";
import type { UploadDraft } from "../../catalog/uploads.ts";
import type { Runner } from "../../durable/runner.ts";
import type { Directory, DirectoryChanges } from "../../identity/directory.ts";
import type { Audit, Deed } from "../../ledger/audit.ts";
import { Problem } from "../../runtime/problem.ts";

const LANE = "apply";
const POLL_MS = 20;

export interface Writes extends CatalogChanges, Partial<DirectoryChanges> {
  deeds: Omit<Deed, "key">[];
  /** Whose revisions go, as `Draft.resourceId` names them. */
  erased?: string[];
  /** By resource, the uploads that stay. Its others go. */
  keptFiles?: Record<string, string[]>;
  /** The resources whose indexes may be out of date. Left out, all. */
  only?: string[];
}

export interface Planned<Result> {
  result: Result;
  /** Left out, there is nothing to do. */
  writes?: Writes;
  drafts?: Draft[];
  files?: UploadDraft[];
}

export type Commit = <Result>(plan: () => Promise<Planned<Result>>) => Promise<Result>;

export interface CommitServices {
  runner: Runner;
  directory: Directory;
  catalog: Catalog;
  audit: Audit;
  /** Brings what derives from the catalog, such as schedules and indexes, up to date. Safe to repeat. */
  follow(only?: string[]): Promise<unknown>;
}

/**
 * The one way to change the catalog. A change plans all its writes, and stores them as one durable run, so one that is
 * cut off is finished later. The runs are numbered: of two changes that planned from the same state, one gets the next
 * number and the other plans again. So whatever a plan has checked still holds when it is carried out.
 */
export function committer({ runner, directory, catalog, audit, follow }: CommitServices): Commit {
  const submit = runner.define<Writes & { at: string }>(LANE, async (writes, { id, doomed }) => {
    if (doomed) return;
    const { orgs = [], people = [], removedOrgs = [], removedPeople = [], erased = [], keptFiles = {} } = writes;
    if (writes.orgs) await directory.write({ ...writes, orgs, people, removedOrgs, removedPeople });
    await catalog.write(writes);
    await Promise.all(writes.deeds.map((deed, at) => audit.record({ ...deed, key: `${id}/${writes.at}/${at}` })));
    await follow(writes.only);
    for (const each of erased) await catalog.revisions.remove(each);
    for (const [each, kept] of Object.entries(keptFiles)) await catalog.uploads.prune(each, kept);
  });

  /** The latest change, once it has ended. If its process has died, this one finishes it. */
  async function settled() {
    for (;;) {
      const latest = await runner.latest({ lane: LANE });
      if (!latest || latest.finishedAt) return latest;
      await sleep(POLL_MS);
      await runner.sweep([LANE]);
    }
  }

  return async (plan) => {
    for (;;) {
      const last = await settled();
      const { result, writes, drafts = [], files = [] } = await plan();
      if (!writes) return result;
      await Promise.all([catalog.revisions.store(drafts), catalog.uploads.store(files)]);
      const number = Number(last?._id.split("-")[1] ?? 0) + 1;
      // The numbers start again once old runs have expired, and the audit's keys must not.
      const input = { ...writes, at: new Date().toISOString() };
      if (!(await submit({ id: `${LANE}-${number}`, lane: LANE, opensLane: true, input }))) continue;
      if ((await settled())?.status === "failed")
        throw new Problem("The database refused the change. The log says why.");
      return result;
    }
  };
}
