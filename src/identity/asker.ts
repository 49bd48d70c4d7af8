import type { Directory } from "./directory.ts";
import { type Org, platformOf } from "./org.ts";
import { membershipIn, type Person, type Role } from "./person.ts";
import { principalsOf } from "./principals.ts";
import type { PlatformWord } from "./profile.ts";
import { roleIn, type Sighting, unlessLapsed } from "./standing.ts";

/** A person's rights in one org, as of now. */
export interface Seat {
  org: Org;
  role: Role;
  principals: string[];
  subscriptions: string[];
}

export interface Asker {
  personId: string;
  /** Ids that they had before they linked their accounts, which earlier runs and votes still carry. */
  formerIds?: string[];
  account: string;
  name: string;
  /** In a channel, the one for the place's org. In a DM, all that the person has. Never empty. */
  seats: Seat[];
}

/** Every id that stands for the asker. */
export const idsOf = ({ personId, formerIds = [] }: Asker): string[] => [personId, ...formerIds];

export type Identity =
  | { is: "member"; asker: Asker }
  /** `org` is the one that they would have to join. */
  | { is: "outsider"; org?: Org }
  | { is: "in an unknown space"; space: string };

export interface Whereabouts {
  space?: string;
  channel: string;
  direct: boolean;
}

export type Identify = (account: string, place: Whereabouts) => Promise<Identity>;

/** An account's holder with their seat in one org, where there is no channel to say which. Undefined if they have none. */
export async function askerIn(identify: Identify, org: Org, account: string): Promise<Asker | undefined> {
  const space = org.spaces.find((each) => platformOf(each) === platformOf(account));
  const identity = await identify(account, { direct: true, channel: "", space });
  if (identity.is !== "member") return undefined;
  const seats = identity.asker.seats.filter((seat) => seat.org._id === org._id);
  return seats.length > 0 ? { ...identity.asker, seats } : undefined;
}

/** Works out who is asking from the platform's word and the directory, afresh each time. */
export function identifier(directory: Directory, platforms: PlatformWord): Identify {
  async function sightings(accounts: string[], inUse: string, spaces: string[]): Promise<Sighting[]> {
    const pairs = accounts.flatMap((account) =>
      [...new Set(spaces)]
        .filter((space) => platformOf(space) === platformOf(account))
        .map((space) => ({ account, space })),
    );
    const profiles = await Promise.all(
      pairs.map(({ account, space }) => platforms.profile(account, space, account !== inUse)),
    );
    return pairs.flatMap((pair, at) => (profiles[at] ? [{ ...profiles[at], ...pair }] : []));
  }

  async function assess(org: Org, person: Person | undefined, account: string, place: Whereabouts) {
    const accounts = person?.accounts ?? [account];
    const seen = await sightings(
      accounts,
      account,
      place.space && !place.direct ? [place.space, ...org.spaces] : org.spaces,
    );
    const membership = unlessLapsed(membershipIn(person, org._id), seen);
    const role = roleIn(org, membership, account, seen);
    if (!role) return [];
    const listedAs = membership?.listed ? membership.name : undefined;
    const groups = seen.flatMap((sighting) => sighting.groups);
    const principals = principalsOf(org, { role, listedAs, platformIds: [...accounts, ...groups] });
    const name = listedAs ?? seen.find((sighting) => sighting.account === account)?.name ?? account;
    return [{ name, seat: { org, role, principals, subscriptions: membership?.subscriptions ?? [] } }];
  }

  /** The default org forms at first contact, so a server that the bot joins after its start counts too. */
  async function orgAt(account: string, place: Whereabouts): Promise<Org | undefined> {
    const org = await directory.orgAt(place);
    if (org || !(await directory.defaultLacks(platformOf(account)))) return org;
    const home = await platforms.home(account);
    if (home) await directory.settleDefault(home);
    return directory.orgAt(place);
  }

  return async (account, place) => {
    let [person, here] = await Promise.all([directory.personOf(account), orgAt(account, place)]);
    const orgs = place.direct ? await directory.orgsOpenTo(person, place.space) : here ? [here] : [];
    const held = (await Promise.all(orgs.map((org) => assess(org, person, account, place)))).flat();

    for (const { name, seat } of held.filter(({ seat }) => !membershipIn(person, seat.org._id))) {
      person = await directory.join(account, {
        orgId: seat.org._id,
        name,
        role: seat.role,
        accounts: [account],
        listed: false,
      });
    }
    if (person && held[0]) {
      const [seats, formerIds] = [held.map(({ seat }) => seat), person.links?.map(({ formerId }) => formerId)];
      return { is: "member", asker: { personId: person._id, formerIds, account, name: held[0].name, seats } };
    }
    return place.space && !here ? { is: "in an unknown space", space: place.space } : { is: "outsider", org: here };
  };
}
