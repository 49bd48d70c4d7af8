import type { Catalog } from "../../catalog/catalog.ts";
import type { Resource } from "../../catalog/resource.ts";
import type { Written } from "../../catalog/written.ts";
import type { Deed } from "../../ledger/audit.ts";
import { KNOWLEDGE_BASE } from "../../tools/knowledge/kind.ts";
import type { Writes } from "../apply/commit.ts";
import { deedOf } from "../authoring/save.ts";
import { unlisted, unshared, withPending, writesFor } from "./changes.ts";

export type From = "market" | "everyone";

/** A review that is under way would put it back, so that ends too. */
function withdrawn(by: Deed["by"], resource: Resource, from: From) {
  const changed = withPending(from === "market" ? unlisted(resource) : unshared(resource), () => false);
  return { changed, deed: { ...deedOf(by, "withdraw", resource), result: `from ${from}` } };
}

export function planWithdrawal(catalog: Catalog, by: Deed["by"], resource: Resource, from: From): Promise<Writes> {
  const { changed, deed } = withdrawn(by, resource, from);
  return writesFor(catalog, resource.orgId, [changed], [deed]);
}

/** It uses its owner's secrets, or sends people's words to an address that its owner chose. */
async function leansOnOwner({ revisions }: Catalog, { kind, reviewed }: Resource): Promise<boolean> {
  if (reviewed?.secrets) return true;
  if (kind === KNOWLEDGE_BASE || !reviewed?.written) return false;
  return (await revisions.read<Written>(reviewed.written)).addresses.length > 0;
}

/**
 * What goes with someone who is removed from an org: their listings, and whatever leans on them. The org keeps the rest
 * as it was reviewed.
 */
export async function planDeparture(catalog: Catalog, by: Deed["by"], ownerId: string, orgId: string): Promise<Writes> {
  const taken = [];
  for (const resource of await catalog.find({ ownerId, orgId, source: { $exists: false } })) {
    if (await leansOnOwner(catalog, resource)) taken.push(withdrawn(by, resource, "everyone"));
    else if (resource.market) taken.push(withdrawn(by, resource, "market"));
  }
  return writesFor(
    catalog,
    orgId,
    taken.map(({ changed }) => changed),
    taken.map(({ deed }) => deed),
  );
}
