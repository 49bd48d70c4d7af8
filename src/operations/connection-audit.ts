import type { Catalog } from "../catalog/catalog.ts";
import type { Directory } from "../identity/directory.ts";
import type { Audit } from "../ledger/audit.ts";
import { newId } from "../runtime/ids.ts";
import type { Holder } from "../tools/personal/credential.ts";

/** Records what a person did with an account of their own: in the resource's org if they are in it, else in one of theirs. */
export async function recordConnection(
  { directory, catalog, audit }: { directory: Directory; catalog: Catalog; audit: Audit },
  action: "connect" | "disconnect",
  { personId, resourceId, name: target }: Holder & { name: string },
): Promise<void> {
  const [[account = ""], [resource]] = await Promise.all([
    directory.accountsOf(personId),
    catalog.find({ _id: resourceId }),
  ]);
  const held = (await directory.personOf(account))?.memberships.filter(({ removed }) => !removed) ?? [];
  const home = held.find(({ orgId }) => orgId === resource?.orgId) ?? held[0];
  if (!home) return;
  const by = { name: home.name, personId };
  await audit.record({ key: newId(), orgId: home.orgId, category: "change", by, action, target });
}
