import { nounOf } from "../../catalog/kind.ts";
import type { Resource } from "../../catalog/resource.ts";
import { jointMemberships, unlinked, withAccounts } from "../../identity/merge.ts";
import { platformOf } from "../../identity/org.ts";
import { type AccountLink, membershipIn, type Person } from "../../identity/person.ts";
import { inlineCode } from "../../messaging/markdown/escape.ts";
import { idOf } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";

/** An account's holder, who may be someone that no org knows. */
export const orStranger = (person: Person | undefined, account: string): Person =>
  person ?? { _id: idOf("person", account), accounts: [account], memberships: [] };

/** Throws a `Problem` if two people may not become one. */
export function checkLink(kept: Person, joining: Person): void {
  if (kept._id === joining._id) throw new Problem("These accounts are linked already.");
  const platforms = kept.accounts.map(platformOf);
  if (joining.accounts.some((account) => platforms.includes(platformOf(account))))
    throw new Problem("A person has one account on each platform, and this link would make two.");
  for (const ours of kept.memberships) {
    const theirs = membershipIn(joining, ours.orgId);
    // The removal would win, so it could be used to take a member out.
    if (theirs && (ours.removed ?? false) !== (theirs.removed ?? false))
      throw new Problem("An admin has removed one of these accounts, so they cannot be linked.");
    if (ours.listed && theirs?.listed)
      throw new Problem(
        "The operator's manifest lists these accounts as two members, so only the operator can join them.",
      );
  }
}

const ownedBy = (person: Person) => (resource: Resource) => ({
  ...resource,
  ownerId: person._id,
  ownerName: membershipIn(person, resource.orgId)?.name ?? resource.ownerName,
});

/** The writes that make two people one. */
export function planLink(
  kept: Person,
  joining: Person,
  parties: Pick<AccountLink, "accounts" | "names">,
  all: Resource[],
) {
  checkLink(kept, joining);
  const [own = [], brought = []] = [kept, joining].map(({ _id }) => all.filter(({ ownerId }) => ownerId === _id));
  const placeOf = ({ orgId, kind, key }: Resource) => `${orgId} ${kind} ${key}`;
  const taken = new Set(own.map(placeOf));
  const clash = brought.find((resource) => taken.has(placeOf(resource)));
  if (clash)
    throw new Problem(
      `Each account has its own ${nounOf(clash.kind)} ${inlineCode(clash.name)}. Rename or delete one first.`,
    );
  const link = { ...parties, formerId: joining._id, brought: brought.map(({ _id }) => _id) };
  const links = [...(kept.links ?? []), ...(joining.links ?? []), link];
  const person = withAccounts({ _id: kept._id, memberships: jointMemberships(kept, joining), links });
  return { people: [person], removedPeople: [joining._id], resources: brought.map(ownedBy(person)) };
}

/** The account that joined takes back what it brought. */
export function planUnlink(person: Person, link: AccountLink, owned: Resource[]) {
  const { kept, left } = unlinked(person, link);
  return { people: [kept, left], resources: owned.filter(({ _id }) => link.brought.includes(_id)).map(ownedBy(left)) };
}
