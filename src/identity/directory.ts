import { batchedLookup } from "../runtime/batch.ts";
import { newId } from "../runtime/ids.ts";
import { DURABLY, isDuplicate, openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";
import { DEFAULT_ORG, emptyOrg, type Org, orgSchema, platformOf } from "./org.ts";
import { type Membership, type Person, personSchema, storedRole } from "./person.ts";

export interface DirectoryChanges {
  orgs: Org[];
  people: Person[];
  removedOrgs: string[];
  removedPeople: string[];
}

/** A key of its own, so that a manifest's channel comes first even while another org still has it bound. */
const boundKey = (channel: string) => `bound ${channel}`;
const onPlatform = (platform: string) => new RegExp(`^${platform}:`);

export type Directory = Awaited<ReturnType<typeof openDirectory>>;

/** Where people and orgs are stored. Nothing here is cached. */
export async function openDirectory({ connection }: Storage) {
  const [orgs, people] = await Promise.all([
    openCollection(connection, "orgs", orgSchema),
    openCollection(connection, "people", personSchema),
  ]);

  const peopleBy = batchedLookup(
    (accounts) => people.raw.find({ accounts: { $in: accounts } }).toArray(),
    (person) => person.accounts,
  );
  const orgsAt = batchedLookup(
    (ids) =>
      orgs.raw
        .find({ $or: [{ "channels.id": { $in: ids } }, { bound: { $in: ids } }, { spaces: { $in: ids } }] })
        .toArray(),
    (org) => [...org.spaces, ...org.channels.map(({ id }) => id), ...(org.bound ?? []).map(boundKey)],
  );
  const personOf = async (account: string): Promise<Person | undefined> => (await peopleBy([account]))[0];

  /** Records a first contact. Of two at once, one counts. */
  async function join(account: string, membership: Membership): Promise<Person | undefined> {
    const update = { $push: { memberships: membership }, $setOnInsert: { _id: newId(), accounts: [account] } };
    const newcomer = { accounts: account, "memberships.orgId": { $ne: membership.orgId } };
    await people.raw.updateOne(newcomer, update, { upsert: true }).catch((error) => {
      if (!isDuplicate(error)) throw error;
    });
    return personOf(account);
  }

  return {
    personOf,
    /** By a person's id, or by one that they had before a link. */
    accountsOf: async (_id: string): Promise<string[]> =>
      (await people.raw.findOne({ $or: [{ _id }, { "links.formerId": _id }] }))?.accounts ?? [],
    orgWith: (_id: string): Promise<Org | null> => orgs.raw.findOne({ _id }),
    orgNamed: (name: string): Promise<Org | null> => orgs.raw.findOne({ name }),
    /** A channel belongs to its space's org, unless it is bound to another. */
    async orgAt({ channel, space }: { channel: string; space?: string }): Promise<Org | undefined> {
      return (await orgsAt([channel, boundKey(channel), ...(space ? [space] : [])]))[0];
    },
    allOrgs: (): Promise<Org[]> => orgs.model.find().sort("name").lean(),
    /** The orgs that a person is in, and those that might take them in on the platform's word. */
    async orgsOpenTo(person: Person | undefined, space: string | undefined): Promise<Org[]> {
      const joined = { _id: { $in: person?.memberships.map(({ orgId }) => orgId) ?? [] } };
      const others = space
        ? [{ spaces: space }]
        : [{ discordRoles: onPlatform("discord") }, { _id: DEFAULT_ORG, source: { $exists: false } }];
      // Sorted here, since MongoDB would rather walk all of the names' index than sort.
      const found = await orgs.raw.find({ $or: [joined, ...others] }).toArray();
      return found.sort((a, b) => (a.name < b.name ? -1 : 1));
    },
    /** Everyone who is in one of these orgs or has one of these accounts. */
    peopleIn: (orgIds: string[], accounts: string[] = []): Promise<Person[]> =>
      people.model.find({ $or: [{ "memberships.orgId": { $in: orgIds } }, { accounts: { $in: accounts } }] }).lean(),
    holdersOf: (ticket: string): Promise<Person[]> =>
      people.raw.find({ "memberships.subscriptions": ticket }).toArray(),
    async adminsOf(orgId: string): Promise<Membership[]> {
      const above = { $in: ["owner", "admin"] };
      const admin = { orgId, $or: [{ role: above }, { granted: above }], removed: { $ne: true } };
      const admins = await people.model.find({ memberships: { $elemMatch: admin } }, { "memberships.$": 1 }).lean();
      return admins.flatMap(({ memberships }) => memberships).filter((each) => storedRole(each) !== "member");
    },

    join,

    /** While no manifest defines an org, one space of each platform belongs to the default one. */
    async defaultLacks(platform: string): Promise<boolean> {
      const settled = { _id: DEFAULT_ORG, spaces: onPlatform(platform) };
      return !(await orgs.model.exists({ $or: [{ source: { $exists: true } }, settled] }));
    },
    async settleDefault(space: string): Promise<void> {
      const { _id, ...fields } = emptyOrg(DEFAULT_ORG, DEFAULT_ORG);
      await orgs.model.updateOne({ _id }, { $setOnInsert: fields }, { upsert: true });
      const noneYet = { _id, source: { $exists: false }, spaces: { $not: onPlatform(platformOf(space)) } };
      await orgs.model.updateOne(noneYet, { $push: { spaces: space } });
    },

    /** Safe to repeat. Spaces, channels and accounts are unique, so each is taken from its old holder first. */
    async write({ orgs: changedOrgs, people: changedPeople, removedOrgs, removedPeople }: DirectoryChanges) {
      await orgs.model.deleteMany({ _id: { $in: removedOrgs } });
      await people.model.deleteMany({ _id: { $in: removedPeople } });
      const leaving = { orgId: { $in: removedOrgs } };
      for (const org of changedOrgs) {
        const [spaces, id] = [{ $in: org.spaces }, { $in: org.channels.map((channel) => channel.id) }];
        const holders = { _id: { $ne: org._id }, $or: [{ spaces }, { "channels.id": id }, { bound: id }] };
        await orgs.model.updateMany(holders, { $pull: { spaces, channels: { id }, bound: id } });
        await orgs.raw.replaceOne({ _id: org._id }, org, { upsert: true, ...DURABLY });
      }
      const writes = changedPeople.flatMap((person) => {
        const accounts = { $in: person.accounts };
        return [
          { updateMany: { filter: { _id: { $ne: person._id }, accounts }, update: { $pull: { accounts } } } },
          { replaceOne: { filter: { _id: person._id }, replacement: person, upsert: true } },
        ];
      });
      if (writes.length > 0) await people.raw.bulkWrite(writes, DURABLY);
      await people.model.updateMany({ memberships: { $elemMatch: leaving } }, { $pull: { memberships: leaving } });
    },
  };
}
