import type { Stub } from "../../catalog/stub.ts";
import type { Asker } from "../../identity/asker.ts";
import { defaultAgentIn, type Org } from "../../identity/org.ts";
import { plain } from "../../messaging/markdown/escape.ts";
import { persist } from "../../messaging/messenger.ts";
import type { Place } from "../../messaging/port.ts";
import { Problem } from "../../runtime/problem.ts";
import { adminSeatOf, isAdmin } from "../seats.ts";
import { type Changing, deedBy, type Within } from "./changing.ts";

const NOT_AN_ADMIN = "Only an admin can do that.";

/** Only the platform's own event proves where a channel is, so none is ever named by its id. */
export function channelOf({ channel, direct }: Place): string {
  if (direct) throw new Problem("Say that in the channel that you mean.");
  return channel;
}

function refuseIfListed(org: Org | undefined, channel: string) {
  if (org?.channels.some(({ id }) => id === channel))
    throw new Problem(
      `The operator's manifest gives this channel to ${plain(org.name)}, so only the operator can move it.`,
    );
}

const othersIn = ({ defaults = [] }: Org, channel: string) => defaults.filter(({ id }) => id !== channel);

/** For the log of the org that gains the channel, and of the one that loses it. */
const moved = (asker: Asker, action: string, target: string, orgs: (Org | undefined)[]) =>
  orgs.flatMap((org) => (org ? [deedBy(asker, { orgId: org._id, action, target })] : []));

/** Which org a channel belongs to, and which agent answers there. */
export function channelOperations(services: Changing) {
  const { directory, identify, messenger, change } = services;

  /** Where an account is an admin, whatever this channel's org. `rules`: they have the say over the channel's space. */
  async function powersOf(account: string, { space }: Place, signal: AbortSignal) {
    const nowhere = { channel: "", direct: true, space };
    const [identity, home] = await Promise.all([identify(account, nowhere), directory.orgAt(nowhere)]);
    if (!space || identity.is !== "member") throw new Problem(NOT_AN_ADMIN);
    const asker = { ...identity.asker, seats: identity.asker.seats.filter(isAdmin) };
    if (asker.seats.length === 0) throw new Problem(NOT_AN_ADMIN);
    const administers = (org: Org) => asker.seats.some((seat) => seat.org._id === org._id);
    const rules = home
      ? administers(home)
      : (await persist(signal, () => messenger.on(space).profile(account, space))).admin;
    return { asker, home, rules, administers };
  }

  function destinationOf(asker: Asker, home: Org | undefined, named: string | undefined): Org {
    if (named !== undefined) return adminSeatOf(asker, named).org;
    const [only, ...more] = asker.seats.map(({ org }) => org).filter(({ _id }) => _id !== home?._id);
    if (!only) throw new Problem("You administer no other org to bind this channel to.");
    if (more.length > 0)
      throw new Problem(`Say which org: ${[only, ...more].map(({ name }) => plain(name)).join(", ")}.`);
    return only;
  }

  async function current({ _id, name }: Org): Promise<Org> {
    const org = await directory.orgWith(_id);
    if (!org) throw new Problem(`${plain(name)} no longer exists.`);
    return org;
  }

  return {
    async bind(account: string, place: Place, named: string | undefined, run: Within): Promise<Org> {
      const channel = channelOf(place);
      const { asker, home, rules } = await powersOf(account, place, run.signal);
      if (!rules) {
        const whose = home ? `${plain(home.name)}, whose space this is,` : "this workspace or server";
        throw new Problem(`Only an admin of ${whose} can bind its channels.`);
      }
      const to = destinationOf(asker, home, named);
      await change(async () => {
        const holder = await directory.orgAt(place);
        refuseIfListed(holder, channel);
        if (holder?._id === to._id) return undefined;
        if (holder?.bound?.includes(channel))
          throw new Problem(`This channel is bound to ${plain(holder.name)}. Unbind it first.`);
        const [org, deeds] = [await current(to), moved(asker, "bind channel", `${channel} to ${to.name}`, [to, home])];
        return { orgs: [{ ...org, bound: [...(org.bound ?? []), channel] }], deeds };
      });
      return to;
    },

    /** Either side may end a binding. Gives the org that has the channel now. */
    async unbind(account: string, place: Place, run: Within): Promise<Org | undefined> {
      const channel = channelOf(place);
      const { asker, home, rules, administers } = await powersOf(account, place, run.signal);
      const from = await run.journal.step("holder", async () => {
        const holder = await directory.orgAt(place);
        if (!rules && !(holder && administers(holder))) throw new Problem(NOT_AN_ADMIN);
        refuseIfListed(holder, channel);
        if (!holder?.bound?.includes(channel)) throw new Problem("This channel is not bound to another org.");
        return holder;
      });
      await run.journal.flush();
      await change(async () => {
        const org = await current(from);
        if (!org.bound?.includes(channel)) return undefined;
        return {
          orgs: [{ ...org, bound: org.bound.filter((id) => id !== channel), defaults: othersIn(org, channel) }],
          deeds: moved(asker, "unbind channel", `${channel} from ${from.name}`, [from, home]),
        };
      });
      return home;
    },

    /** With no agent, clears the default. */
    async setDefault(asker: Asker, place: Place, agent: Stub | undefined): Promise<void> {
      const [channel, seat] = [channelOf(place), adminSeatOf(asker)];
      await change(async () => {
        const org = await current(seat.org);
        if (org.channels.some((each) => each.id === channel && each.agent))
          throw new Problem("The operator's manifest names this channel's agent, so only the operator can change it.");
        if (defaultAgentIn(org, channel) === agent?.id) return undefined;
        const deed = { orgId: org._id, action: "set default agent", target: `${channel}: ${agent?.name ?? "Auto"}` };
        const defaults = [...othersIn(org, channel), ...(agent ? [{ id: channel, agent: agent.id }] : [])];
        return { orgs: [{ ...org, defaults }], deeds: [deedBy(asker, deed)] };
      });
    },
  };
}
