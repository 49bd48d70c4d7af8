import type { Org } from "./org.ts";
import { higherOf, type Membership, type Role, storedRole } from "./person.ts";
import type { Profile } from "./profile.ts";

/** A profile, with the account and space that it is of. */
export type Sighting = Profile & { account: string; space: string };

function hasLeft(account: string, seen: Sighting[]): boolean {
  const own = seen.filter((sighting) => sighting.account === account);
  return own.length > 0 && own.every(({ standing }) => standing === "absent");
}

/** A membership lapses once the accounts that the org knows have left, so a linked one cannot keep it alive. */
export const unlessLapsed = (membership: Membership | undefined, seen: Sighting[]): Membership | undefined =>
  membership?.removed || membership?.accounts.some((account) => !hasLeft(account, seen)) ? membership : undefined;

/** The one answer to "is this account a member of this org right now, and as what?" */
export function roleIn(
  org: Org,
  membership: Membership | undefined,
  account: string,
  seen: Sighting[],
): Role | undefined {
  if (membership?.removed) return undefined;
  // Leaving the company closes every door, so one deactivated account counts against the person's others.
  if (seen.some(({ standing }) => standing === "deactivated")) return undefined;
  if (hasLeft(account, seen)) return undefined;
  if (membership?.listed) return storedRole(membership);

  const granted = membership?.granted ?? "member";
  const inOrg = seen.filter(({ space, standing }) => standing !== "absent" && org.spaces.includes(space));
  if (!org.source && inOrg.some(({ admin }) => admin)) return higherOf("admin", granted);
  const vouchedFor = ({ standing, groups }: Sighting) =>
    standing === "staff" || groups.some((group) => org.discordRoles.includes(group));
  return membership?.admitted || inOrg.some(vouchedFor) ? granted : undefined;
}
