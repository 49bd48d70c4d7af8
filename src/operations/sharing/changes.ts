// What asking, deciding and withdrawing do to resources.
import type { Catalog } from "../../catalog/catalog.ts";
import type { Proposed, Resource } from "../../catalog/resource.ts";
import { newId } from "../../runtime/ids.ts";
import type { Writes } from "../apply/commit.ts";
import { heldBy, papersIn, versionsServed } from "../authoring/save.ts";
import { reticketed } from "../market/reticket.ts";
import type { Part } from "./proposal.ts";

/** The parts of a review that still stand, the root first. */
export async function partsOf(catalog: Catalog, orgId: string, review: string): Promise<Part[]> {
  const parts = (await catalog.find({ orgId, "pending.review": review })).flatMap((resource) =>
    (resource.pending ?? []).filter((each) => each.review === review).map((proposed) => ({ resource, proposed })),
  );
  const isRoot = ({ resource, proposed }: Part) => Number(resource._id === proposed.root);
  return parts.sort((a, b) => isRoot(b) - isRoot(a));
}

export function withPending(resource: Resource, keeps: (each: Proposed) => boolean, added: Proposed[] = []): Resource {
  const pending = [...(resource.pending ?? []).filter(keeps), ...added];
  return { ...resource, pending: pending.length > 0 ? pending : undefined };
}

export const approved = (
  { resource, proposed: { version, market, listed } }: Part,
  sharedWith: string[],
): Resource => ({
  ...resource,
  sharedWith,
  reviewed: version,
  answers: version.answers ?? [],
  market: market ?? resource.market,
  listing: resource.listing ?? (listed ? newId() : undefined),
});

export const unlisted = (resource: Resource): Resource => ({ ...resource, listing: undefined, market: undefined });

export const unshared = (resource: Resource): Resource => ({
  ...unlisted(resource),
  sharedWith: [],
  reviewed: undefined,
  answers: resource.latest.answers ?? [],
});

/** The writes for some changed resources of one org, with all that follows from them: tickets, needs, files and indexes. */
export async function writesFor(
  catalog: Catalog,
  orgId: string,
  changed: Resource[],
  deeds: Writes["deeds"],
): Promise<Writes> {
  const keptFiles: Record<string, string[]> = {};
  const settled: Resource[] = [];
  for (const resource of changed) {
    const { needs, files } = heldBy(await papersIn(catalog, [resource.latest, ...versionsServed(resource)]));
    keptFiles[resource._id] = files;
    settled.push({ ...resource, needs });
  }
  const resources = await reticketed(catalog, orgId, settled);
  return { resources, removedResources: [], deeds, keptFiles, only: Object.keys(keptFiles) };
}
