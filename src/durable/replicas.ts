import { Schema } from "mongoose";
import { newId } from "../runtime/ids.ts";
import { openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";
import type { Round } from "./timers.ts";

const BEAT_MS = 3000;
const LIFE_MS = 10_000;

interface Replica {
  _id: string;
  aliveUntil: Date;
  /** The pauses that it was asked for, each as a key and the time of its end. */
  holds: [string, number][];
}

const schema = new Schema<Replica>({ _id: String, aliveUntil: Date, holds: Schema.Types.Mixed })
  // Long after, since a pause outlives the replica that heard of it.
  .index({ aliveUntil: 1 }, { expireAfterSeconds: 120 });

/** What a process knows of the others. It is kept fresh in the background, so asking costs nothing. */
export interface Replicas {
  /** How many are alive, this one included. */
  count(): number;
  /** Has every replica pause whatever `key` stands for. */
  hold(key: string, ms: number): void;
  heldFor(key: string): number;
}

/** For a command, which ends before anything that it heard could matter to another process. */
export const ALONE: Replicas = { count: () => 1, hold() {}, heldFor: () => 0 };

export async function openReplicas({ connection }: Storage): Promise<Replicas & { heartbeat: Round }> {
  const { raw } = await openCollection(connection, "replicas", schema);
  const _id = newId();
  const holds = new Map<string, number>();
  const note = (key: string, until: number) => holds.set(key, Math.max(until, holds.get(key) ?? 0));
  let [others, beatAt] = [0, 0];

  async function beat(aliveUntil: Date) {
    beatAt = Date.now() + BEAT_MS;
    await raw.updateOne({ _id }, { $set: { aliveUntil, holds: [...holds] } }, { upsert: true });
  }

  return {
    count: () => others + 1,
    hold(key, ms) {
      note(key, Date.now() + ms);
      beatAt = 0;
    },
    heldFor: (key) => Math.max(0, (holds.get(key) ?? 0) - Date.now()),
    heartbeat: {
      async each() {
        if (Date.now() >= beatAt) await beat(new Date(Date.now() + LIFE_MS));
        const all = await raw.find({ _id: { $ne: _id } }).toArray();
        const now = new Date();
        others = all.filter(({ aliveUntil }) => aliveUntil > now).length;
        for (const [key, until] of all.flatMap((each) => each.holds)) note(key, until);
        for (const [key, until] of holds) if (until <= now.getTime()) holds.delete(key);
      },
      last: () => beat(new Date()),
    },
  };
}
