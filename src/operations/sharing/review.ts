import type { Decision, Question } from "../../approval/approval.ts";
import { adminsOf, findApprovers } from "../../approval/approvers.ts";
import type { Resource } from "../../catalog/resource.ts";
import { principalIn } from "../../catalog/visibility.ts";
import { type Asker, askerIn } from "../../identity/asker.ts";
import type { Org } from "../../identity/org.ts";
import type { Attachment } from "../../messaging/card.ts";
import { plain } from "../../messaging/markdown/escape.ts";
import { delivered, type Sending } from "../../messaging/messenger.ts";
import { DAY_MS } from "../../runtime/duration.ts";
import { Problem } from "../../runtime/problem.ts";
import { refusalIn } from "../../tools/write.ts";
import { committer } from "../apply/commit.ts";
import { labelOf, titleOf } from "../authoring/rights.ts";
import { deedOf } from "../authoring/save.ts";
import { tellSubscribers } from "../market/news.ts";
import type { Operating } from "../operating.ts";
import { widened } from "./audiences.ts";
import { approved, partsOf, withPending, writesFor } from "./changes.ts";
import { dossierOf, SEND_FILES } from "./dossier.ts";
import { isReviewed, type Part, standingOf } from "./proposal.ts";

const KIND = "review";
const PATIENCE_MS = 7 * DAY_MS;

export interface Review {
  org: Pick<Org, "_id" | "name">;
  owner: Pick<Asker, "personId" | "account" | "name">;
  root: Pick<Resource, "_id" | "kind" | "name" | "ownerName">;
  /** How many resources it has. */
  size: number;
}

/** Sends files by DM, and gives the names of those that could not be sent. */
export async function sendFiles(
  { messenger }: Operating,
  account: string,
  files: Attachment[],
  { journal, signal }: Sending,
) {
  const unsent: string[] = [];
  for (const [at, file] of files.entries()) {
    await messenger.upload({ account }, file, { journal: journal.within(`${at}`), signal }).catch((error) => {
      if (!(error instanceof Problem)) throw error;
      unsent.push(file.name);
    });
  }
  return unsent;
}

/** A review is a durable run that asks the org's admins by DM, and publishes what they were shown. */
export function reviewer(services: Operating) {
  const { runner, approvals, catalog, directory, identify, messenger } = services;
  const [ask, commit] = [approvals.asking(async () => undefined), committer(services)];

  /** Undefined if the review has already been overtaken. */
  async function questionOf(id: string, { org, owner, root, size }: Review, { journal, signal }: Sending) {
    const parts = await partsOf(catalog, org._id, id);
    if (parts.length < size) return undefined;
    const { summary, manifests, files, uploads } = await dossierOf(catalog, org, parts);
    const admins = (await findApprovers(directory, identify, adminsOf(org._id))).flatMap((each) =>
      each.filter(({ account }) => messenger.find(account)).slice(0, 1),
    );
    // A second pair of eyes, wherever there is one.
    const others = admins.filter(({ personId }) => personId !== owner.personId);
    for (const { account } of manifests ? [] : others.length > 0 ? others : admins)
      await sendFiles(services, account, files, { journal: journal.within(account), signal });
    const whole = manifests ?? "The manifests, with every address and instruction, are the files in your DMs.";
    const value = `${id} ${org._id}`;
    return {
      title: `Review of ${labelOf(root)}`,
      text: [`**${plain(owner.name)}** asks to publish:\n${summary}`, whole].join("\n\n"),
      approvers: adminsOf(org._id),
      barred: others.length > 0 ? owner.personId : undefined,
      timeoutMs: PATIENCE_MS,
      more:
        !manifests || uploads.length > 0
          ? { type: "button", action: SEND_FILES, value, label: "Send me its files" }
          : undefined,
    } satisfies Question;
  }

  /** Why an approval can no longer be carried out as it was shown, if it cannot. */
  async function whyVoid({ owner, size }: Review, org: Org, parts: Part[]): Promise<string | undefined> {
    if (parts.length < size) return "a part of it has been deleted, withdrawn or sent for a newer review";
    if (!(await askerIn(identify, org, owner.account))) return "its owner has left";
    const overtaken = parts.find(
      ({ resource, proposed }) => standingOf(resource) !== proposed.replaces && !isReviewed(resource, proposed.version),
    );
    return overtaken && `another review or a withdrawal has since changed ${titleOf(overtaken.resource)}`;
  }

  const stateOf = (id: string, { org }: Review) =>
    Promise.all([directory.orgWith(org._id), partsOf(catalog, org._id, id)]);

  /** Ends the review. Gives the reason if nothing was published. */
  const conclude = (id: string, review: Review, decision: Decision) =>
    commit<string | undefined>(async () => {
      const [org, parts] = await stateOf(id, review);
      if (!org) return { result: "its org is gone" };
      const reason = decision.status === "approved" ? await whyVoid(review, org, parts) : plain(refusalIn(decision));
      const changed = parts.map((part) => {
        const sharedWith = widened(org, part.resource.sharedWith, part.proposed.sharedWith);
        return withPending(reason ? part.resource : approved(part, sharedWith), (each) => each.review !== id);
      });
      const by = decision.votes.at(-1) ?? { name: "nobody" };
      const deeds = changed.map((resource) => {
        const readers = [...resource.sharedWith.map(principalIn), ...(resource.market ? ["market"] : [])];
        const refused = decision.status === "approved" ? "void" : decision.status;
        return {
          ...deedOf(by, "publish", resource),
          result: reason ? refused : `now ${readers.join(", ") || "reviewed"}`,
        };
      });
      return {
        result: reason,
        writes: parts.length > 0 ? await writesFor(catalog, org._id, changed, deeds) : undefined,
      };
    });

  return runner.define<Review>(KIND, async (review, { id, journal, signal, doomed }) => {
    if (doomed) return;
    const at = (key: string) => ({ journal: journal.within(key), signal });
    const question = await journal.scope("question", (journal) => questionOf(id, review, { journal, signal }));
    const decision: Decision = question ? await ask(question, at("admins")) : { status: "withdrawn", votes: [] };

    const before = await journal.step("before", async () => {
      const [org, parts] = await stateOf(id, review);
      const tickets = parts.flatMap(({ resource }) => resource.tickets ?? []);
      const brought = await catalog.find({ tickets: { $in: tickets } });
      const held = Object.fromEntries(brought.map(({ _id, tickets = [] }) => [_id, tickets]));
      const sound = org && decision.status === "approved" && !(await whyVoid(review, org, parts));
      return { tickets, held, publishes: sound ? parts[0]?.proposed.version : undefined };
    });
    await journal.flush();
    const reason = await journal.step("conclude", async () => {
      const refused = await conclude(id, review, decision);
      // A run that was cut off after publishing finds no parts left, and must not report a failure.
      const [root] = await catalog.find({ _id: review.root._id });
      return root && before.publishes && isReviewed(root, before.publishes) ? undefined : refused;
    });
    if (decision.status === "withdrawn") return;

    const title = titleOf(review.root);
    const text = reason ? `Nothing was published of ${title}: ${reason}.` : `Published ${title}.`;
    const told = [review.owner, ...(reason && decision.status === "approved" ? decision.votes : [])];
    for (const account of new Set(told.map(({ account }) => account)))
      await delivered(messenger.post({ account }, { text }, at(`news ${account}`)));
    if (!reason) await tellSubscribers(services, before.tickets, before.held, at("subscribers"));
  });
}
