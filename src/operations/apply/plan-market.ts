import { nounOf } from "../../catalog/kind.ts";
import type { Resource } from "../../catalog/resource.ts";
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

/** Gives a listing to each resource that says `visibility: market`. Nothing comes along that does not say so too. */
export async function listIn(built: Built[], { stored, others, report, ...services }: Surroundings): Promise<void> {
  const wanted = built.filter(({ declared }) => declared.visibility === "market");
  const listings = new Map(stored.map(({ _id, listing }) => [_id, listing]));
  const all = [...built.map(({ resource }) => resource), ...others];
  const unlisted = new Map(all.filter(({ listing }) => !listing).map((resource) => [resource._id, resource]));
  for (const { resource } of wanted) unlisted.delete(resource._id);

  for (const { declared, resource, version, written, drafts } of wanted) {
    const { kind, manifest } = declared;
    const spec = await services.catalog.revisions.read(drafts[0].id, drafts[0]);
    const made = report.attempt(manifest, ["visibility"], () =>
      marketVersionOf(services, { resource, kind, version, written, spec }),
    );
    if (!made) continue;
    drafts.push(made.draft);
    Object.assign(resource, { listing: listings.get(resource._id) ?? newId(), market: made.market });
    for (const { kind, name } of written.needs.flatMap((id) => unlisted.get(id) ?? [])) {
      const message = `subscribers would lack the ${nounOf(kind)} "${name}". Give it \`visibility: market\` too`;
      // What an owner manages may need something that waits for its secrets.
      (resource.source ? report.fault : report.warn)(manifest, ["visibility"], message);
    }
  }
}
