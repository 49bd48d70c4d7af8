import { dirname } from "node:path";
import { agentKind } from "../../agent/kind.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import type { Compiler } from "../../catalog/kind.ts";
import type { Resource } from "../../catalog/resource.ts";
import type { Draft } from "../../catalog/revisions.ts";
import { audience } from "../../catalog/visibility.ts";
import type { Org } from "../../identity/org.ts";
import { EVERYONE } from "../../identity/principals.ts";
import { nameKey, newId } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Report } from "../manifests/manifest.ts";
import { AUTO } from "../selection.ts";
import type { ResourceDeclaration } from "./declarations.ts";
import { type FindResource, groupedBy, type Placed, type Roster } from "./names.ts";

export interface Placement {
  declared: ResourceDeclaration;
  org: Org;
  placed: Placed;
}

interface Built {
  resource: Resource;
  draft: Draft;
  /** The spec's type is known only to the kind that asked. */
  inspections: { id: string; look(spec: never): void }[];
}

export const identityOf = ({ kind, orgId, ownerId, key }: Omit<Placed, "_id">) => `${kind} ${orgId} ${ownerId} ${key}`;

/** Gives each declared resource its org, its owner and its id, and returns the stored ones that none of them is. */
export function placeResources(
  declarations: ResourceDeclaration[],
  stored: Resource[],
  { roster, covers, report }: { roster: Roster; covers: (resource: Resource) => boolean; report: Report },
) {
  const wanted = new Map<string, Omit<Placement, "placed"> & { fields: Omit<Placed, "_id"> }>();
  for (const declared of declarations) {
    const { manifest, name, kind } = declared;
    const org = report.attempt(manifest, ["org"], () => roster.org(declared.org));
    const owner = org && report.attempt(manifest, ["owner"], () => roster.owner(org, declared.owner));
    if (!org || !owner) continue;
    const fields = { kind: kind.name, name, key: nameKey(name), orgId: org._id, ...owner };
    const twin = wanted.get(identityOf(fields))?.declared.manifest;
    if (twin) report.fault(manifest, ["name"], `"${name}" is already defined at ${twin.locate([])}`);
    else if (kind.name === agentKind.name && fields.key === AUTO)
      report.fault(manifest, ["name"], `"${AUTO}" is reserved`);
    else wanted.set(identityOf(fields), { declared, org, fields });
  }

  const byIdentity = new Map(stored.map((resource) => [identityOf(resource), resource]));
  const unclaimed = new Set(stored.filter((resource) => !wanted.has(identityOf(resource))));
  // A manifest that gets another owner or org moves its resource. Leaving the old one would leave it shared.
  const movable = groupedBy([...unclaimed].filter(covers), ({ kind, key }) => `${kind} ${key}`);
  const placements = [...wanted].map(([identity, { declared, org, fields }]): Placement => {
    const earlier = byIdentity.get(identity) ?? movable.get(`${fields.kind} ${fields.key}`)?.shift();
    if (earlier) unclaimed.delete(earlier);
    return { declared, org, placed: { _id: earlier?._id ?? newId(), ...fields } };
  });
  return { placements, untouched: [...unclaimed] };
}

/** Has the resource's kind compile it. The operator's word counts as a review, so others get this revision at once. */
export async function compileResource(
  { declared, org, placed }: Placement,
  { roster, find, catalog, report }: { roster: Roster; find: FindResource; catalog: Catalog; report: Report },
): Promise<Built | undefined> {
  const { manifest, kind, visibility, allow, answers, active } = declared;
  const needs = new Set<string>();
  const inspections: Built["inspections"] = [];
  const compiler: Compiler = {
    operator: true,
    folder: dirname(manifest.source),
    reference(kind, name, path) {
      const id = report.attempt(manifest, path, () => find(kind, name, org, placed.ownerId)) ?? "";
      needs.add(id);
      return id;
    },
    principal: (word, path) => report.attempt(manifest, path, () => roster.principal(org, word)) ?? "",
    inspect: (id, path, check) =>
      inspections.push({ id, look: (spec) => report.attempt(manifest, path, () => check(spec)) }),
    fault: (message, path) => report.fault(manifest, path, message),
    warn: (message, path) => report.warn(manifest, path, message),
  };
  const principals = allow?.map((word, at) => compiler.principal(word, ["allow", at])) ?? [EVERYONE];
  const compiled = await kind.compile(declared.own, compiler).catch((error) => {
    if (!(error instanceof Problem)) throw error;
    return report.fault(manifest, error.path, error.message);
  });
  if (!compiled) return undefined;

  const draft = catalog.revisions.draft(placed._id, compiled.spec);
  const description = declared.description ?? compiled.description ?? "";
  const version = { revision: draft.id, description, personal: compiled.personal || undefined };
  const resource = {
    ...placed,
    active,
    sharedWith: visibility === "private" ? [] : principals.map((principal) => audience(org._id, principal)),
    listed: visibility === "market",
    answers: [answers].flat(),
    latest: version,
    reviewed: version,
    needs: [...needs],
    source: manifest.source,
  };
  return { resource, draft, inspections };
}

/** Lets each resource look at those that it names, as they will be after the apply. */
export async function inspectReferences(built: Built[], others: Resource[], { revisions }: Catalog): Promise<void> {
  const specs = new Map<string, () => Promise<never>>([
    ...others.map(({ _id, latest }) => [_id, () => revisions.read<never>(latest.revision)] as const),
    ...built.map(({ resource, draft }) => [resource._id, () => revisions.read<never>(draft.id, draft)] as const),
  ]);
  for (const { id, look } of built.flatMap(({ inspections }) => inspections)) await specs.get(id)?.().then(look);
}
