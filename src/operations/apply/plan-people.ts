import { jointMemberships, separated, withAccounts } from "../../identity/merge.ts";
import { type AccountLink, type Membership, membershipIn, type Person } from "../../identity/person.ts";
import { nameKey, newId } from "../../runtime/ids.ts";
import type { Report } from "../manifests/manifest.ts";
import type { PlannedOrg } from "./plan-orgs.ts";

export interface PlannedPeople {
  people: Person[];
  /** Who now has what a stored person had in an org, since people can turn out to be one, or two. */
  heirOf(personId: string, orgId: string): string;
}

/** Undoes the orgs' old lists, so that an account which a new one moves or drops keeps none of its old rights. */
function unlist(orgs: PlannedOrg[], people: Person[]) {
  const replaced = new Set(orgs.map(({ org }) => org._id));
  const members = new Map(
    orgs.flatMap(({ org, declared }) =>
      declared.members.flatMap((member) => member.accounts.map((account) => [`${org._id} ${account}`, member])),
    ),
  );
  for (const membership of people.flatMap(({ memberships }) => memberships)) {
    if (!replaced.has(membership.orgId)) continue;
    const holders = membership.accounts.flatMap((account) => members.get(`${membership.orgId} ${account}`) ?? []);
    // When a member's accounts are dealt out to several, the one who keeps the name is still that person.
    const member = holders.find(({ name }) => nameKey(name) === nameKey(membership.name)) ?? holders[0];
    const accounts = membership.accounts.filter((account) => !member || member.accounts.includes(account));
    // A role from chat ends when the operator states one, or takes the member off the list.
    const granted = member?.role || (membership.listed && !member) ? undefined : membership.granted;
    const role = membership.role && "member";
    Object.assign(membership, { accounts, granted, listed: false, role } satisfies Partial<Membership>);
  }
  // The operator's word on two accounts outranks their holder's: they are two members, or need no link to be one.
  const overruled = ({ accounts }: AccountLink) =>
    orgs.some(({ org }) => accounts.every((account) => members.has(`${org._id} ${account}`)));
  for (const person of people) person.links = person.links?.filter((link) => !overruled(link));
}

/** Makes two people one. An org that knew both keeps all their accounts. */
function absorb(person: Person, other: Person) {
  person.memberships = jointMemberships(person, other).map((joint) => {
    const accounts = [person, other].flatMap((each) => membershipIn(each, joint.orgId)?.accounts ?? []);
    return { ...joint, accounts: [...new Set(accounts)] };
  });
  person.links = [person, other].flatMap(({ links = [] }) => links);
}

/** Identity follows accounts, never names: members who share an account, in any orgs, are one person. */
export function planPeople(orgs: PlannedOrg[], pruned: string[], stored: Person[], report: Report): PlannedPeople {
  const earlier = structuredClone(stored);
  for (const person of earlier) person.memberships = person.memberships.filter(({ orgId }) => !pruned.includes(orgId));
  unlist(orgs, earlier);
  const keptAccounts = new Map(
    earlier.flatMap(({ _id, memberships }) =>
      memberships.map(({ orgId, accounts }) => [`${_id} ${orgId}`, accounts[0]]),
    ),
  );
  const people = new Set(earlier.flatMap(separated));
  const holders = new Map([...people].flatMap((person) => person.accounts.map((account) => [account, person])));

  for (const { org, declared } of orgs) {
    for (const [at, { name, role, accounts }] of declared.members.entries()) {
      const known = [...new Set(accounts.flatMap((account) => holders.get(account) ?? []))];
      const [person = { _id: newId(), accounts: [], memberships: [] }, ...others] = known;
      const listings = known.flatMap(({ memberships }) => memberships.filter(({ listed }) => listed));
      const twin = listings.find(
        ({ orgId }, index) => orgId === org._id || listings.findIndex((each) => each.orgId === orgId) < index,
      );
      if (twin) {
        report.fault(
          declared.manifest,
          ["members", at, "accounts"],
          `across the orgs, these accounts make ${name} and ${twin.name} one person`,
        );
      }
      for (const other of others) {
        absorb(person, other);
        people.delete(other);
      }
      const listing = { orgId: org._id, name, role, accounts, listed: true };
      const membership = membershipIn(person, org._id);
      if (membership) Object.assign(membership, listing);
      else person.memberships.push(listing);
      people.add(person);
      for (const account of withAccounts(person).accounts) holders.set(account, person);
    }
  }
  return {
    people: [...people].map(withAccounts),
    heirOf: (personId, orgId) => holders.get(keptAccounts.get(`${personId} ${orgId}`) ?? "")?._id ?? personId,
  };
}
