// How two people become one and one becomes two, for an apply and for a link alike.
import { newId } from "../runtime/ids.ts";
import {
  type AccountLink,
  higherOf,
  type Membership,
  membershipIn,
  type Person,
  rankOf,
  storedRole,
} from "./person.ts";

/** These accounts, and those that links tie to them. */
function withLinked(accounts: string[], links: AccountLink[] = []): Set<string> {
  const reached = new Set(accounts);
  // A Set's loop also visits what is added meanwhile.
  for (const account of reached) {
    for (const link of links) if (link.accounts.includes(account)) for (const each of link.accounts) reached.add(each);
  }
  return reached;
}

/** A person's accounts follow from their memberships and links. */
export function withAccounts({ _id, memberships, links }: Omit<Person, "accounts">): Person {
  const known = memberships.flatMap(({ accounts }) => accounts);
  const reached = withLinked(known, links);
  const held = links?.filter(({ accounts }) => reached.has(accounts[0]));
  return { _id, accounts: [...reached], memberships, links: held?.length ? held : undefined };
}

/** Memberships that nothing ties together any more are different people's. Otherwise a dropped account would keep both. */
export function separated({ _id, memberships, links }: Omit<Person, "accounts">): Person[] {
  if (memberships.length === 0) return [];
  const tied = new Set(memberships.slice(0, 1));
  for (const { accounts } of tied) {
    const reached = withLinked(accounts, links);
    for (const other of memberships) if (other.accounts.some((each) => reached.has(each))) tied.add(other);
  }
  return [
    withAccounts({ _id, links, memberships: memberships.filter((each) => tied.has(each)) }),
    ...separated({ _id: newId(), links, memberships: memberships.filter((each) => !tied.has(each)) }),
  ];
}

const strongestFirst = (a: Membership, b: Membership) =>
  Number(b.listed) - Number(a.listed) ||
  rankOf(storedRole(b)) - rankOf(storedRole(a)) ||
  Number(b.admitted ?? false) - Number(a.admitted ?? false);

/** Of two memberships in one org the stronger is kept, and no granted role, subscription or removal is lost. */
function joint(ours: Membership, theirs: Membership): Membership {
  const stronger = strongestFirst(ours, theirs) > 0 ? theirs : ours;
  if (ours.removed || theirs.removed) return shutOut(stronger);
  const subscriptions = [...new Set([ours, theirs].flatMap((each) => each.subscriptions ?? []))];
  const granted =
    ours.granted && theirs.granted ? higherOf(ours.granted, theirs.granted) : (ours.granted ?? theirs.granted);
  return { ...stronger, granted, subscriptions };
}

/** A removal ends all that admins gave and that the member took up, so being admitted again brings none of it back. */
export const shutOut = ({ orgId, name, role, accounts, listed }: Membership): Membership => ({
  ...{ orgId, name, role, accounts, listed },
  removed: true,
});

/** The memberships of two people who are one. */
export const jointMemberships = (person: Person, other: Person | undefined): Membership[] => [
  ...person.memberships.map((ours) => {
    const theirs = membershipIn(other, ours.orgId);
    return theirs ? joint(ours, theirs) : ours;
  }),
  ...(other?.memberships.filter(({ orgId }) => !membershipIn(person, orgId)) ?? []),
];

/**
 * The two people that a link had made one. Each membership goes with the accounts that its org knows, and the other
 * is a stranger there again. A removal stays with both.
 */
export function unlinked(person: Person, link: AccountLink) {
  const links = person.links?.filter((each) => each !== link);
  const parts = separated({ ...person, links });
  const leaving = parts.find(({ accounts }) => accounts.includes(link.accounts[1]))?.memberships ?? [];
  function side(_id: string, at: 0 | 1, keeps: (membership: Membership) => boolean): Person {
    const stranger = { name: link.names[at], accounts: [link.accounts[at]], listed: false };
    const memberships = person.memberships.map((each) =>
      keeps(each) ? each : { orgId: each.orgId, ...stranger, removed: each.removed },
    );
    return withAccounts({ _id, links, memberships });
  }
  return {
    kept: side(person._id, 0, (each) => !leaving.includes(each)),
    left: side(link.formerId, 1, (each) => leaving.includes(each)),
  };
}
