import { Schema } from "mongoose";
import { batched } from "../runtime/batch.ts";
import { openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";

/** How many of each one sender, or for `listened` one channel, gets in a minute. */
export const PER_MINUTE = { questions: 20, commands: 60, listened: 10, console: 600 } as const;
const KEPT_SECONDS = 600;

/** `just over` is said of one event a minute, so that a flood is not answered with another. */
export type Pace = "within" | "just over" | "over";

interface Minute {
  _id: string;
  at: Date;
  /** Ids and not a count, since an event may be delivered or resumed many times. */
  events: string[];
}

const schema = new Schema<Minute>({ _id: String, at: Date, events: [String] }).index(
  { at: 1 },
  { expireAfterSeconds: KEPT_SECONDS },
);

/** Counts an event among those of its sender in the minute of `at`, on whichever replica. */
export type Rates = (what: keyof typeof PER_MINUTE, sender: string, event: { id: string; at: number }) => Promise<Pace>;

export async function openRates({ connection }: Storage, limited: boolean): Promise<Rates> {
  if (!limited) return async () => "within";
  const { raw } = await openCollection(connection, "rates", schema);

  const count = batched(async (arrivals: { _id: string; id: string; most: number }[]) => {
    const writes = arrivals.map(({ _id, id, most }) => {
      const [earlier, added] = [{ $ifNull: ["$events", []] }, { $literal: [id] }];
      const events = { $slice: [{ $concatArrays: [earlier, { $setDifference: [added, earlier] }] }, most + 1] };
      return { updateOne: { filter: { _id }, update: [{ $set: { at: "$$NOW", events } }], upsert: true } };
    });
    await raw.bulkWrite(writes);
    const minutes = await raw.find({ _id: { $in: arrivals.map(({ _id }) => _id) } }).toArray();
    const eventsAt = new Map(minutes.map(({ _id, events }) => [_id, events]));
    return arrivals.map(({ _id, id, most }): Pace => {
      const place = eventsAt.get(_id)?.indexOf(id) ?? 0;
      return place < 0 ? "over" : place < most ? "within" : "just over";
    });
  });

  return (what, sender, { id, at }) =>
    count({ _id: `${what} ${sender} ${Math.floor(at / 60_000)}`, id, most: PER_MINUTE[what] });
}
