import { Schema } from "mongoose";
import { idOf } from "../../runtime/ids.ts";
import { DURABLY, openCollection } from "../../runtime/mongo/collection.ts";
import type { Storage } from "../../runtime/storage.ts";
import type { Credential, Holder } from "./credential.ts";

export interface Connection extends Holder {
  _id: string;
  /** New each time that the person connects, and the same across refreshes. */
  serial: string;
  /** The resource's name at the time, for when the person can no longer see it. */
  name: string;
  origin: string;
  connectedAt: Date;
  /** Differs after every write, so it serves as the version too. */
  sealed: string;
  /** Some process is refreshing it, and has until then. */
  lockedUntil?: Date;
  /** The service has asked for more scope than it has. */
  lacking?: boolean;
}

export interface Held extends Connection {
  credential: Credential;
}

const schema = new Schema<Connection>({
  _id: String,
  personId: String,
  resourceId: String,
  serial: String,
  name: String,
  origin: String,
  connectedAt: Date,
  sealed: String,
  lockedUntil: Date,
  lacking: Boolean,
}).index({ personId: 1 });

const idFor = ({ personId, resourceId }: Holder) => idOf(personId, resourceId);
const bondOf = ({ personId, resourceId, origin }: Holder & { origin: string }) => idOf(personId, resourceId, origin);
const unchanged = ({ _id, sealed }: Connection) => ({ _id, sealed });

export type Vault = Awaited<ReturnType<typeof openVault>>;

/** People's credentials. Each is sealed with its person, resource and origin, and opens for no others. */
export async function openVault({ connection, secrets }: Storage) {
  const { raw } = await openCollection(connection, "connections", schema);
  const seal = (to: Holder & { origin: string }, credential: Credential) =>
    secrets.seal(JSON.stringify({ bond: bondOf(to), credential }));

  function unseal(stored: Connection | null, holder: Holder, origin = stored?.origin): Held | undefined {
    if (!stored || !origin) return undefined;
    const { bond, credential }: { bond: string; credential: Credential } = JSON.parse(secrets.open(stored.sealed));
    return bond === bondOf({ ...holder, origin }) ? { ...stored, credential } : undefined;
  }

  return {
    /** For people who have become one. Where both have connected, the heir's credential stays. Safe to repeat. */
    async handOver(from: string, heir: string): Promise<void> {
      for (const stored of await raw.find({ personId: from }).toArray()) {
        const { _id, lockedUntil: _, ...moved } = { ...stored, personId: heir };
        const held = unseal(stored, stored);
        const $setOnInsert = held && { ...moved, sealed: seal(moved, held.credential) };
        if ($setOnInsert) await raw.updateOne({ _id: idFor(moved) }, { $setOnInsert }, { upsert: true, ...DURABLY });
        await raw.deleteOne({ _id }, DURABLY);
      }
    },
    /** Nothing, if the resource has moved to another origin since the person connected. */
    get: async (holder: Holder, url: string) =>
      unseal(await raw.findOne({ _id: idFor(holder) }), holder, new URL(url).origin),
    holdersOf: (resourceId: string) => raw.distinct("personId", { resourceId }),
    of: (personId: string) => raw.find({ personId }, { sort: "name" }).toArray(),

    async put(made: Omit<Connection, "_id" | "connectedAt" | "sealed">, credential: Credential): Promise<void> {
      const stored = { ...made, connectedAt: new Date(), sealed: seal(made, credential) };
      await raw.replaceOne({ _id: idFor(made) }, stored, { upsert: true, ...DURABLY });
    },
    take: async (holder: Holder) => unseal(await raw.findOneAndDelete({ _id: idFor(holder) }, DURABLY), holder),

    // The rest count only if the connection is still just as it was read.
    async lock(read: Connection, ms: number): Promise<boolean> {
      const free = { ...unchanged(read), lockedUntil: { $not: { $gt: new Date() } } };
      const lockedUntil = new Date(Date.now() + ms);
      return (await raw.updateOne(free, { $set: { lockedUntil } }, DURABLY)).matchedCount > 0;
    },
    unlock: (read: Connection) => raw.updateOne(unchanged(read), { $unset: { lockedUntil: "" } }),
    renew: (read: Connection, credential: Credential) =>
      raw.updateOne(
        unchanged(read),
        { $set: { sealed: seal(read, credential) }, $unset: { lockedUntil: "" } },
        DURABLY,
      ),
    drop: (read: Connection) => raw.deleteOne(unchanged(read), DURABLY),
    markLacking: ({ _id, serial }: Connection) => raw.updateOne({ _id, serial }, { $set: { lacking: true } }, DURABLY),
  };
}
