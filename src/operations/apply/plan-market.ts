import { nounOf } from "../../catalog/kind.ts";
import type { Resource } from "../../catalog/resource.ts";
import { audience } from "../../catalog/visibility.ts";
import { EVERYONE } from "../../identity/principals.ts";
import { newId } from "../../runtime/ids.ts";
import type { Report } from "../manifests/manifest.ts";
import { type Exporting, marketVersionOf } from "../market/version.ts";
import type { Built } from "./plan-resources.ts";

interface Surroundings extends Exporting {
  stored: Resource[];
  /** The stored resources that stay as they are. */
  others: Resource[];
  report: Report;
}

/**
 * Gives a listing to each resource that says `visibility: market`. The operator's need all that they name to say so too.
 * One that its owner manages takes their own along, as its review did, if the whole org has those.
 */
export async function listIn(built: Built[], { stored, others, report, ...services }: Surroundings): Promise<void> {
  const isListed = ({ declared }: Built) => declared.visibility === "market";
  const listings = new Map(stored.map(({ _id, listing }) => [_id, listing]));
  const builtById = new Map(built.map((each) => [each.resource._id, each]));
  const unlisted = new Map(
    [
      ...built.filter((each) => !isListed(each)).map(({ resource }) => resource),
      ...others.filter(({ listing }) => !listing),
    ].map((resource) => [resource._id, resource]),
  );
  const comesAlong = (user: Resource, { source, ownerId, orgId, sharedWith }: Resource) =>
    !user.source && !source && ownerId === user.ownerId && sharedWith.includes(audience(orgId, EVERYONE));

  // A set's loop also visits what is added meanwhile.
  const going = new Set(built.filter(isListed));
  for (const each of going) {
    const { declared, resource, version, written, drafts } = each;
    const { kind, manifest } = declared;
    const spec = await services.catalog.revisions.read(drafts[0].id, drafts[0]);
    const made = report.attempt(manifest, ["visibility"], () =>
      marketVersionOf(services, { resource, kind, version, written, spec }),
    );
    if (!made) continue;
    drafts.push(made.draft);
    resource.market = made.market;
    if (isListed(each)) resource.listing = listings.get(resource._id) ?? newId();
    for (const needed of written.needs.flatMap((id) => unlisted.get(id) ?? [])) {
      const restored = builtById.get(needed._id);
      const lack = `subscribers would lack the ${nounOf(needed.kind)} "${needed.name}"`;
      if (restored && comesAlong(resource, needed)) going.add(restored);
      else if (resource.source) report.fault(manifest, ["visibility"], `${lack}. Give it \`visibility: market\` too`);
      else if (!needed.market) report.warn(manifest, ["visibility"], `${lack}, until its owner publishes again`);
    }
  }
}
