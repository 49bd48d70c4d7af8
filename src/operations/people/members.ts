import { type Asker, askerIn } from "../../identity/asker.ts";
import { shutOut } from "../../identity/merge.ts";
import type { Org } from "../../identity/org.ts";
import { platformOf } from "../../identity/org.ts";
import {
  type Membership,
  membershipIn,
  ROLES,
  type Role,
  rankOf,
  statedRole,
  storedRole,
} from "../../identity/person.ts";
import { inlineCode, plain } from "../../messaging/markdown/escape.ts";
import { delivered, persist } from "../../messaging/messenger.ts";
import { Problem } from "../../runtime/problem.ts";
import { adminSeatOf } from "../seats.ts";
import { planDeparture } from "../sharing/departures.ts";
import { type Changing, deedBy, type Within } from "./changing.ts";
import { accountNamed, admitted, nameAmong, rosterOf, withMembership } from "./roster.ts";

/** An admin's request about one person. */
export interface Order {
  asker: Asker;
  /** An account, or a member's name. */
  whom: string;
  /** The workspace or server that it was given in. */
  space?: string;
}

interface Target {
  account: string;
  name: string;
  /** Undefined unless they are a member now. */
  role?: Role;
  listed: boolean;
  /** One of the spaces in question has the account. */
  present: boolean;
}

export const aRole = (role: Role): string => `${role === "member" ? "a" : "an"} ${role}`;

function standingOf(membership: Membership | undefined): string | undefined {
  if (!membership) return undefined;
  return membership.removed ? "removed" : `${storedRole(membership)}${membership.admitted ? ", admitted" : ""}`;
}

/** What admins do to members. */
export function memberOperations(services: Changing) {
  const { catalog, directory, identify, messenger, change } = services;

  /** Kept before anything changes, or a promotion that was resumed would go up a second step. */
  async function targetOf(org: Org, { whom, space }: Order, { journal, signal }: Within): Promise<Target> {
    const target = await journal.step("target", async () => {
      const account = await accountNamed(directory, org, whom);
      const seen = await nameAmong(messenger, account, space ? [...org.spaces, space] : org.spaces, signal);
      const role = (await askerIn(identify, org, account))?.seats[0]?.role;
      const { name = seen ?? account, listed = false } = membershipIn(await directory.personOf(account), org._id) ?? {};
      return { account, name, role, listed, present: seen !== undefined };
    });
    await journal.flush();
    return target;
  }

  /** The default org has no manifest to bring its admins back, so they are the platform's alone. */
  async function refuseIfPlatformAdmin(org: Org, { account, name }: Target, signal: AbortSignal) {
    if (org.source) return;
    for (const each of (await directory.personOf(account))?.accounts ?? [account]) {
      const space = org.spaces.find((id) => platformOf(id) === platformOf(each));
      if (space && (await persist(signal, async () => messenger.find(space)?.profile(each, space)))?.admin)
        throw new Problem(`${plain(name)} is an admin here because they are one on the platform. Change it there.`);
    }
  }

  /** The rules of every change: nobody touches someone above them, and an org keeps someone in its highest role. */
  function alter(asker: Asker, action: string, { account, name }: Target, altered: (held: Membership) => Membership) {
    const { org, role: own } = adminSeatOf(asker);
    return change(async () => {
      const stored = await directory.personOf(account);
      const person = withMembership(stored, { orgId: org._id, account, name }, altered);
      const [before, after] = [membershipIn(stored, org._id), membershipIn(person, org._id)];
      const role = before ? storedRole(before) : "member";
      if (rankOf(role) > rankOf(own)) throw new Problem(`${plain(name)} is an owner, so only an owner can do that.`);
      const [was, now] = [before, after].map(standingOf);
      if (was === now) return undefined;
      const holds = (each?: Membership) => each && !each.removed && rankOf(storedRole(each)) >= rankOf(role);
      if (org.source && role !== "member" && holds(before) && !holds(after)) {
        const others = (await rosterOf(directory, org._id)).filter(({ personId }) => personId !== person._id);
        if (!others.some(holds)) throw new Problem(`${plain(name)} is the last ${role}. Promote someone else first.`);
      }
      const deed = { orgId: org._id, action, target: `${name} (${account})`, result: `now ${now}` };
      const left = after?.removed ? await planDeparture(catalog, asker, person._id, org._id) : undefined;
      return { ...left, people: [person], deeds: [deedBy(asker, deed), ...(left?.deeds ?? [])] };
    });
  }

  return {
    list: (asker: Asker) => rosterOf(directory, adminSeatOf(asker).org._id),

    async admit(order: Order, run: Within): Promise<Target> {
      const { org } = adminSeatOf(order.asker);
      const target = await targetOf(org, order, run);
      const { account, name, role, present, listed } = target;
      if (role) throw new Problem(`${plain(name)} is ${aRole(role)} of ${plain(org.name)} already.`);
      // In a DM all of a person's orgs count, so an admin must not be able to enrol just anyone.
      if (!present && !listed)
        throw new Problem(`I can't find ${inlineCode(account)} in a workspace or server of ${plain(org.name)}.`);
      await alter(order.asker, "admit", target, admitted);
      const text = `${plain(order.asker.name)} has made you a member of ${plain(org.name)}.`;
      await delivered(messenger.post({ account }, { text }, { ...run, journal: run.journal.within("news") }));
      return target;
    },

    async remove(order: Order, run: Within): Promise<Target> {
      const { org } = adminSeatOf(order.asker);
      const target = await targetOf(org, order, run);
      if (!target.present && !membershipIn(await directory.personOf(target.account), org._id))
        throw new Problem(`${plain(org.name)} does not know ${inlineCode(target.account)}.`);
      await refuseIfPlatformAdmin(org, target, run.signal);
      await alter(order.asker, "remove", target, shutOut);
      return target;
    },

    /** One step up or down among member, admin and owner. Gives the new role. */
    async move(order: Order, action: "promote" | "demote", run: Within): Promise<{ name: string; role: Role }> {
      const { org, role: own } = adminSeatOf(order.asker);
      const target = await targetOf(org, order, run);
      const who = plain(target.name);
      if (!target.role) throw new Problem(`${who} is not a member of ${plain(org.name)}.`);
      const role = ROLES[ROLES.indexOf(target.role) + (action === "promote" ? -1 : 1)];
      if (!role) throw new Problem(`${who} is ${aRole(target.role)}, and there is no role to ${action} them to.`);
      if (rankOf(role) > rankOf(own)) throw new Problem("Only an owner can make an owner.");
      if (role === "member") await refuseIfPlatformAdmin(org, target, run.signal);
      await alter(order.asker, action, target, (held) => {
        if (held.removed) throw new Problem(`${who} has been removed.`);
        const stated = statedRole(held);
        if (!stated) return { ...held, role: undefined, granted: role === "member" ? undefined : role };
        throw new Problem(
          `The operator's manifest gives ${who} \`role: ${stated}\`, so only the operator can change it.`,
        );
      });
      return { name: target.name, role };
    },
  };
}
