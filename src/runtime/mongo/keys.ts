// Data is sealed with data keys, which the database keeps sealed with the operator's key. So that key can be changed by
// one write, whatever is sealed and wherever it is stored.
import type { mongo } from "mongoose";
import { Problem } from "../problem.ts";
import { newKey, type Secrets, secretsFrom } from "../secrets.ts";
import { DURABLY } from "./collection.ts";

/** Every data key, oldest first, sealed with one of the operator's keys. */
interface Box {
  keyId: string;
  sealed: string;
}

export interface Keys {
  _id: "keys";
  current: Box;
  /** During a rotation. It has one more data key, which seals nothing until every process can open it. */
  next?: Box;
}

const _id = "keys";
const keysIn = (db: mongo.Db) => db.collection<Keys>("meta");

/** Names a key without giving it away. */
export const keyIdOf = (secretKey: string): string => secretsFrom(secretKey).fingerprint("key").slice(0, 12);

const boxOf = (dataKeys: string[], secretKey: string): Box => ({
  keyId: keyIdOf(secretKey),
  sealed: secretsFrom(secretKey).seal(JSON.stringify(dataKeys)),
});

const boxFor = ({ current, next }: Keys, secretKey: string) =>
  [current, next].find((box) => box?.keyId === keyIdOf(secretKey));

/** Undefined if `secretKey` is neither the current key nor the next. */
export function dataKeysIn(keys: Keys, secretKey: string): string[] | undefined {
  const box = boxFor(keys, secretKey);
  return box && JSON.parse(secretsFrom(secretKey).open(box.sealed));
}

export class WrongKey extends Problem {
  constructor(what: "database" | "backup") {
    super(
      `DEPUTY_SECRET_KEY: this ${what} is encrypted with another key. Give that key, which for the embedded database is the file secret.key in DEPUTY_DATA_DIR.`,
    );
  }
}

/** A new database gets its first data key here, after any that it has `inherited`. */
export async function readKeys(db: mongo.Db, secretKey: string, inherited: string[] = []): Promise<Keys> {
  const stored = await keysIn(db).findOne({ _id }, { readConcern: { level: "majority" } });
  if (stored) return stored;
  const first = { $setOnInsert: { current: boxOf([...inherited, newKey()], secretKey) } };
  await keysIn(db).updateOne({ _id }, first, { upsert: true, ...DURABLY });
  return readKeys(db, secretKey);
}

/** A sealed text starts with the number of its data key. Fingerprints are stored as ids, so theirs never changes. */
export function secretsIn(keys: Keys, secretKey: string): Secrets {
  const ring = dataKeysIn(keys, secretKey)?.map(secretsFrom);
  if (!ring) throw new WrongKey("database");
  const sealing = ring.length - (keys.current.keyId === keyIdOf(secretKey) ? 1 : 2);
  function numbered(number: number): Secrets {
    const secrets = ring?.[number];
    if (!secrets) throw new Error("a text was sealed with a data key that this process does not have");
    return secrets;
  }
  return {
    seal: (text) => `${sealing}.${numbered(sealing).seal(text)}`,
    open: (sealed) => numbered(Number.parseInt(sealed, 10)).open(sealed.slice(sealed.indexOf(".") + 1)),
    fingerprint: numbered(0).fingerprint,
  };
}

/** Lets `nextKey` open the database too. Safe to repeat. */
export async function addKey(db: mongo.Db, secretKey: string, nextKey: string): Promise<void> {
  const keys = await readKeys(db, secretKey);
  const dataKeys = dataKeysIn(keys, secretKey);
  if (!dataKeys) throw new WrongKey("database");
  if (keys.current.keyId === keyIdOf(nextKey)) throw new Problem("The new key is the one that is in use already.");
  if (keys.next?.keyId === keyIdOf(nextKey)) return;
  const { matchedCount } = await keysIn(db).updateOne(
    { _id, current: keys.current, next: { $exists: false } },
    { $set: { next: boxOf([...dataKeys, newKey()], nextKey) } },
    DURABLY,
  );
  if (matchedCount === 0) {
    throw new Problem(
      "A rotation to another key is under way. End it with `deputy key finish` or `deputy key cancel`.",
    );
  }
}

/** Ends a rotation, one way or the other: only `secretKey` opens the database from now on. Safe to repeat. */
export async function keepOnly(db: mongo.Db, secretKey: string): Promise<void> {
  const keys = await readKeys(db, secretKey);
  const kept = boxFor(keys, secretKey);
  if (!kept) throw new WrongKey("database");
  if (!keys.next) return;
  const unchanged = { _id, current: keys.current, next: keys.next } as const;
  const { matchedCount } = await keysIn(db).replaceOne(unchanged, { current: kept }, DURABLY);
  if (matchedCount === 0) throw new Problem("Another command has just changed the keys. See `deputy key status`.");
}
