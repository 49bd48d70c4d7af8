import { Schema } from "mongoose";
import type { Said } from "../messaging/port.ts";
import { idOf } from "../runtime/ids.ts";
import { openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";

/** What a stretch of a conversation came to. */
export interface Summary {
  conversation: string;
  /** The last message of the stretch before, or nothing for the first. */
  after: string;
  /** Its own last message. */
  last: Pick<Said, "id" | "at">;
  /** Of every message in it, so that it can be dropped when one changes, or its author is forgotten. */
  ids: string[];
  accounts: string[];
  /** The first one keeps the thread's root, which is then not read again. */
  root?: Said;
  /** Missing while it is being written. */
  text?: string;
}

type Stored = Summary & { _id: string; at: Date };

const schema = new Schema<Stored>({
  _id: String,
  conversation: String,
  after: String,
  last: Schema.Types.Mixed,
  ids: [String],
  accounts: [String],
  root: Schema.Types.Mixed,
  text: String,
  at: Date,
})
  .index({ conversation: 1 })
  .index({ at: 1 });

/** Those that follow one another from the conversation's start, up to the first gap. */
export function chainOf(summaries: Summary[]): Summary[] {
  const following = new Map(summaries.map((summary) => [summary.after, summary]));
  const chain: Summary[] = [];
  for (let next = following.get(""); next && chain.length < summaries.length; next = following.get(next.last.id))
    chain.push(next);
  return chain;
}

export type Summaries = Awaited<ReturnType<typeof openSummaries>>;

export async function openSummaries({ connection }: Storage) {
  const { raw } = await openCollection(connection, "summaries", schema);
  return {
    in: (conversation: string): Promise<Summary[]> =>
      raw.find({ conversation, text: { $exists: true } }, { projection: { ids: 0, accounts: 0 } }).toArray(),

    /** Stores what `write` gives, unless one of the stretch's messages changes meanwhile. */
    async add(summary: Summary, write: () => Promise<string>): Promise<void> {
      const [_id, at] = [idOf(summary.conversation, summary.after), new Date()];
      await raw.replaceOne({ _id }, { ...summary, at }, { upsert: true });
      // Another round may have put a longer stretch in its place.
      await raw.updateOne({ _id, at }, { $set: { text: await write() } });
    },

    async drop(conversations: string[], ids: string[]): Promise<void> {
      await raw.deleteMany({ conversation: { $in: conversations }, ids: { $in: ids } });
    },
  };
}
