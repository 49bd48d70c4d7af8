import type { Directory } from "../../identity/directory.ts";
import { accountId } from "../../identity/id-schemas.ts";
import { withAccounts } from "../../identity/merge.ts";
import { type Org, platformOf } from "../../identity/org.ts";
import { type Membership, membershipIn, type Person, rankOf, storedRole } from "../../identity/person.ts";
import { inlineCode, plain, shorten } from "../../messaging/markdown/escape.ts";
import { type Messenger, persist } from "../../messaging/messenger.ts";
import { nameKey, newId } from "../../runtime/ids.ts";
import { didYouMean, Problem } from "../../runtime/problem.ts";

export interface Member extends Membership {
  personId: string;
}

/** Everyone whom an org knows, the removed included: by role, then by name. `accounts` holds linked ones too. */
export async function rosterOf(directory: Directory, orgId: string): Promise<Member[]> {
  const members = (await directory.peopleIn([orgId])).flatMap(({ _id: personId, accounts, memberships }) =>
    memberships.filter((each) => each.orgId === orgId).map((each) => ({ ...each, personId, accounts })),
  );
  return members.sort((a, b) => rankOf(storedRole(b)) - rankOf(storedRole(a)) || a.name.localeCompare(b.name));
}

/** The account that an id or a name stands for. People choose their own names, so one that several have is refused. */
export async function accountNamed(directory: Directory, org: Org, typed: string): Promise<string> {
  const account = accountId.safeParse(typed).data;
  if (account) return account;
  const [roster, name] = [await rosterOf(directory, org._id), typed.trim().replace(/^@/, "")];
  const found = roster
    .filter((each) => nameKey(each.name) === nameKey(name))
    .flatMap(({ accounts }) => accounts[0] ?? []);
  if (found[0] && found.length === 1) return found[0];
  const shown = inlineCode(shorten(name, 100));
  if (found.length > 1)
    throw new Problem(`Several people are called ${shown}. Say which: ${found.map(inlineCode).join(", ")}.`);
  const hint =
    plain(
      didYouMean(
        name,
        roster.map((each) => each.name),
      ),
    ) || "Mention one person, or give their account's id.";
  throw new Problem(`${plain(org.name)} knows nobody called ${shown}. ${hint}`);
}

/** An account's name, from the first of these spaces that has it. */
export async function nameAmong(messenger: Messenger, account: string, spaces: string[], signal: AbortSignal) {
  for (const space of spaces.filter((each) => platformOf(each) === platformOf(account))) {
    const profile = await persist(signal, async () => messenger.find(space)?.profile(account, space));
    if (profile && profile.standing !== "absent") return shorten(profile.name, 64);
  }
  return undefined;
}

/** An account's holder with their membership changed. If they have none, it starts as a stranger's. */
export function withMembership(
  person: Person | undefined,
  { orgId, account, name }: { orgId: string; account: string; name: string },
  change: (membership: Membership) => Membership,
): Person {
  const held = membershipIn(person, orgId);
  const changed = change(held ?? { orgId, name, accounts: [account], listed: false });
  const { _id = newId(), memberships = [], links } = person ?? {};
  const all = held ? memberships.map((each) => (each === held ? changed : each)) : [...memberships, changed];
  return withAccounts({ _id, links, memberships: all });
}

/**
 * Lifts a removal. Someone listed needs no more than that, so that the manifest can still take them out. Anyone else
 * comes in as a plain member, whatever they were while the platform vouched for them.
 */
export const admitted = ({ removed: _, ...membership }: Membership): Membership =>
  membership.listed || membership.admitted ? membership : { ...membership, granted: undefined, admitted: true };
