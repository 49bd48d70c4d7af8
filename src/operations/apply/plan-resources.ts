import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Catalog } from "../../catalog/catalog.ts";
import type { Resource } from "../../catalog/resource.ts";
import { audience } from "../../catalog/visibility.ts";
import type { Written } from "../../catalog/written.ts";
import type { Org } from "../../identity/org.ts";
import { EVERYONE } from "../../identity/principals.ts";
import { nameKey, newId } from "../../runtime/ids.ts";
import { exportedFile, hostFile } from "../manifests/files.ts";
import { type Manifest, newReport, type Report } from "../manifests/manifest.ts";
import { hasPlaceholders } from "../manifests/placeholders.ts";
import { withoutSharing } from "../manifests/schemas.ts";
import { type Author, type CompiledVersion, compileVersion } from "./compile.ts";
import type { ResourceDeclaration } from "./declarations.ts";
import { type FindResource, groupedBy, identityOf, type Placed, type Roster } from "./names.ts";

export interface Placement {
  declared: ResourceDeclaration;
  org: Org;
  placed: Placed;
}

export interface Built extends CompiledVersion {
  declared: ResourceDeclaration;
  resource: Resource;
}

interface Spared {
  manifest: Manifest;
  resource: Resource;
}

const TAKE_OVER = "Choose another name, or say `managedBy: operator` to take it over.";

/** For what an owner manages. The operator did not write it, so its faults are warnings and hold up nothing else. */
const lenient = (report: Report, outcome: string): Report =>
  newReport(undefined, ({ where, path, message }) =>
    report.warnings.push({ where, path, message: `${message.replace(/(?<![.?])$/, ".")} ${outcome}` }),
  );

/**
 * Gives each declared resource its org, its owner and its id, and returns the stored ones that none of them is. One that
 * its owner manages in chat is among those, and is `spared` if a manifest describes it.
 */
export function placeResources(
  declarations: ResourceDeclaration[],
  stored: Resource[],
  { roster, covers, report }: { roster: Roster; covers: (resource: Resource) => boolean; report: Report },
) {
  const wanted = new Map<string, Omit<Placement, "placed"> & { fields: Omit<Placed, "_id"> }>();
  for (const declared of declarations) {
    const { manifest, name, kind } = declared;
    const org = report.attempt(manifest, ["org"], () => roster.org(declared.org));
    const told = declared.managedBy === "owner" ? lenient(report, "It is left out.") : report;
    const owner = org && told.attempt(manifest, ["owner"], () => roster.owner(org, declared.owner));
    if (!org || !owner) continue;
    const fields = { kind: kind.name, name, key: nameKey(name), orgId: org._id, ...owner };
    const twin = wanted.get(identityOf(fields))?.declared.manifest;
    if (twin) report.fault(manifest, ["name"], `"${name}" is already defined at ${twin.locate([])}`);
    else wanted.set(identityOf(fields), { declared, org, fields });
  }

  const byIdentity = new Map(stored.map((resource) => [identityOf(resource), resource]));
  const spared: Spared[] = [];
  for (const [identity, { declared }] of wanted) {
    const earlier = byIdentity.get(identity);
    if (!earlier || earlier.source || declared.managedBy === "operator") continue;
    wanted.delete(identity);
    if (declared.managedBy === "owner") spared.push({ manifest: declared.manifest, resource: earlier });
    else report.fault(declared.manifest, ["name"], `${earlier.ownerName} made "${earlier.name}" in chat. ${TAKE_OVER}`);
  }
  const unclaimed = new Set(stored.filter((resource) => !wanted.has(identityOf(resource))));
  // A manifest that gets another owner or org moves its resource. Leaving the old one would leave it shared.
  const movable = groupedBy([...unclaimed].filter(covers), ({ kind, key }) => `${kind} ${key}`);
  const placements = [...wanted].map(([identity, { declared, org, fields }]): Placement => {
    const earlier = byIdentity.get(identity) ?? movable.get(`${fields.kind} ${fields.key}`)?.shift();
    if (earlier) unclaimed.delete(earlier);
    return { declared, org, placed: { _id: earlier?._id ?? newId(), ...fields } };
  });
  return { placements, spared, untouched: [...unclaimed] };
}

/** Tells the operator of each manifest that differs from what its owner has now, since it has no effect. */
export async function noteIgnored(spared: Spared[], { revisions }: Catalog, report: Report): Promise<void> {
  const substance = (fields: object) => ({ ...withoutSharing(fields), active: undefined });
  for (const { manifest, resource } of spared) {
    const { written } = resource.reviewed ?? resource.latest;
    const stored = written ? (await revisions.read<Written>(written)).fields : {};
    if (!isDeepStrictEqual(substance(stored), substance(manifest.written)))
      report.warn(manifest, ["managedBy"], `${resource.ownerName} manages it in chat, and their version stays`);
  }
}

interface Surroundings {
  roster: Roster;
  find: FindResource;
  catalog: Catalog;
  report: Report;
}

/** Has the resource's kind compile it. The operator's word counts as a review, so others get this revision at once. */
export async function compileResource(
  { declared, org, placed }: Placement,
  { roster, find, catalog, report: whole }: Surroundings,
): Promise<Built | undefined> {
  const { manifest, allow, answers, managedBy } = declared;
  const operator = managedBy !== "owner";
  const report = operator ? whole : lenient(whole, "It is not restored as it was.");
  const author: Author = {
    operator,
    folder: dirname(manifest.source),
    find: (kind, name) => find(kind, name, org, placed.ownerId),
    principal: (word) => roster.principal(org, word),
    file: (name) => (operator ? hostFile(dirname(manifest.source), name) : exportedFile(manifest.source, name)),
  };
  const principals = allow?.map(
    (word, at) => report.attempt(manifest, ["allow", at], () => author.principal(word)) ?? "",
  ) ?? [EVERYONE];
  const written = operator ? manifest.written : withoutSharing(manifest.written);
  const compiled = await compileVersion({ ...declared, manifest: { ...manifest, written } }, placed._id, author, {
    catalog,
    report,
  });
  if (!compiled) return undefined;

  const lacksSecrets = !operator && hasPlaceholders(written);
  const waits = lacksSecrets || (!operator && report.faults.length > 0);
  const ends = lacksSecrets ? "edits it and types its secrets" : "edits it";
  if (waits) whole.warn(manifest, [], `it is private and inactive until its owner ${ends}`);
  const visibility = waits ? "private" : declared.visibility;
  const resource = {
    ...placed,
    active: declared.active && !waits,
    sharedWith: visibility === "private" ? [] : principals.map((principal) => audience(org._id, principal)),
    answers: [answers].flat(),
    latest: compiled.version,
    reviewed: operator || visibility !== "private" ? compiled.version : undefined,
    needs: compiled.written.needs,
    source: operator ? manifest.source : undefined,
  };
  return { ...compiled, declared: { ...declared, visibility }, resource };
}

/** Lets each resource look at those that it names, as they will be after the apply. */
export async function inspectReferences(built: Built[], others: Resource[], { revisions }: Catalog): Promise<void> {
  const specs = new Map<string, () => Promise<never>>([
    ...others.map(
      ({ _id, latest, reviewed = latest }) => [_id, () => revisions.read<never>(reviewed.revision)] as const,
    ),
    ...built.map(({ resource, drafts: [spec] }) => [resource._id, () => revisions.read<never>(spec.id, spec)] as const),
  ]);
  for (const { id, look } of built.flatMap(({ inspections }) => inspections)) await specs.get(id)?.().then(look);
}
