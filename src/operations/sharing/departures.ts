// What becomes of the things that someone has published, once they have left the org.
import { adminsOf, findApprovers } from "../../approval/approvers.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import type { Resource } from "../../catalog/resource.ts";
import type { Written } from "../../catalog/written.ts";
import { askerIn } from "../../identity/asker.ts";
import { membershipIn } from "../../identity/person.ts";
import type { Deed } from "../../ledger/audit.ts";
import { KNOWLEDGE_BASE } from "../../tools/knowledge/kind.ts";
import { committer, type Writes } from "../apply/commit.ts";
import type { Operating } from "../operating.ts";
import { type From, planWithdrawal } from "./withdrawal.ts";

const REST_MS = 5 * 60_000;
const PUBLISHED = { source: { $exists: false }, reviewed: { $type: "object" } } as const;

/** It uses its owner's secrets, or sends people's words to an address that its owner chose. */
async function leansOnOwner({ revisions }: Catalog, { kind, reviewed }: Resource): Promise<boolean> {
  if (reviewed?.secrets) return true;
  if (kind === KNOWLEDGE_BASE || !reviewed?.written) return false;
  return (await revisions.read<Written>(reviewed.written)).addresses.length > 0;
}

/** What would go with its owner: a listing, and whatever leans on them. The org keeps the rest as it was reviewed. */
async function goingAmong(catalog: Catalog, where: Partial<Pick<Resource, "ownerId" | "orgId">>) {
  const going: [Resource, From][] = [];
  for (const resource of await catalog.find({ ...where, ...PUBLISHED })) {
    if (await leansOnOwner(catalog, resource)) going.push([resource, "everyone"]);
    else if (resource.market) going.push([resource, "market"]);
  }
  return going;
}

export async function planDeparture(catalog: Catalog, by: Deed["by"], ownerId: string, orgId: string): Promise<Writes> {
  return planWithdrawal(catalog, by, orgId, await goingAmong(catalog, { ownerId, orgId }));
}

/** Withdrawal cannot be undone, so a platform that is not connected, or that vouches for no admin either, proves nothing. */
async function hasLeft({ directory, identify, messenger }: Operating, { ownerId, orgId }: Resource): Promise<boolean> {
  const [org, accounts] = await Promise.all([directory.orgWith(orgId), directory.accountsOf(ownerId)]);
  const known = accounts[0] && membershipIn(await directory.personOf(accounts[0]), orgId);
  if (!org || (known && !known.accounts.some((account) => messenger.find(account)))) return false;
  for (const account of accounts) if (await askerIn(identify, org, account)) return false;
  return (await findApprovers(directory, identify, adminsOf(orgId))).length > 0;
}

/** The job for those who leave by their platform or the operator's manifest. It may be called every second. */
export function departures(services: Operating): () => Promise<void> {
  const [{ catalog }, commit] = [services, committer(services)];
  let dueAt = 0;

  return async () => {
    if (Date.now() < dueAt) return;
    dueAt = Date.now() + REST_MS;
    const going = await goingAmong(catalog, {});
    const oneEach = new Map(going.map(([resource]) => [`${resource.ownerId} ${resource.orgId}`, resource]));
    for (const resource of oneEach.values()) {
      if (!(await hasLeft(services, resource))) continue;
      await commit(async () => {
        const writes = await planDeparture(catalog, { name: "its owner's leaving" }, resource.ownerId, resource.orgId);
        return { result: undefined, writes: writes.deeds.length > 0 ? writes : undefined };
      });
    }
  };
}
