import type { Catalog } from "../../catalog/catalog.ts";
import { nounOf } from "../../catalog/kind.ts";
import type { Resource } from "../../catalog/resource.ts";
import { personAsViewer, visibleTo } from "../../catalog/visibility.ts";
import type { Asker } from "../../identity/asker.ts";
import { Problem } from "../../runtime/problem.ts";
import { isAdmin } from "../seats.ts";

type Where = Partial<Pick<Resource, "_id">>;

export const isShared = ({ sharedWith, listed }: Resource): boolean => listed || sharedWith.length > 0;
export const labelOf = ({ kind, ownerName, name }: Resource): string => `${kind} ${ownerName}/${name}`;

const administers = ({ seats }: Asker, { orgId }: Resource) =>
  seats.some((seat) => seat.org._id === orgId && isAdmin(seat));

/** What a person may know of: all that they can use, their own that is inactive, and for an admin all that is shared. */
export function knownTo(catalog: Catalog, asker: Asker, where: Where = {}): Promise<Resource[]> {
  const viewer = personAsViewer(asker);
  const administered = { $in: asker.seats.filter(isAdmin).map(({ org }) => org._id) };
  return catalog.find({
    ...where,
    $or: [
      visibleTo(viewer),
      { ownerId: asker.personId, orgId: { $in: viewer.orgIds } },
      { orgId: administered, source: { $exists: false }, $or: [{ listed: true }, { sharedWith: { $ne: [] } }] },
    ],
  });
}

/** A hidden resource and a missing one give the same reply. */
export async function knownAs(catalog: Catalog, asker: Asker, id: string): Promise<Resource> {
  const [resource] = await knownTo(catalog, asker, { _id: id });
  if (!resource) throw new Problem("That no longer exists here.");
  return resource;
}

/** Why a person cannot edit a resource, if they cannot. */
export function whyReadOnly(asker: Asker, { kind, source, ownerId, ownerName }: Resource): string | undefined {
  if (source) return `The operator's manifests manage this ${nounOf(kind)}, so only the operator can change it.`;
  return ownerId === asker.personId ? undefined : `Only its owner, ${ownerName}, can change this ${nounOf(kind)}.`;
}

/** Why a person cannot delete a resource, if they cannot. */
export const whyKept = (asker: Asker, resource: Resource): string | undefined =>
  !resource.source && isShared(resource) && administers(asker, resource) ? undefined : whyReadOnly(asker, resource);

/** To use an agent is not to read its instructions. */
export const mayRead = (asker: Asker, resource: Resource): boolean =>
  resource.ownerId === asker.personId || administers(asker, resource);

export function refuse(reason: string | undefined): void {
  if (reason) throw new Problem(reason);
}
