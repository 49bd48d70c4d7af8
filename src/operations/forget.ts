import { setTimeout as sleep } from "node:timers/promises";
import type { mongo } from "mongoose";
import { DURABLY } from "../runtime/mongo/collection.ts";
import { BATCH, dropRuns, eraseRuns, runsIn } from "./erase-runs.ts";
import type { Operating } from "./operating.ts";

const POLL_MS = 100;

interface Subject {
  accounts: { $in: string[] };
  /** Their id, and any that they had before a link. */
  ids: { $in: string[] };
}

type Holding = [what: string, collection: string, filter: (subject: Subject) => mongo.Document];

/** What is erased of a person, besides their runs. */
const ERASED: Holding[] = [
  ["questions and answers", "turns", ({ accounts }) => ({ account: accounts })],
  ["summaries of conversations", "summaries", ({ accounts }) => ({ accounts })],
  ["credentials", "connections", ({ ids }) => ({ personId: ids })],
  ["requests to connect", "invitations", ({ ids }) => ({ personId: ids })],
  ["sign-ins under way", "links", ({ ids }) => ({ personId: ids })],
  [
    "link codes",
    "linkOffers",
    ({ accounts }) => ({ $or: [{ "issuer.account": accounts }, { "claimant.account": accounts }] }),
  ],
  ["unsaved drafts", "drafts", ({ accounts }) => ({ account: accounts })],
  ["choices of agent", "selections", ({ accounts }) => ({ account: accounts })],
  ["console sessions", "sessions", ({ ids }) => ({ personId: ids })],
];

/** What stays, and why. */
const KEPT: Holding[] = [
  [
    "audit entries: the org's record, which holds names and none of their words",
    "audit",
    ({ ids }) => ({ personId: ids }),
  ],
  ["resources that they own: others may depend on them", "resources", ({ ids }) => ({ ownerId: ids })],
  [
    "reviews that they asked for: the admins have yet to decide",
    "runs",
    ({ accounts }) => ({ ...unfinishedOf(accounts), kind: "review" }),
  ],
  ["daily token counts: erasing them would renew a budget", "usage", ({ ids }) => ({ personId: ids })],
  [
    "votes in other people's runs: those runs rest on them",
    "approvals",
    ({ accounts }) => ({ "votes.account": accounts }),
  ],
  ["record of accounts and memberships: a removal must go on holding", "people", ({ accounts }) => ({ accounts })],
];

export interface Forgotten {
  accounts: string[];
  erased: [what: string, count: number][];
  kept: [what: string, count: number][];
  /** Runs that had not finished, and were ended. */
  ended: number;
  /** Runs that a process was still carrying out when patience ran out. They are not erased. */
  running: number;
}

type Services = Pick<Operating, "storage" | "directory"> & {
  connections: Pick<Operating["connections"], "of" | "revoke">;
};

/** A review is about resources, which stay, and they would wait for ever if it were ended. */
const unfinishedOf = (actor: Subject["accounts"]) => ({
  actor,
  kind: { $ne: "review" },
  finishedAt: { $exists: false },
});

/** Ends the runs that no process has in hand, and waits for the others: one cut off might leave a write half made. */
async function endRuns(db: mongo.Db, actor: Subject["accounts"], patienceMs: number) {
  const runs = runsIn(db);
  const theirs = unfinishedOf(actor);
  const unfinished = { _id: { $in: await runs.distinct("_id", theirs) }, ...theirs };
  for (let [ended, deadline] = [0, Date.now() + patienceMs]; ; await sleep(POLL_MS)) {
    const idle = { ...unfinished, $or: [{ owner: { $exists: false } }, { dueAt: { $lte: new Date() } }] };
    ended += await dropRuns(db, idle);
    if ((await runs.countDocuments(unfinished)) === 0 || Date.now() >= deadline) return ended;
  }
}

/** Erases the conversations and credentials of an account's holder, under all their accounts. Safe to repeat. */
export async function forget(
  { storage: { db }, directory, connections }: Services,
  account: string,
  { dryRun = false, patienceMs = 60_000 } = {},
): Promise<Forgotten> {
  const person = await directory.personOf(account);
  const accounts = person?.accounts ?? [account];
  const ids = person ? [person._id, ...(person.links ?? []).map(({ formerId }) => formerId)] : [];
  const subject = { accounts: { $in: accounts }, ids: { $in: ids } };
  const [runs, actor] = [runsIn(db), subject.accounts];
  const counted = (holdings: Holding[]) =>
    Promise.all(
      holdings.map(
        async ([what, name, filter]): Promise<[string, number]> => [
          what,
          await db.collection(name).countDocuments(filter(subject)),
        ],
      ),
    );
  const unfinished = () => runs.countDocuments(unfinishedOf(actor));

  const ended = await (dryRun ? unfinished() : endRuns(db, actor, patienceMs));
  const erased = await counted(ERASED);
  const $or = [{ actor, finishedAt: { $exists: true } }, ...(dryRun ? [unfinishedOf(actor)] : [])];
  const found = runs.find({ $or }, { projection: { _id: 1 } });
  const runIds = await found.map(({ _id }) => _id).toArray();
  if (!dryRun) {
    for (let at = 0; at < runIds.length; at += BATCH) await eraseRuns(db, runIds.slice(at, at + BATCH));
    for (const id of ids) for (const held of await connections.of(id)) await connections.revoke(held);
    for (const [, name, filter] of ERASED) await db.collection(name).deleteMany(filter(subject), DURABLY);
  }
  erased.unshift(["runs, with their journals, files and approvals", runIds.length]);
  return { accounts, erased, kept: await counted(KEPT), ended, running: dryRun ? 0 : await unfinished() };
}
