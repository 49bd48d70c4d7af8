import type { Resource } from "../../catalog/resource.ts";
import type { Asker } from "../../identity/asker.ts";
import { LARGEST_ATTACHMENT } from "../../messaging/card.ts";
import type { Sending } from "../../messaging/messenger.ts";
import { idOf } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import { committer } from "../apply/commit.ts";
import { administers, isShared, knownAs, knownTo, owns, refuse, whyKept } from "../authoring/rights.ts";
import { deedOf } from "../authoring/save.ts";
import type { Operating } from "../operating.ts";
import { homeFor } from "../seats.ts";
import { readershipText } from "./audiences.ts";
import { partsOf, withPending, writesFor } from "./changes.ts";
import { dossierOf } from "./dossier.ts";
import { type Proposal, propose } from "./proposal.ts";
import { reviewer, sendFiles } from "./review.ts";
import { type From, planWithdrawal } from "./withdrawal.ts";

type Named = Pick<Resource, "kind" | "name">;

/** An owner's wish to publish, as it was shown to them. */
export interface Wish {
  id: string;
  /** `org`, `market`, or groups. Left out, those who have it now, or else the org. */
  words?: string;
  /** Stands for all that they were shown. */
  seen: string;
}

export type Sharing = ReturnType<typeof sharingOf>;

const seenOf = ({ parts }: Proposal) =>
  idOf(JSON.stringify(parts.map(({ resource, proposed }) => [resource.name, proposed])));
const named = ({ kind, name }: Named): Named => ({ kind, name });
const reviewsOf = ({ pending = [] }: Resource) => pending.map(({ review }) => review);

/** How owners publish, and how they and admins take it back. A `Problem` says why not. */
export function sharingOf(services: Operating) {
  const { catalog, approvals, runner } = services;
  const [commit, submit] = [committer(services), reviewer(services)];

  async function withdrawable(asker: Asker, id: string): Promise<Resource> {
    const resource = await knownAs(catalog, asker, id);
    refuse(whyKept(asker, resource));
    if (!isShared(resource) && !resource.pending)
      throw new Problem("It is not shared, so there is nothing to withdraw.");
    return resource;
  }

  const closeCards = (reviews: string[], signal: AbortSignal) =>
    Promise.all(reviews.map((review) => approvals.withdrawAll(review, signal)));

  return {
    /** What a review would be of. Nothing is stored. */
    async preview(asker: Asker, id: string, words?: string) {
      const proposal = await propose(services, asker, id, words);
      const { summary } = await dossierOf(catalog, proposal.org, proposal.parts);
      const wish: Wish = { id, words, seen: seenOf(proposal) };
      return { summary, wish, behind: proposal.behind.map(named) };
    },

    /** Starts the review `review`, in the place of any earlier one. False if it is no longer what its owner saw. */
    async publish(
      asker: Asker,
      { id, words, seen }: Wish,
      review: string,
      { journal, signal }: Sending,
    ): Promise<boolean> {
      if (await runner.latest({ lane: review })) {
        if (journal.resumed) return true;
        throw new Problem("You have already asked for that review.");
      }
      const asked = await commit(async () => {
        const proposal = await propose(services, asker, id, words);
        if (seenOf(proposal) !== seen) return { result: undefined };
        const { org, root, parts, drafts } = proposal;
        const earlier = await catalog.find({ ownerId: root.ownerId, "pending.root": id });
        const touched = new Map([...earlier, ...parts.map(({ resource }) => resource)].map((each) => [each._id, each]));
        const changed = Array.from(touched.values(), (resource) => {
          const added = parts
            .filter((part) => part.resource._id === resource._id)
            .map(({ proposed }) => ({ ...proposed, review }));
          return withPending(resource, (each) => each.root !== id, added);
        });
        const deeds = parts.map(({ resource }) => deedOf(asker, "request review", resource));
        // Nobody gets anything new yet, so no index is out of date.
        const writes = { ...(await writesFor(catalog, org._id, changed, deeds)), only: [] };
        return { result: proposal, drafts, writes };
      });
      if (!asked) return false;
      const { org, root, parts } = asked;
      const superseded = root.pending?.filter((each) => each.root === id && each.review !== review) ?? [];
      await closeCards(
        superseded.map((each) => each.review),
        signal,
      );
      const input = {
        org: { _id: org._id, name: org.name },
        owner: { personId: asker.personId, account: asker.account, name: asker.name },
        root: { _id: id, ownerName: root.ownerName, ...named(root) },
        size: parts.length,
      };
      await submit({ id: review, lane: review, input, actor: asker.account });
      return true;
    },

    /** DMs an admin all the manifests and uploads of an open review. Gives the names of those that could not be sent. */
    async sendPapers(asker: Asker, orgId: string, review: string, sending: Sending): Promise<string[]> {
      const parts = await partsOf(catalog, orgId, review);
      const root = parts[0]?.resource;
      if (!root || !administers(asker, root)) throw new Problem("That review has ended, or is not yours to decide.");
      const { files, uploads } = await dossierOf(catalog, homeFor(asker, root), parts);
      const unsent = await sendFiles(services, asker.account, files, sending);
      for (const { id, name, size } of uploads) {
        const file = size <= LARGEST_ATTACHMENT && { name, bytes: await catalog.uploads.read(id) };
        const part = { ...sending, journal: sending.journal.within(id) };
        unsent.push(...(file ? await sendFiles(services, asker.account, [file], part) : [name]));
      }
      return unsent;
    },

    /** Who has a resource now, for someone who may withdraw it. */
    async standing(asker: Asker, id: string) {
      const resource = await withdrawable(asker, id);
      const [market, shared] = [resource.market !== undefined, isShared(resource)];
      const readers = readershipText(homeFor(asker, resource), { audiences: resource.sharedWith, market });
      return {
        ...named(resource),
        market,
        readers: shared ? readers : undefined,
        pending: resource.pending !== undefined,
      };
    },

    /** It holds from the next turn on. Gives what it needed of its owner's that is still shared. */
    async withdraw(asker: Asker, id: string, from: From, { journal, signal }: Sending) {
      const resource = await journal.step("resource", () => withdrawable(asker, id));
      await journal.flush();
      await commit(async () => {
        const [now] = await catalog.find({ _id: id });
        const stands = now && (now.pending || (from === "market" ? now.market : now.reviewed));
        const writes = stands ? await planWithdrawal(catalog, asker, now.orgId, [[now, from]]) : undefined;
        return { result: undefined, writes };
      });
      await closeCards(reviewsOf(resource), signal);
      const { ownerId, needs } = resource;
      const left = (await knownTo(catalog, asker)).filter(
        (each) => needs.includes(each._id) && each.ownerId === ownerId && !each.source && isShared(each),
      );
      const owner = owns(asker, resource) ? [] : await services.directory.accountsOf(ownerId);
      return { ...named(resource), owner, left: left.map((each) => ({ id: each._id, ...named(each) })) };
    },
  };
}
