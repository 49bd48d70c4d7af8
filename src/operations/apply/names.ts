import { nounOf } from "../../catalog/kind.ts";
import type { Resource } from "../../catalog/resource.ts";
import type { Org } from "../../identity/org.ts";
import type { Person } from "../../identity/person.ts";
import { platformId, principalFinder } from "../../identity/principals.ts";
import { nameKey } from "../../runtime/ids.ts";
import { didYouMean, Problem } from "../../runtime/problem.ts";

/** What identifies a resource, which is all that another needs to name it. */
export type Placed = Pick<Resource, "_id" | "kind" | "name" | "key" | "orgId" | "ownerId" | "ownerName">;

export const identityOf = ({ kind, orgId, ownerId, key }: Pick<Placed, "kind" | "orgId" | "ownerId" | "key">) =>
  `${kind} ${orgId} ${ownerId} ${key}`;

export function groupedBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}

export type Roster = ReturnType<typeof rosterOf>;

/** Looks up the orgs and people that manifests name, as they will be after the apply. A miss is a `Problem`. */
export function rosterOf(orgs: Org[], people: Person[]) {
  const members = groupedBy(
    people.flatMap(({ _id, accounts, memberships }) => memberships.map((each) => ({ ...each, _id, accounts }))),
    ({ orgId }) => orgId,
  );

  function indexed(org: Org) {
    const all = members.get(org._id) ?? [];
    const listed = all.filter((member) => member.listed);
    const names = listed.map(({ name }) => name);
    return {
      names,
      byName: new Map(listed.map((member) => [nameKey(member.name), member])),
      byAccount: new Map(all.flatMap((member) => member.accounts.map((account) => [account, member]))),
      principal: principalFinder({ name: org.name, members: names, groups: org.groups.map(({ name }) => name) }),
    };
  }
  const indexes = new Map(orgs.map((org) => [org._id, indexed(org)]));
  const indexOf = (org: Org) => indexes.get(org._id) ?? indexed(org);
  const orgsByName = new Map(orgs.map((org) => [nameKey(org.name), org]));
  const defined = orgs.filter(({ source }) => source);
  const candidates = defined.length > 0 ? defined : orgs;

  return {
    org(name: string | undefined): Org {
      const found = name ? orgsByName.get(nameKey(name)) : candidates.length === 1 && candidates[0];
      if (found) return found;
      const names = orgs.map((org) => org.name);
      if (!name) throw new Problem(`say which org: ${names.join(", ")}`);
      const hint = didYouMean(name, names) || ` Define it with \`kind: Org\`, or use one of: ${names.join(", ")}.`;
      throw new Problem(`no org "${name}".${hint}`);
    },

    owner(org: Org, word: string | undefined): { ownerId: string; ownerName: string } {
      if (word === undefined) return { ownerId: org._id, ownerName: org.name };
      const { names, byName, byAccount } = indexOf(org);
      const member = byName.get(nameKey(word)) ?? byAccount.get(platformId(word) ?? "");
      if (member) return { ownerId: member._id, ownerName: member.name };
      const hint =
        didYouMean(word, names) ||
        " List them in an Org manifest, or give the account of a member who has written to the bot.";
      throw new Problem(`no member "${word}" in org ${org.name}.${hint}`);
    },

    principal: (org: Org, word: string): string => indexOf(org).principal(word),
  };
}

export type FindResource = (kind: string, name: string, org: Org, ownerId?: string) => string;

/** A bare name means the owner's own resource, else the org's, else the only one. `owner/name` says whose. */
export function resourceFinder(resources: Placed[]): FindResource {
  const byName = groupedBy(resources, ({ orgId, kind, key }) => `${orgId} ${kind} ${key}`);
  return (kind, typed, org, ownerId) => {
    const [key = "", owner] = typed.split("/").map(nameKey).reverse();
    const named = byName.get(`${org._id} ${kind} ${key}`) ?? [];
    const found = named.filter(({ ownerName }) => owner === undefined || nameKey(ownerName) === owner);
    const ownedBy = (id?: string) => found.find((resource) => resource.ownerId === id);
    const meant = ownedBy(ownerId) ?? ownedBy(org._id) ?? (found.length === 1 ? found[0] : undefined);
    if (meant) return meant._id;
    if (found.length > 1)
      throw new Problem(`say whose: ${found.map((each) => `${each.ownerName}/${each.name}`).join(" or ")}`);
    const names = resources.filter((each) => each.orgId === org._id && each.kind === kind).map(({ name }) => name);
    throw new Problem(`no ${nounOf(kind)} "${typed}" in org ${org.name}.${didYouMean(typed, names)}`);
  };
}

/** A bare name never means what someone else has made in chat, or anyone could stand in for a missing resource. */
export function finderOf(managed: Placed[], others: Resource[]): FindResource {
  const findManaged = resourceFinder([...managed, ...others.filter(({ source }) => source)]);
  const findAny = resourceFinder([...managed, ...others]);
  const own = new Set(others.map(identityOf));
  return (kind, name, org, ownerId = "") => {
    const isOwn = own.has(identityOf({ kind, orgId: org._id, ownerId, key: nameKey(name) }));
    return (isOwn || name.includes("/") ? findAny : findManaged)(kind, name, org, ownerId);
  };
}
