import { Schema } from "mongoose";
import type { Org } from "../identity/org.ts";
import { batched, batchedLookup } from "../runtime/batch.ts";
import { DAY_MS } from "../runtime/duration.ts";
import { DURABLY, openCollection } from "../runtime/mongo/collection.ts";
import { Problem } from "../runtime/problem.ts";
import type { Storage } from "../runtime/storage.ts";
import { callsUnderWay } from "./under-way.ts";

export interface Limits {
  tokensPerDay: number;
  tokensPerPersonPerDay: number;
}

const DEFAULTS: Limits = { tokensPerDay: 5_000_000, tokensPerPersonPerDay: 500_000 };
const NONE: Limits = { tokensPerDay: Infinity, tokensPerPersonPerDay: Infinity };
/** Strangers are many, and accounts are free, so they must not be able to spend what the members need. */
const VISITORS = { ofTheOrg: 1 / 4, ofAPerson: 1 / 10 };

/** Rows of `usage` that are sums, and no person's. */
export const TOTALS = { org: "(org)", visitors: "(visitors)" } as const;

const RENEWED = "It starts again at midnight UTC.";
/** They hold nothing of a run, so anyone may read them. */
export const SPENT = {
  org: `The team's token budget for today is spent. ${RENEWED}`,
  visitors: `Today's token budget for visitors is spent. ${RENEWED}`,
  person: `The asker's own token budget for today is spent. ${RENEWED}`,
};

/** Whose tokens a model call spends. With no `personId`, the org's alone. */
export interface Payer {
  org: Pick<Org, "_id" | "budget">;
  /** For a bot or a visitor, their account. */
  personId?: string;
  visitor?: boolean;
}

export interface Usage {
  _id: string;
  orgId: string;
  personId: string;
  /** As `2027-01-31`, in UTC. */
  day: string;
  tokens: number;
}

const usageSchema = new Schema<Usage>({ _id: String, orgId: String, personId: String, day: String, tokens: Number })
  .index({ orgId: 1, day: 1, tokens: -1 })
  .index({ personId: 1, orgId: 1, day: 1 });
const loweredSchema = new Schema<Partial<Limits> & { _id: string }>({
  _id: String,
  tokensPerDay: Number,
  tokensPerPersonPerDay: Number,
});

export const dayOf = (daysAgo = 0): string => new Date(Date.now() - daysAgo * DAY_MS).toISOString().slice(0, 10);
export const usageId = (day: string, orgId: string, personId: string): string => `${day} ${orgId} ${personId}`;

/** The rows that a payer's tokens count toward, each with its limit and what to say when that is reached. */
function pursesOf({ personId, visitor }: Payer, { tokensPerDay, tokensPerPersonPerDay }: Limits = NONE) {
  const own = tokensPerPersonPerDay * (visitor ? VISITORS.ofAPerson : 1);
  return [
    { personId: TOTALS.org, limit: tokensPerDay, told: SPENT.org },
    ...(visitor ? [{ personId: TOTALS.visitors, limit: tokensPerDay * VISITORS.ofTheOrg, told: SPENT.visitors }] : []),
    ...(personId ? [{ personId, limit: own, told: SPENT.person }] : []),
  ];
}

export type Budgets = Awaited<ReturnType<typeof openBudgets>>;

/** Daily token limits. Unless `limited`, there are no default ones, and only those that someone has set hold. */
export async function openBudgets({ connection }: Storage, limited: boolean) {
  const [usage, lowered] = await Promise.all([
    openCollection(connection, "usage", usageSchema),
    openCollection(connection, "budgets", loweredSchema),
  ]);
  const underWay = callsUnderWay();
  const idsOf = ({ _id }: { _id: string }) => [_id];
  const rowsAt = batchedLookup((ids) => usage.raw.find({ _id: { $in: ids } }).toArray(), idsOf);
  const loweredAt = batchedLookup((ids) => lowered.raw.find({ _id: { $in: ids } }).toArray(), idsOf);

  const add = batched(async (charges: { payer: Payer; tokens: number }[]) => {
    const [day, sums] = [dayOf(), new Map<string, Usage>()];
    for (const { payer, tokens } of charges) {
      for (const { personId } of pursesOf(payer)) {
        const _id = usageId(day, payer.org._id, personId);
        sums.set(_id, { _id, orgId: payer.org._id, personId, day, tokens: tokens + (sums.get(_id)?.tokens ?? 0) });
      }
    }
    const writes = Array.from(sums.values(), ({ _id, tokens, ...row }) => ({
      updateOne: { filter: { _id }, update: { $inc: { tokens }, $setOnInsert: row }, upsert: true },
    }));
    await usage.raw.bulkWrite(writes, { ordered: false });
    return charges;
  });

  /** What the operator allows. */
  const ceilingOf = (org: Payer["org"]): Limits => ({ ...(limited ? DEFAULTS : NONE), ...org.budget });

  async function limitsOf(org: Payer["org"]): Promise<Limits> {
    const [ceiling, [set]] = [ceilingOf(org), await loweredAt([org._id])];
    const least = (key: keyof Limits) => Math.min(ceiling[key], set?.[key] ?? Infinity);
    return { tokensPerDay: least("tokensPerDay"), tokensPerPersonPerDay: least("tokensPerPersonPerDay") };
  }

  /** Today's tokens, by the `personId` of the row. */
  async function spentBy(payer: Payer): Promise<Map<string, number>> {
    const rows = await rowsAt(pursesOf(payer).map(({ personId }) => usageId(dayOf(), payer.org._id, personId)));
    return new Map(rows.map(({ personId, tokens }) => [personId, tokens]));
  }

  /** A payer is made for one turn or node, whose calls share one reading of the limits. */
  const limitsFor = new WeakMap<Payer, Limits>();

  /**
   * Lets a call begin, or throws a `Problem` if the payer has nothing left for today. If the calls that are under way may
   * take all that is left, it waits for them. Call what it returns once the call has been charged.
   */
  async function begin(payer: Payer, estimate: () => number, signal: AbortSignal): Promise<() => void> {
    const limits = limitsFor.get(payer) ?? (await limitsOf(payer.org));
    limitsFor.set(payer, limits);
    const purses = pursesOf(payer, limits)
      .filter(({ limit }) => limit < Infinity)
      .map((purse) => ({ ...purse, row: `${payer.org._id} ${purse.personId}` }));
    if (purses.length === 0) return () => {};
    for (;;) {
      // A call that ends during the read may be missing from it.
      const before = purses.map(({ row }) => underWay.at(row));
      const spent = await spentBy(payer);
      const leftIn = ({ personId, limit }: (typeof purses)[number]) => limit - (spent.get(personId) ?? 0);
      const empty = purses.find((purse) => leftIn(purse) <= 0);
      if (empty) throw new Problem(empty.told);
      const spokenFor = purses.find((purse, at) => {
        const calls = new Set([...(before[at] ?? []), ...underWay.at(purse.row)]);
        return [...calls].reduce((sum, { tokens }) => sum + tokens, 0) >= leftIn(purse);
      });
      const rows = purses.map(({ row }) => row);
      if (!spokenFor) return underWay.begin(rows, estimate());
      await underWay.oneEnds(spokenFor.row, signal);
    }
  }

  return {
    ceilingOf,
    limitsOf,
    spentBy,

    begin,
    charge: (payer: Payer, tokens: number): Promise<unknown> => add({ payer, tokens }),

    /** With no `tokens`, the operator's limit holds again. */
    async lower(orgId: string, key: keyof Limits, tokens: number | undefined): Promise<void> {
      const update = tokens === undefined ? { $unset: { [key]: "" } } : { $set: { [key]: tokens } };
      await lowered.model.updateOne({ _id: orgId }, update, { upsert: true, ...DURABLY });
    },

    /** One row of `usage` over the last `days`, oldest first, days without any included. */
    async history(orgId: string, personId: string, days: number): Promise<{ day: string; tokens: number }[]> {
      const wanted = Array.from({ length: days }, (_, at) => dayOf(days - 1 - at));
      const rows = await rowsAt(wanted.map((day) => usageId(day, orgId, personId)));
      return wanted.map((day) => ({ day, tokens: rows.find((row) => row.day === day)?.tokens ?? 0 }));
    },

    /** Today's biggest spenders. */
    top: (orgId: string, limit: number): Promise<Usage[]> =>
      usage.raw.find({ orgId, day: dayOf(), personId: { $ne: TOTALS.org } }, { sort: { tokens: -1 }, limit }).toArray(),
  };
}
