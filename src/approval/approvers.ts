import { audience, personAsViewer } from "../catalog/visibility.ts";
import type { Asker, Identify } from "../identity/asker.ts";
import type { Directory } from "../identity/directory.ts";
import { type Org, platformOf } from "../identity/org.ts";
import { membershipIn, storedRole } from "../identity/person.ts";
import { groupPrincipal, platformId, principalsOf } from "../identity/principals.ts";

/** The most people who are told of one approval, and the most whose platform groups are looked up to find them. */
const [MOST_TOLD, MOST_LOOKED_UP] = [25, 100];

export const adminsOf = (orgId: string): string[] => [audience(orgId, "role:admin")];

/** The asker, on any of their accounts' platforms, for as long as they are a member. */
export const askerAlone = ({ account, seats }: Asker): string[] => seats.map(({ org }) => audience(org._id, account));

export const holdsAny = (asker: Asker, approvers: string[]): boolean =>
  personAsViewer(asker).audiences.some((held) => approvers.includes(held));

/** The accounts, user groups and roles that these principals come down to. */
function platformIdsIn(org: Org, principals: string[]): string[] {
  const all = new Set(principals);
  for (const principal of all) {
    for (const group of org.groups)
      if (groupPrincipal(group.name) === principal) for (const inner of group.principals) all.add(inner);
  }
  return [...all].filter(platformId);
}

/** Each likely approver's accounts. Who is in a platform's group only the platform knows, so then all members are likely. */
async function candidatesIn(directory: Directory, org: Org, approvers: string[]): Promise<string[][]> {
  const prefix = audience(org._id, "");
  const wanted = approvers.filter((each) => each.startsWith(prefix)).map((each) => each.slice(prefix.length));
  if (wanted.length === 0) return [];
  const members = (await directory.peopleIn([org._id])).map((person) => {
    const membership = membershipIn(person, org._id);
    const role = membership ? storedRole(membership) : "member";
    const listedAs = membership?.listed ? membership.name : undefined;
    const held = principalsOf(org, { role, listedAs, platformIds: person.accounts });
    return { accounts: person.accounts, named: held.some((principal) => wanted.includes(principal)) };
  });
  const known = new Set(members.flatMap(({ accounts }) => accounts));
  const unknown = platformIdsIn(org, wanted).filter((id) => !known.has(id));
  const accountsOf = (named: boolean) =>
    members.filter((member) => member.named === named).map(({ accounts }) => accounts);
  // The default org's admins are the platform's, too.
  const others = unknown.length > 0 || !org.source ? [...unknown.map((id) => [id]), ...accountsOf(false)] : [];
  return [...accountsOf(true).slice(0, MOST_TOLD), ...others].slice(0, MOST_LOOKED_UP);
}

/** The people to tell of an approval, each with the accounts on which they may decide it now. */
export async function findApprovers(directory: Directory, identify: Identify, approvers: string[]): Promise<Asker[][]> {
  const found = new Map<string, Asker[]>();
  for (const org of await directory.allOrgs()) {
    const confirm = async (account: string) => {
      const space = org.spaces.find((each) => platformOf(each) === platformOf(account));
      const identity = await identify(account, { direct: true, channel: "", space });
      return identity.is === "member" && holdsAny(identity.asker, approvers) ? [identity.asker] : [];
    };
    for (const accounts of await candidatesIn(directory, org, approvers)) {
      const askers = found.size < MOST_TOLD ? (await Promise.all(accounts.map(confirm))).flat() : [];
      if (askers[0]) found.set(askers[0].personId, askers);
    }
  }
  return [...found.values()];
}
