import { type mongo, Schema } from "mongoose";
import type { Amendment, ChatEvent, IncomingFile, Place } from "../messaging/port.ts";
import type { Ending } from "../messaging/turn-cards.ts";
import { batched } from "../runtime/batch.ts";
import { idOf } from "../runtime/ids.ts";
import { DURABLY, isDuplicate, openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";

/** A question and its answer. */
export interface Turn extends Ending {
  /** The id of its run. */
  _id: string;
  /** Where later turns may look it up: its own conversation, and the DM that a private answer went to. */
  conversations: string[];
  place: Place;
  account: string;
  askerName: string;
  at: number;
  /** Empty once its message has been deleted. */
  question: string;
  deleted?: boolean;
  amendedAt?: number;
  answer: string;
  attached?: IncomingFile[];
  private: boolean;
  /** Files went to the asker's DM with it. */
  files?: boolean;
  /** The run that shared a private answer, which is public from then on. */
  sharedBy?: string;
}

const schema = new Schema<Turn>({
  _id: String,
  conversations: [String],
  place: Schema.Types.Mixed,
  account: String,
  askerName: String,
  at: Number,
  question: String,
  deleted: Boolean,
  amendedAt: Number,
  answer: String,
  attached: Schema.Types.Mixed,
  failed: Boolean,
  retriable: Boolean,
  sourced: Boolean,
  private: Boolean,
  files: Boolean,
  sharedBy: String,
}).index({ conversations: 1, at: -1 });

/** What stands for the answer of a turn that waits. */
export const WAITING = "[This waits for an approval, and goes on once that is decided.]";

export const MOST_RECALLED = 100;

/** A thread, or the top level of a DM. Its turns run one at a time. */
export const conversationAt = ({ channel, thread }: { channel: string; thread?: string }): string =>
  thread ? `${channel}/${thread}` : channel;

export const runIdOf = ({ type, place, id }: Pick<ChatEvent, "type" | "place" | "id">): string =>
  idOf(type, place.channel, id);

export type Turns = Awaited<ReturnType<typeof openTurns>>;

export async function openTurns({ connection }: Storage) {
  const { model, raw } = await openCollection(connection, "turns", schema);
  return {
    /** Safe to repeat. The run's own durable end, which follows, carries this write to disk. */
    save: batched(async (turns: Turn[]) => {
      const writes = turns.map(({ _id, question, attached, ...fields }) => ({
        updateOne: { filter: { _id }, update: { $set: fields, $setOnInsert: { question, attached } }, upsert: true },
      }));
      await raw.bulkWrite(writes);
      return turns;
    }),
    /** The change counts even if it comes before the answer. Returns the conversations that the turn is part of. */
    async amend(_id: string, { account, at, text }: Amendment): Promise<string[]> {
      const update: mongo.UpdateFilter<Turn> = {
        $set: { question: text ?? "", deleted: text === undefined, amendedAt: at },
        $setOnInsert: { account, at },
        ...(text === undefined && { $unset: { attached: "" } }),
      };
      const turn = await raw
        .findOneAndUpdate({ _id, amendedAt: { $not: { $gt: at } } }, update, { upsert: true })
        .catch((error) => (isDuplicate(error) ? null : Promise.reject(error)));
      return turn?.conversations ?? [];
    },
    /** Later turns no longer see it. Its buttons still work. */
    async setAside(_id: string): Promise<void> {
      await raw.updateOne({ _id }, { $set: { conversations: [] } });
    },

    get: (id: string): Promise<Turn | null> => model.findById(id).lean(),
    /** The latest turns of a conversation, in any order. */
    in: (conversation: string, limit = MOST_RECALLED): Promise<Turn[]> =>
      raw.find({ conversations: conversation }, { sort: { at: -1 }, limit }).toArray(),
    /** Of several clicks on Share, one run wins. It wins again when it is resumed. */
    async claimShare(id: string, runId: string): Promise<boolean> {
      const unshared = { _id: id, $or: [{ sharedBy: { $exists: false } }, { sharedBy: runId }] };
      return (await raw.updateOne(unshared, { $set: { sharedBy: runId } }, DURABLY)).matchedCount > 0;
    },
    async releaseShare(id: string): Promise<void> {
      await raw.updateOne({ _id: id }, { $unset: { sharedBy: "" } }, DURABLY);
    },
  };
}
