import type { Catalog } from "../catalog/catalog.ts";
import { nounOf } from "../catalog/kind.ts";
import type { Resource } from "../catalog/resource.ts";
import { audience, personAsViewer } from "../catalog/visibility.ts";
import type { CatalogItem } from "../console/views.ts";
import type { Asker } from "../identity/asker.ts";
import { EVERYONE } from "../identity/principals.ts";
import { isShared, knownTo, whyKept } from "./authoring/rights.ts";

function sharedAs(principal: string, { account }: Asker, org: string): string {
  const [sort, name] = [principal.split(":", 1)[0], principal.slice(principal.indexOf(":") + 1)];
  if (principal === EVERYONE) return `Shared with ${org}`;
  if (sort === "member" || principal === account) return "Shared with you";
  return sort === "role" ? `Shared with ${name}s` : `Shared with ${sort === "group" ? `the group ${name}` : principal}`;
}

/** Why it is seen, in words. What is usable and neither owned nor shared can only have come from the Market. */
function reasonsFor(asker: Asker, { ownerId, orgId, sharedWith }: Resource, usable: boolean): string[] {
  const shared = asker.seats.flatMap(({ org, principals }) =>
    principals
      .filter((each) => sharedWith.includes(audience(org._id, each)))
      .map((each) => sharedAs(each, asker, org.name)),
  );
  const isOwn = ownerId === asker.personId && asker.seats.some(({ org }) => org._id === orgId);
  const reasons = [...(isOwn ? ["Yours"] : []), ...shared];
  return reasons.length > 0 ? [...new Set(reasons)] : [usable ? "Subscribed in the Market" : "You are an admin"];
}

/** All that a person may know of, and why. */
export async function browse(catalog: Catalog, asker: Asker): Promise<CatalogItem[]> {
  const [known, visible] = await Promise.all([knownTo(catalog, asker), catalog.visible(personAsViewer(asker))]);
  const stubs = new Map(visible.map((stub) => [stub.id, stub]));
  const items = known.map((resource): CatalogItem => {
    const { _id: id, kind, ownerId, ownerName: owner, latest, reviewed = latest } = resource;
    const stub = stubs.get(id);
    return {
      ...{ id, kind, owner, noun: nounOf(kind), name: stub?.name ?? resource.name },
      description: (stub ?? (ownerId === asker.personId ? latest : reviewed)).description,
      reasons: reasonsFor(asker, resource, stub !== undefined),
      usable: stub !== undefined,
      managed: resource.source !== undefined,
      draft: isShared(resource) && stub?.draft === true,
      deletable: whyKept(asker, resource) === undefined,
    };
  });
  return items.sort((a, b) => a.name.localeCompare(b.name, "en"));
}
