import { personAsViewer } from "../catalog/visibility.ts";
import type { Runner } from "../durable/runner.ts";
import { type Asker, idsOf } from "../identity/asker.ts";
import type { Audit } from "../ledger/audit.ts";
import type { Sending, Venue } from "../messaging/messenger.ts";
import type { Log } from "../runtime/log.ts";
import { Problem } from "../runtime/problem.ts";
import type { Approval, Decision, Question, Vote } from "./approval.ts";
import { holdsAny } from "./approvers.ts";
import { tallyOf } from "./card.ts";
import { announce, type NoticeServices, redraw, remind } from "./notices.ts";
import { approvalIdAt } from "./store.ts";

/** How long a sweep keeps trying to edit one approval's cards, before it leaves that to a later sweep. */
const PATIENCE_MS = 4000;
const MOST_LISTED = 25;

/** Asks, and parks the branch until it is decided. */
export type Ask = (question: Question, sending: Sending) => Promise<Decision>;

export type Approvals = ReturnType<typeof approvalsOf>;

/** The one mechanism behind HUMAN nodes, a model's writes, unknown outcomes and access requests. */
export function approvalsOf(services: NoticeServices & { audit: Audit }, runner: Runner, log: Log) {
  const { store, audit } = services;

  /** In the org whose approvers were asked. */
  function record({ _id, title, approvers }: Approval, action: string, result: string, voter?: Asker) {
    const held = voter ? personAsViewer(voter).audiences : approvers;
    const [orgId = ""] = approvers.find((each) => held.includes(each))?.split("/") ?? [];
    const by = voter ? { name: voter.name, personId: voter.personId } : { name: "nobody" };
    return audit.record({
      key: `${_id} ${voter?.personId}`,
      orgId,
      category: "decision",
      by,
      action,
      target: title,
      result,
    });
  }

  /** Safe to repeat, and repeated by the sweep until it has been done once. */
  async function deliver(approval: Approval, signal: AbortSignal) {
    const { _id, address, status, votes } = approval;
    if (status === "expired") await record(approval, "expire", status);
    await runner.signal(address, { status, votes } satisfies Decision);
    await redraw(services, _id, signal);
    await store.delivered(_id);
  }

  async function withdraw(id: string, signal: AbortSignal) {
    const closed = await store.close(id, "withdrawn");
    if (closed) await deliver(closed, signal);
  }

  async function attend(approval: Approval) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const expired = approval.status === "open" && approval.expiresAt <= new Date();
    const mine = await (expired ? store.close(approval._id, "expired") : store.claim(approval));
    if (mine) await (mine.status === "open" ? remind(services, mine, signal) : deliver(mine, signal));
  }

  /** Someone who may not decide an approval learns nothing of it. */
  async function decidable(id: string, asker: Asker, cast?: Pick<Vote, "id" | "verdict">): Promise<Approval> {
    const approval = await store.get(id);
    if (!approval || !holdsAny(asker, approval.approvers)) throw new Problem("This is not yours to decide.");
    if (approval.votes.some((vote) => vote.id === cast?.id)) return approval;
    if (approval.status !== "open") throw new Problem(`It is too late. ${tallyOf(approval)}`);
    if (approval.expiresAt <= new Date())
      throw new Problem(`It is too late. ${tallyOf({ ...approval, status: "expired" })}`);
    if (approval.votes.some(({ personId }) => idsOf(asker).includes(personId)))
      throw new Problem("You have already voted.");
    if (idsOf(asker).includes(approval.barred ?? "") && cast && cast.verdict !== "reject")
      throw new Problem("You cannot approve your own run or request.");
    if (cast?.verdict === "skip" && !approval.unknownOutcome) throw new Problem("That is not one of the choices.");
    return approval;
  }

  return {
    decidable,

    /** `venue` says where the card goes, once it is known that one is needed. With none it goes by DM alone. */
    asking(venue: () => Promise<Venue | undefined>): Ask {
      return async (question, { journal, signal }) => {
        const address = journal.address("decision");
        try {
          await journal.scope("asked", async (journal) => {
            // What led to the question must be durable first, or a resumed run could take the answer for another.
            await journal.flush();
            const approval = await store.open(question, address);
            if (approval?.status === "open") await announce(services, approval, await venue(), { journal, signal });
          });
          return (await journal.wait<Decision>("decision", undefined, signal)) ?? { status: "expired", votes: [] };
        } catch (error) {
          if (!signal.aborted) throw error;
          // A run that merely lost its process cannot flush, and its question stands.
          await journal.flush();
          await withdraw(approvalIdAt(address), AbortSignal.timeout(PATIENCE_MS));
          throw error;
        }
      };
    },

    /** The right to decide is checked here, at the click. Throws a `Problem` that says why a vote does not count. */
    async vote(
      id: string,
      asker: Asker,
      cast: Omit<Vote, "personId" | "account" | "name">,
      signal: AbortSignal,
    ): Promise<Approval> {
      const { personId, account, name } = asker;
      for (;;) {
        const read = await decidable(id, asker, cast);
        const counted = read.votes.some((vote) => vote.id === cast.id);
        const approval = counted ? read : await store.vote(read, { ...cast, personId, account, name });
        if (!approval) continue;
        await record(approval, cast.verdict, approval.status, asker);
        await (approval.status === "open" ? redraw(services, id, signal) : deliver(approval, signal));
        return approval;
      }
    },

    waitingFor(asker: Asker): Promise<Approval[]> {
      const undecided = {
        status: "open",
        barred: { $nin: idsOf(asker) },
        "votes.personId": { $nin: idsOf(asker) },
      } as const;
      return store.askedOf(personAsViewer(asker).audiences, undecided, MOST_LISTED);
    },
    /** The runs that have lately asked this person anything, or of those the one given. */
    async runsAsking(asker: Asker, runId?: string): Promise<string[]> {
      const asked = await store.askedOf(
        personAsViewer(asker).audiences,
        runId ? { "address.runId": runId } : {},
        MOST_LISTED,
      );
      return asked.map(({ address }) => address.runId);
    },
    openIn: store.openIn,
    /** For a run that has ended, or for the part of it whose journal keys start with `prefix`. */
    async withdrawAll(runId: string, signal: AbortSignal, prefix = ""): Promise<void> {
      const open = (await store.openIn(runId)).filter(({ address }) => address.key.startsWith(prefix));
      await Promise.all(open.map(({ _id }) => withdraw(_id, signal)));
    },

    /** Expires, reminds, and delivers what a crash left undelivered. Any number of processes may sweep at once. */
    async sweep(): Promise<void> {
      const due = await store.due();
      await Promise.all(
        due.map((each) => attend(each).catch((err) => log.warn({ err }, "an approval will be tried again"))),
      );
    },
  };
}
