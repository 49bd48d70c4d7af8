import { hostname } from "node:os";
import type { mongo } from "mongoose";
import { newId } from "../ids.ts";
import type { Log } from "../log.ts";
import type { Secrets } from "../secrets.ts";
import { keyIdOf, readKeys, secretsIn, WrongKey } from "./keys.ts";

/** A process that has the database open, and the key that it has. */
export interface Holder {
  _id: string;
  keyId: string;
  /** Its host and process id. */
  where: string;
  seenAt: Date;
}

const REFRESH_MS = 5000;
export const GONE_AFTER_MS = 30_000;
const FAREWELL_MS = 1000;

export const IS_HOLDER = { seenAt: { $exists: true } };
/** By the database's clock, which all processes share. */
const IS_RECENT = { $gt: ["$seenAt", { $subtract: ["$$NOW", GONE_AFTER_MS] }] };

export const holdersOf = (db: mongo.Db): Promise<Holder[]> =>
  db.collection<Holder>("meta").find({ $expr: IS_RECENT }).toArray();

export type Keyring = Awaited<ReturnType<typeof openKeyring>>;

/** This process's data keys. It follows a rotation by itself, and says which key it has, so that none is dropped early. */
export async function openKeyring(db: mongo.Db, readSecretKey: () => Promise<string>, log: Log) {
  const holders = db.collection<Holder>("meta");
  const [_id, where] = [`holder ${newId()}`, `${hostname()} (pid ${process.pid})`];
  const lockedOut = new AbortController();

  async function unlock(): Promise<Secrets> {
    const secretKey = await readSecretKey();
    const unlocked = secretsIn(await readKeys(db, secretKey), secretKey);
    const seen = { $set: { keyId: keyIdOf(secretKey), where }, $currentDate: { seenAt: true } } as const;
    await holders.updateOne({ _id }, seen, { upsert: true });
    return unlocked;
  }

  let latest = await unlock();
  async function refresh() {
    latest = await unlock();
  }
  const failed = (err: unknown) =>
    err instanceof WrongKey ? lockedOut.abort(err) : log.warn({ err }, "the keys could not be read again");
  const pulse = setInterval(() => refresh().catch(failed), REFRESH_MS).unref();

  const secrets: Secrets = {
    seal: (text) => latest.seal(text),
    open: (sealed) => latest.open(sealed),
    fingerprint: latest.fingerprint,
  };
  return {
    secrets,
    refresh,
    /** Aborted if this process's key was dropped while it was frozen or cut off. */
    lockedOut: lockedOut.signal,
    others: async () => (await holdersOf(db)).filter((holder) => holder._id !== _id),
    async close() {
      clearInterval(pulse);
      const gone = { $or: [{ _id }, { ...IS_HOLDER, $expr: { $not: IS_RECENT } }] };
      // A holder that cannot say goodbye is soon taken for gone.
      await holders.deleteMany(gone, { timeoutMS: FAREWELL_MS }).catch(() => {});
    },
  };
}
