import type { Listed } from "../../catalog/catalog.ts";
import { nounOf } from "../../catalog/kind.ts";
import type { Resource } from "../../catalog/resource.ts";
import { listingOf, ticketFor } from "../../catalog/tickets.ts";
import type { Written } from "../../catalog/written.ts";
import type { Asker } from "../../identity/asker.ts";
import { membershipIn } from "../../identity/person.ts";
import { idOf } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import { bestStubs } from "../../tools/stub-search.ts";
import { labelOf } from "../authoring/rights.ts";
import { originOf } from "../manifests/placeholders.ts";
import type { Operating } from "../operating.ts";
import { changer, deedBy } from "../people/changing.ts";
import { withMembership } from "../people/roster.ts";
import { seatOf } from "../seats.ts";

const MOST_SUBSCRIPTIONS = 100;

/** A listing, as one person finds it. */
export interface Offering extends Listed {
  orgName: string;
  subscribed: boolean;
}

/** One of the resources that a subscription brings. It says nothing of what is inside. */
export interface Brought extends Pick<Resource, "kind" | "name"> {
  description: string;
  origins: string[];
  /** Each subscriber connects their own account. */
  personal: boolean;
  /** The asker holds its ticket. */
  held: boolean;
}

export interface Details extends Pick<Resource, "ownerName"> {
  orgName: string;
  root: Brought;
  needs: Brought[];
  /** The asker's org has it without subscribing. */
  own: boolean;
  /** Stands for all that it brings, to tell `subscribe` that it has been shown. */
  seen: string;
}

export type Market = ReturnType<typeof marketOf>;

const ticketsOf = ({ seats }: Asker) => seats.flatMap(({ subscriptions }) => subscriptions);
const seenOf = (brought: Resource[]) => idOf(...brought.map(({ _id }) => _id).sort());

/** The listings of all the orgs of this installation, and each member's subscriptions to them. */
export function marketOf(services: Operating) {
  const { catalog, directory } = services;
  const change = changer(services);

  async function listingAt(listing: string) {
    const brought = await catalog.broughtBy(listing);
    const root = brought.find((each) => each.listing === listing);
    if (!root) throw new Problem("That is no longer in the Market.");
    return { root, brought };
  }

  /** Stores a member's tickets as `altered` has them. Those of listings that have ended are dropped on the way. */
  async function ticketsAltered(asker: Asker, orgIds: string[], altered: (held: string[]) => string[]) {
    let person = await directory.personOf(asker.account);
    const changedIn: string[] = [];
    for (const orgId of orgIds) {
      const { subscriptions: held = [], removed } = membershipIn(person, orgId) ?? { removed: true };
      if (removed) throw new Problem("You are no longer a member here.");
      const standing = await catalog.find({ listing: { $in: held.map(listingOf) } });
      const live = held.filter((ticket) => standing.some(({ listing }) => listing === listingOf(ticket)));
      const subscriptions = [...new Set(altered(live))];
      if (String(subscriptions) === String(live)) continue;
      if (new Set(subscriptions.map(listingOf)).size > MOST_SUBSCRIPTIONS)
        throw new Problem(`A person can have ${MOST_SUBSCRIPTIONS} subscriptions. Leave one first.`);
      person = withMembership(person, { ...asker, orgId }, (membership) => ({ ...membership, subscriptions }));
      changedIn.push(orgId);
    }
    return { people: person && changedIn.length > 0 ? [person] : [], changedIn };
  }

  function alter(
    asker: Asker,
    action: string,
    root: Resource,
    orgIds: string[],
    altered: (held: string[]) => string[],
  ) {
    return change(async () => {
      const { people, changedIn } = await ticketsAltered(asker, orgIds, altered);
      const deeds = changedIn.map((orgId) => deedBy(asker, { orgId, action, target: labelOf(root) }));
      return people.length > 0 ? { people, deeds } : undefined;
    });
  }

  return {
    /** The listings that match `words`, best first. With none, all of them by name. */
    async search(asker: Asker, words = ""): Promise<Offering[]> {
      const held = new Set(ticketsOf(asker));
      const [listed, orgs] = await Promise.all([catalog.listed([...held]), directory.allOrgs()]);
      const orgNames = new Map(orgs.map(({ _id, name }) => [_id, name]));
      const all = listed.map((each) => ({
        ...each,
        orgName: orgNames.get(each.orgId) ?? "",
        subscribed: held.has(each.listing),
      }));
      if (!words) return all.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
      const exact = all.find(({ listing }) => listing === words);
      const texts = all.map((offering) => {
        const { kind, name, ownerName, orgName, description } = offering;
        return { offering, description, name: `${name} ${nounOf(kind)} ${ownerName} ${orgName}`, private: false };
      });
      return exact ? [exact] : bestStubs(words, texts, texts.length).map(({ offering }) => offering);
    },

    async details(asker: Asker, listing: string): Promise<Details> {
      const { root, brought } = await listingAt(listing);
      async function shown(resource: Resource): Promise<Brought> {
        const { kind, name, reviewed, market: { description = "", personal = false } = {} } = resource;
        const { addresses = [] } = reviewed?.written ? await catalog.revisions.read<Written>(reviewed.written) : {};
        const origins = addresses.map((address) => (URL.canParse(address) ? originOf(new URL(address)) : address));
        const held = ticketsOf(asker).includes(ticketFor(listing, resource));
        return { kind, name, description, personal, held, origins: [...new Set(origins)] };
      }
      return {
        ownerName: root.ownerName,
        orgName: (await directory.orgWith(root.orgId))?.name ?? "",
        root: await shown(root),
        needs: await Promise.all(brought.filter((each) => each !== root).map(shown)),
        own: asker.seats.every(({ org }) => org._id === root.orgId),
        seen: seenOf(brought),
      };
    },

    /** False if the listing brings something else than when it was `seen`. */
    async subscribe(asker: Asker, listing: string, seen: string): Promise<boolean> {
      const { root, brought } = await listingAt(listing);
      if (seenOf(brought) !== seen) return false;
      const outside = asker.seats.filter(({ org }) => org._id !== root.orgId);
      if (outside.length === 0) throw new Problem("It is this org's own, so you have it already.");
      const holding = outside.filter(({ subscriptions }) => subscriptions.includes(listing));
      const seats = holding.length > 0 ? holding : [seatOf({ ...asker, seats: outside })];
      const tickets = brought.map((each) => ticketFor(listing, each));
      await alter(
        asker,
        "subscribe",
        root,
        seats.map(({ org }) => org._id),
        (held) => [...held, ...tickets],
      );
      return true;
    },

    async leave(asker: Asker, listing: string): Promise<Pick<Resource, "kind" | "name">> {
      const { root } = await listingAt(listing);
      const orgIds = asker.seats.map(({ org }) => org._id);
      await alter(asker, "leave", root, orgIds, (held) => held.filter((ticket) => listingOf(ticket) !== listing));
      return { kind: root.kind, name: root.name };
    },
  };
}
