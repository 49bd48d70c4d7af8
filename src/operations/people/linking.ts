import { type Asker, askerIn } from "../../identity/asker.ts";
import type { Person } from "../../identity/person.ts";
import { dayOf, type Usage, usageId } from "../../ledger/budgets.ts";
import { DURABLY, isDuplicate } from "../../runtime/mongo/collection.ts";
import { Problem } from "../../runtime/problem.ts";
import { type Changing, deedBy, type Within } from "./changing.ts";
import { openLinkOffers, type Party } from "./link-offers.ts";
import { checkLink, orStranger, planLink, planUnlink } from "./link-plan.ts";
import { nameAmong } from "./roster.ts";

const deedsOf = (asker: Asker, action: string, accounts: string[], people: Person[]) =>
  [...new Set(people.flatMap(({ memberships }) => memberships.map(({ orgId }) => orgId)))].map((orgId) =>
    deedBy(asker, { orgId, action, target: accounts.join(" and ") }),
  );

/**
 * One account issues a code, the other enters it, and then each confirms with both named. So neither a code that was
 * given away nor one that was slipped to someone links anything.
 */
export async function linkOperations(services: Changing) {
  const { storage, directory, catalog, connections, identify, messenger, change } = services;
  const offers = await openLinkOffers(storage);
  const holderOf = async (account: string) => orStranger(await directory.personOf(account), account);
  const ownedBy = (...people: Person[]) => catalog.find({ ownerId: { $in: people.map(({ _id }) => _id) } });

  /** A role from chat outlasts its holder's leaving on record, and the other account's standing must not revive it. */
  async function withoutLapsedRoles(account: string): Promise<Person> {
    const person = await holderOf(account);
    const memberships = person.memberships.map(async (held) => {
      const org = held.granted && (await directory.orgWith(held.orgId));
      return !org || (await askerIn(identify, org, account)) ? held : { ...held, granted: undefined };
    });
    return { ...person, memberships: await Promise.all(memberships) };
  }

  /** Today's tokens count against the heir too. They also stay where they are, in case the two are unlinked. */
  async function addUsage(from: string, heir: string, runId: string) {
    const usage = storage.db.collection<Usage & { added?: string[] }>("usage");
    for (const { orgId, day, tokens } of await usage.find({ personId: from, day: dayOf() }).toArray()) {
      const once = { _id: usageId(day, orgId, heir), added: { $ne: runId } };
      const update = { $inc: { tokens }, $push: { added: runId }, $setOnInsert: { orgId, personId: heir, day } };
      await usage.updateOne(once, update, { upsert: true, ...DURABLY }).catch((error) => {
        if (!isDuplicate(error)) throw error;
      });
    }
  }

  return {
    issue: ({ account, name }: Asker) => offers.issue({ account, name }),
    awaiting: offers.awaiting,
    agree: offers.agree,
    cancel: offers.cancel,

    /** The account that enters a code need not be a member anywhere. */
    async claim(code: string, account: string, space: string | undefined, { id, signal }: Within) {
      const name = (await nameAmong(messenger, account, space ? [space] : [], signal)) ?? account;
      const offer = await offers.claim(code, { account, name }, id);
      checkLink(await holderOf(offer.issuer.account), await holderOf(account));
      return offer;
    },

    /** The issuer's confirmation, which makes the link. Gives the account that has joined theirs. */
    async confirm(offerId: string, asker: Asker, run: Within): Promise<Party> {
      const { claimant } = await run.journal.step("offer", () => offers.use(offerId, asker.account, run.id));
      await run.journal.flush();
      const accounts: [string, string] = [asker.account, claimant.account];
      await change(async () => {
        const [kept, joining] = await Promise.all([withoutLapsedRoles(accounts[0]), withoutLapsedRoles(accounts[1])]);
        if (kept._id === joining._id) return undefined;
        const deeds = deedsOf(asker, "link accounts", accounts, [kept, joining]);
        return {
          ...planLink(kept, joining, { accounts, names: [asker.name, claimant.name] }, await ownedBy(kept, joining)),
          deeds,
        };
      });
      const person = await holderOf(asker.account);
      for (const { formerId } of person.links?.filter((link) => link.accounts[1] === claimant.account) ?? []) {
        await addUsage(formerId, person._id, run.id);
        await connections.handOver(formerId, person._id);
        // A run that waits for one of their credentials is woken by the person that they now are.
        await storage.db
          .collection("invitations")
          .updateMany({ personId: formerId }, { $set: { personId: person._id } });
      }
      return claimant;
    },

    /** Gives the two accounts. Credentials are revoked, since there is no telling whose each one is. */
    async unlink(asker: Asker, run: Within): Promise<string[]> {
      const linked = await run.journal.step("person", () => holderOf(asker.account));
      const accounts = linked.links?.[0]?.accounts;
      if (!accounts) {
        const listed = "The operator's manifest lists your accounts together, so only the operator can part them.";
        throw new Problem(linked.accounts.length > 1 ? listed : "You have no linked account.");
      }
      await run.journal.flush();
      for (const held of await connections.of(linked._id)) await connections.revoke(held);
      await change(async () => {
        const person = await holderOf(asker.account);
        const link = person.links?.find((each) => each.accounts[1] === accounts[1]);
        const deeds = deedsOf(asker, "unlink accounts", accounts, [person]);
        return link && { ...planUnlink(person, link, await ownedBy(person)), deeds };
      });
      return accounts;
    },
  };
}
