import type { Catalog } from "../../catalog/catalog.ts";
import { nounOf } from "../../catalog/kind.ts";
import type { Resource } from "../../catalog/resource.ts";
import { personAsViewer, visibleTo } from "../../catalog/visibility.ts";
import type { Asker } from "../../identity/asker.ts";
import { plain } from "../../messaging/markdown/escape.ts";
import { Problem } from "../../runtime/problem.ts";
import { isAdmin } from "../seats.ts";

type Where = Partial<Pick<Resource, "_id">>;

/** Others can use it: themselves, or through a workflow that has its owner's rights. */
export const isShared = ({ sharedWith, reviewed, source }: Resource): boolean =>
  sharedWith.length > 0 || (!source && reviewed !== undefined);
export const labelOf = ({ kind, ownerName, name }: Pick<Resource, "kind" | "ownerName" | "name">): string =>
  `${kind} ${ownerName}/${name}`;
/** As Markdown. */
export const titleOf = ({ kind, name }: Pick<Resource, "kind" | "name">): string =>
  `the ${nounOf(kind)} **${plain(name)}**`;

/** In another org's channel, a publisher is a subscriber like any other. */
export const owns = ({ personId, seats }: Asker, { ownerId, orgId }: Resource): boolean =>
  ownerId === personId && seats.some(({ org }) => org._id === orgId);

export const administers = ({ seats }: Asker, { orgId }: Resource) =>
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
      { orgId: administered, source: { $exists: false }, reviewed: { $type: "object" } },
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
export function whyReadOnly(asker: Asker, resource: Resource): string | undefined {
  const { kind, source, ownerName } = resource;
  if (source) return `The operator's manifests manage this ${nounOf(kind)}, so only the operator can change it.`;
  return owns(asker, resource) ? undefined : `Only its owner, ${ownerName}, can change this ${nounOf(kind)}.`;
}

/** Why a person cannot delete a resource, if they cannot. */
export const whyKept = (asker: Asker, resource: Resource): string | undefined =>
  !resource.source && isShared(resource) && administers(asker, resource) ? undefined : whyReadOnly(asker, resource);

/** To use an agent is not to read its instructions. */
export const mayRead = (asker: Asker, resource: Resource): boolean =>
  owns(asker, resource) || administers(asker, resource);

export function refuse(reason: string | undefined): void {
  if (reason) throw new Problem(reason);
}
