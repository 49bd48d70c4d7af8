import { Schema } from "mongoose";
import type { Marks } from "../messaging/port.ts";
import { openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";

const KEPT_SECONDS = 30 * 86_400;

const schema = new Schema<{ _id: string; at: Date }>({ _id: String, at: Date }).index(
  { at: 1 },
  { expireAfterSeconds: KEPT_SECONDS },
);

export async function openMarks({ connection }: Storage): Promise<Marks> {
  const { raw } = await openCollection(connection, "marks", schema);
  return {
    get: async (key) => (await raw.findOne({ _id: key }))?.at.getTime(),
    async set(key, at) {
      await raw.updateOne({ _id: key }, { $max: { at: new Date(at) } }, { upsert: true });
    },
    async latest(prefix, limit) {
      const found = raw.find({ _id: { $gte: prefix, $lt: `${prefix}\uffff` } }, { sort: { at: -1 }, limit });
      return found.map(({ _id }) => _id.slice(prefix.length)).toArray();
    },
  };
}
