import type { Asker, Seat } from "../identity/asker.ts";
import type { Org } from "../identity/org.ts";
import { nameKey } from "../runtime/ids.ts";
import { Problem } from "../runtime/problem.ts";

export const isAdmin = ({ role }: Seat): boolean => role !== "member";

/** In a channel a person has one seat. In a DM they may have several, and must then say which org they mean. */
function theOne(seats: Seat[], org: string | undefined): Seat {
  const meant = org === undefined ? seats : seats.filter((seat) => nameKey(seat.org.name) === nameKey(org));
  if (meant[0] && meant.length === 1) return meant[0];
  const names = seats.map((seat) => seat.org.name).join(", ");
  throw new Problem(
    org === undefined
      ? `You are in several orgs (${names}). Do this in a channel of the one that you mean.`
      : `That is not an org that you can do this in. Yours here: ${names}.`,
  );
}

/** The org that a member acts in. */
export const seatOf = ({ seats }: Asker, org?: string): Seat => theOne(seats, org);

/** The org that pays when a person uses a resource: the resource's own if they are in it, and otherwise their first. */
export const homeFor = ({ seats }: Pick<Asker, "seats">, resource?: { orgId: string }): Org =>
  (seats.find(({ org }) => org._id === resource?.orgId) ?? theOne(seats.slice(0, 1), undefined)).org;

/** The org that an admin acts in. Anyone else is refused. */
export function adminSeatOf({ seats }: Asker, org?: string): Seat {
  if (!seats.some(isAdmin)) throw new Problem("Only an admin can do that.");
  return theOne(seats.filter(isAdmin), org);
}
