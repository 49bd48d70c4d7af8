import { type mongo, Schema } from "mongoose";
import { batched } from "../runtime/batch.ts";
import { cut } from "../runtime/cut.ts";
import { idOf } from "../runtime/ids.ts";
import { literal } from "../runtime/literal.ts";
import { openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";

/** `tool`: a call by a model or a node. `decision`: a vote on a card. `change`: of rights, people or resources. */
export const CATEGORIES = ["tool", "decision", "change"] as const;

/** Something that was done. It names things, and never holds arguments, results' contents or anyone's words. */
export interface Deed {
  /** Recording one key twice makes one entry, with the later result. So a run that is resumed may record again. */
  key: string;
  /** The run that `madeIn` finds it by. */
  runId?: string;
  orgId: string;
  category: (typeof CATEGORIES)[number];
  /** With no `personId`, it is the operator, an org's own workflow, a bot or a visitor. */
  by: { name: string; personId?: string };
  /** The agent or workflow that acted for them. */
  agent?: string;
  /** A verb, such as `admit`, or a tool's name. */
  action: string;
  /** Such as "tickets: closeTicket", or "Agent support". */
  target: string;
  /** Left out, `ok`. */
  result?: string;
}

export interface AuditEntry extends Omit<Deed, "key" | "runId" | "by" | "result"> {
  _id: string;
  at: Date;
  who: string;
  personId?: string;
  result: string;
}

export interface AuditFilter {
  category?: Deed["category"];
  personId?: string;
  since?: Date;
  before?: Date;
  /** Each must occur, in any letter case, in the field that it is given for. */
  has?: Partial<Record<"who" | "agent" | "action" | "target" | "result", string>>;
}

const LONGEST_FIELD = 300;

const schema = new Schema<AuditEntry>({
  _id: String,
  at: Date,
  orgId: String,
  category: String,
  who: String,
  personId: String,
  agent: String,
  action: String,
  target: String,
  result: String,
}).index({ orgId: 1, at: -1 });

const containing = (text: string) => new RegExp(literal(text), "i");

function queryOf(orgId: string, { since, before, has = {}, ...exact }: AuditFilter): mongo.Filter<AuditEntry> {
  const words = Object.entries(has).map(([field, text]) => [field, containing(text)]);
  return { orgId, ...exact, at: { $gte: since ?? new Date(0), $lt: before }, ...Object.fromEntries(words) };
}

export type Audit = Awaited<ReturnType<typeof openAudit>>;

/** The record of what was done in each org. Nothing removes an entry. */
export async function openAudit({ connection }: Storage) {
  const { raw } = await openCollection(connection, "audit", schema);
  // The durable end of the run that records carries this write to disk.
  const insert = batched(async (entries: AuditEntry[]) => {
    const writes = entries.map(({ _id, result, ...entry }) => ({
      updateOne: { filter: { _id }, update: { $set: { result }, $setOnInsert: entry }, upsert: true },
    }));
    await raw.bulkWrite(writes);
    return entries;
  });

  return {
    async record({ key, runId, by, action, target, result = "ok", ...rest }: Deed): Promise<void> {
      await insert({
        ...rest,
        _id: (runId ? `${runId} ` : "") + idOf(key, rest.orgId),
        at: new Date(),
        who: by.name,
        personId: by.personId,
        action: cut(action, LONGEST_FIELD),
        target: cut(target, LONGEST_FIELD),
        result: cut(result, LONGEST_FIELD),
      });
    },

    /** Oldest first. */
    madeIn: (runId: string): Promise<AuditEntry[]> =>
      raw.find({ _id: { $gt: `${runId} `, $lt: `${runId}!` } }, { sort: { at: 1 } }).toArray(),

    /** Newest first. */
    find: (orgId: string, filter: AuditFilter, limit: number): Promise<AuditEntry[]> =>
      raw.find(queryOf(orgId, filter), { sort: { at: -1 }, limit }).toArray(),
  };
}
