import type { Catalog } from "../../catalog/catalog.ts";
import type { Resource } from "../../catalog/resource.ts";
import { withTickets } from "../../catalog/tickets.ts";

/** The resources to write when some of an org's change or one goes: those, and all whose tickets change with them. */
export async function reticketed(
  catalog: Catalog,
  orgId: string,
  changed: Resource[],
  removed = "",
): Promise<Resource[]> {
  const others = await catalog.find({
    orgId,
    tickets: { $exists: true },
    _id: { $nin: [removed, ...changed.map(({ _id }) => _id)] },
  });
  const before = new Map(others.map(({ _id, tickets }) => [_id, String(tickets)]));
  return withTickets([...changed, ...others]).filter(({ _id, tickets }) => before.get(_id) !== String(tickets));
}
