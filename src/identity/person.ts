import { Schema } from "mongoose";
import { uniqueWhereSet } from "../runtime/mongo/collection.ts";

export const ROLES = ["owner", "admin", "member"] as const;
export type Role = (typeof ROLES)[number];

/** Greater for a role with more rights. */
export const rankOf = (role: Role): number => ROLES.length - ROLES.indexOf(role);
export const higherOf = (a: Role, b: Role): Role => (rankOf(a) > rankOf(b) ? a : b);

export interface Membership {
  orgId: string;
  name: string;
  /** What the manifest says, if it says so. For someone unlisted, what the platform said at first contact. */
  role?: Role;
  /** What an admin has made them in chat. */
  granted?: Role;
  /** The accounts by which this org knows the person. */
  accounts: string[];
  /** A manifest lists the person. Otherwise, unless admitted, they are a member only for as long as the platform vouches for them. */
  listed: boolean;
  /** An admin has let the person in. */
  admitted?: boolean;
  /** An admin has shut the person out, whatever the platform says. */
  removed?: boolean;
  /** Tickets to what is in the Market. They are the membership's, and end with it. */
  subscriptions?: string[];
}

/** Two accounts whose holder has shown in chat that they are one person. */
export interface AccountLink {
  /** The one whose person kept their id, and the one that joined it. */
  accounts: [string, string];
  /** What each was called. */
  names: [string, string];
  /** The id that the second had, and gets back if they are unlinked. */
  formerId: string;
  /** The resources that the second owned, which go back with it. */
  brought: string[];
}

export interface Person {
  _id: string;
  /** The accounts of all their memberships and links. An account belongs to one person. */
  accounts: string[];
  memberships: Membership[];
  links?: AccountLink[];
}

const membership = new Schema<Membership>(
  {
    orgId: String,
    name: String,
    role: String,
    granted: String,
    accounts: [String],
    listed: Boolean,
    admitted: Boolean,
    removed: Boolean,
    subscriptions: { type: [String], default: undefined },
  },
  { _id: false },
);

const link = new Schema<AccountLink>(
  { accounts: [String], names: [String], formerId: String, brought: [String] },
  { _id: false },
);

export const personSchema = new Schema<Person>({
  _id: String,
  accounts: [String],
  memberships: [membership],
  links: { type: [link], default: undefined },
})
  .index({ "links.formerId": 1 }, { sparse: true })
  .index({ accounts: 1 }, uniqueWhereSet("accounts"))
  .index({ "memberships.subscriptions": 1 }, { sparse: true })
  .index({ "memberships.orgId": 1 });

export const membershipIn = (person: Person | undefined, orgId: string): Membership | undefined =>
  person?.memberships.find((each) => each.orgId === orgId);

/** The role that a manifest states, which chat cannot change. */
export const statedRole = ({ listed, role }: Membership): Role | undefined => (listed ? role : undefined);

/** A member's role, as far as it is known without asking their platform. */
export const storedRole = (membership: Membership): Role =>
  statedRole(membership) ?? higherOf(membership.role ?? "member", membership.granted ?? "member");
