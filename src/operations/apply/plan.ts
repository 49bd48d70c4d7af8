import { isDeepStrictEqual } from "node:util";
import { agentKind } from "../../agent/kind.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import type { Resource } from "../../catalog/resource.ts";
import { withTickets } from "../../catalog/tickets.ts";
import type { Directory, DirectoryChanges } from "../../identity/directory.ts";
import { DEFAULT_ORG, emptyOrg, type Org } from "../../identity/org.ts";
import type { Person } from "../../identity/person.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import type { Report } from "../manifests/manifest.ts";
import { isUnder } from "../manifests/read.ts";
import type { Planned, Writes } from "./commit.ts";
import { ORG_KIND, type OrgDeclaration, type ResourceDeclaration } from "./declarations.ts";
import { finderOf, identityOf, rosterOf } from "./names.ts";
import { listIn } from "./plan-market.ts";
import { planOrgs } from "./plan-orgs.ts";
import { type PlannedPeople, planPeople } from "./plan-people.ts";
import { compileResource, inspectReferences, noteIgnored, placeResources } from "./plan-resources.ts";

export interface Change {
  /** `left over` came from these paths, is no longer in them, and stays until it is pruned. */
  what: "created" | "updated" | "unchanged" | "removed" | "left over";
  kind: string;
  name: string;
}

export interface Planning {
  declared: { orgs: OrgDeclaration[]; resources: ResourceDeclaration[] };
  /** The absolute paths that are being applied. */
  roots: string[];
  prune: boolean;
  report: Report;
  outbound: Outbound;
}

/** Those of `wanted` that are not stored just so. */
function changedAmong<Doc extends { _id: string }>(wanted: Doc[], stored: Doc[]): Doc[] {
  const byId = new Map(stored.map((doc) => [doc._id, doc]));
  return wanted.filter((doc) => !isDeepStrictEqual(JSON.parse(JSON.stringify(doc)), byId.get(doc._id)));
}

const DEEDS: Partial<Record<Change["what"], string>> = { created: "create", updated: "edit", removed: "delete" };

/** All that anyone would notice of a thing: not which file defines it, nor how that is worded. */
function substanceOf({ source, ...thing }: Org | Resource) {
  const versions = "kind" in thing && {
    latest: { ...thing.latest, written: undefined },
    reviewed: { ...thing.reviewed, written: undefined },
  };
  return JSON.parse(JSON.stringify({ ...thing, ...versions, managed: source !== undefined }));
}

/** A resource goes to its owner's heir, unless the heir already has one of its name. */
function withHeirsAsOwners(resources: Resource[], heirOf: PlannedPeople["heirOf"]): Resource[] {
  const taken = new Set(resources.map(identityOf));
  return resources.map((resource) => {
    const moved = { ...resource, ownerId: heirOf(resource.ownerId, resource.orgId) };
    if (taken.has(identityOf(moved))) return resource;
    taken.add(identityOf(moved));
    return moved;
  });
}

function refuseToOrphan(removed: (Org | Resource)[], kept: { orgs: Org[]; resources: Resource[] }, report: Report) {
  const [users, missers] = [new Map<string, string>(), new Map<string, string>()];
  for (const { kind, name, ownerName, orgId, needs, source } of kept.resources) {
    users.set(orgId, `${kind} ${name}`);
    // Any member can name a resource, which must not keep the operator from removing it.
    for (const id of needs)
      if (source) users.set(id, `${kind} ${name}`);
      else missers.set(id, `${kind} ${ownerName}/${name}`);
  }
  for (const { name, channels } of kept.orgs)
    for (const { agent } of channels) if (agent) users.set(agent, `org ${name}`);
  for (const { _id, name, source = "" } of removed) {
    if (users.has(_id)) report.faultAt(source, `"${name}" cannot be pruned while ${users.get(_id)} needs it`);
    else if (missers.has(_id))
      report.warnings.push({ where: source, path: [], message: `${missers.get(_id)} will lack "${name}"` });
  }
}

/** Works out every write of an apply, and makes none. Throws if any manifest is at fault. */
export async function planApply(
  directory: Directory,
  catalog: Catalog,
  planning: Planning,
): Promise<Planned<Change[]>> {
  const { declared, roots, prune, report, outbound } = planning;
  const covers = ({ source }: Org | Resource) => source !== undefined && isUnder(source, roots);
  const stays = (thing: Org | Resource) => !(prune && covers(thing));
  const idsOfRemoved = (things: (Org | Resource)[]) => things.filter((thing) => !stays(thing)).map(({ _id }) => _id);
  const [storedOrgs, storedResources] = await Promise.all([directory.allOrgs(), catalog.all()]);
  const accounts = declared.orgs.flatMap(({ members }) => members.flatMap((member) => member.accounts));
  const storedPeople = await directory.peopleIn(
    storedOrgs.map(({ _id }) => _id),
    accounts,
  );

  const { planned, untouched: otherOrgs } = planOrgs(declared.orgs, storedOrgs, covers, report);
  const { people, heirOf } = planPeople(planned, idsOfRemoved(otherOrgs), storedPeople, report);
  const orgs = [...planned.map(({ org }) => org), ...otherOrgs.filter(stays)];
  if (orgs.length === 0 && declared.resources.length > 0) orgs.push(emptyOrg(DEFAULT_ORG, DEFAULT_ORG));

  const roster = rosterOf(orgs, people);
  const existing = withHeirsAsOwners(storedResources, heirOf);
  const {
    placements,
    spared,
    untouched: otherResources,
  } = placeResources(declared.resources, existing, {
    roster,
    covers,
    report,
  });
  const find = finderOf(
    placements.map(({ placed }) => placed),
    otherResources.filter(stays),
  );
  for (const { org, declared } of planned) {
    org.channels = declared.channels.map(({ id, agent, listen, open }, at) => ({
      id,
      listen,
      open,
      agent:
        agent && report.attempt(declared.manifest, ["channels", at, "agent"], () => find(agentKind.name, agent, org)),
    }));
  }
  const compiled = [];
  for (const placement of placements)
    compiled.push(await compileResource(placement, { roster, find, catalog, report }));
  const built = compiled.filter((each) => each !== undefined);
  await inspectReferences(built, otherResources, catalog);
  await noteIgnored(spared, catalog, report);

  await listIn(built, { stored: storedResources, others: otherResources.filter(stays), catalog, outbound, report });

  const resources = withTickets([...built.map(({ resource }) => resource), ...otherResources.filter(stays)]);
  const leftOver = [...otherOrgs, ...otherResources].filter(covers);
  if (prune) refuseToOrphan(leftOver, { orgs, resources }, report);
  report.stopIfFaulty();

  const remaining = new Set(people.map(({ _id }) => _id));
  const writes: DirectoryChanges & Omit<Writes, "deeds"> = {
    orgs: changedAmong(orgs, storedOrgs),
    people: changedAmong(people, storedPeople),
    resources: changedAmong(resources, storedResources),
    removedOrgs: idsOfRemoved(otherOrgs),
    removedPeople: storedPeople.map(({ _id }) => _id).filter((id) => !remaining.has(id)),
    removedResources: idsOfRemoved(otherResources),
  };

  const known = new Set([...storedOrgs, ...storedResources].map(({ _id }) => _id));
  const touched = [...writes.orgs, ...writes.resources];
  const altered = changedAmong(touched.map(substanceOf), [...storedOrgs, ...storedResources].map(substanceOf));
  const written = new Set(altered.map(({ _id }) => _id));
  const seatsOf = (all: Person[]) =>
    all.flatMap(({ _id, memberships }) => memberships.map((each) => ({ ...each, _id: `${_id} ${each.orgId}` })));
  for (const { orgId } of changedAmong(seatsOf(writes.people), seatsOf(storedPeople))) written.add(orgId);
  const change = (what: Change["what"], thing: Org | Resource): Change & { orgId: string } =>
    "kind" in thing
      ? { what, kind: thing.kind, name: `${thing.ownerName}/${thing.name}`, orgId: thing.orgId }
      : { what, kind: ORG_KIND, name: thing.name, orgId: thing._id };
  const changes = [
    ...[...planned.map(({ org }) => org), ...built.map(({ resource }) => resource)].map((thing) =>
      change(!known.has(thing._id) ? "created" : written.has(thing._id) ? "updated" : "unchanged", thing),
    ),
    ...spared.map(({ resource }) => change("unchanged", resource)),
    ...leftOver.map((thing) => change(prune ? "removed" : "left over", thing)),
  ];
  const result = changes.map(({ orgId: _, ...change }) => change);
  if (Object.values(writes).every((list) => Object.keys(list).length === 0)) return { result };
  const deeds: Writes["deeds"] = changes.flatMap(({ what, kind, name, orgId }) => {
    const action = DEEDS[what];
    return action ? { orgId, category: "change", by: { name: "the operator" }, action, target: `${kind} ${name}` } : [];
  });
  const rewritten = new Set(writes.resources.map(({ _id }) => _id));
  const stored = built.filter(({ resource }) => rewritten.has(resource._id));
  return {
    result,
    writes: { ...writes, deeds },
    drafts: stored.flatMap(({ drafts }) => drafts),
    files: stored.flatMap(({ files }) => files),
  };
}
