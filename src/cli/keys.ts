import { copyFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { mongo } from "mongoose";
import type { Config } from "../runtime/config.ts";
import { createLog } from "../runtime/log.ts";
import { generatedSecret } from "../runtime/mongo/embedded.ts";
import { GONE_AFTER_MS, type Holder, holdersOf } from "../runtime/mongo/keyring.ts";
import { addKey, dataKeysIn, keepOnly, keyIdOf, readKeys, WrongKey } from "../runtime/mongo/keys.ts";
import { Problem } from "../runtime/problem.ts";
import {
  bringUpToDate,
  KEY_FILE,
  openStorage,
  type Storage,
  secretKeyOf,
  TERMINAL_SUFFIX,
} from "../runtime/storage.ts";

const POLL_MS = 250;

interface Locksmith {
  config: Config;
  storage: Storage;
  secretKey: string;
  /** The bot's database, and those of the terminal chat, which share its key. */
  databases: mongo.Db[];
}

async function databasesOf({ db, connection }: Storage, config: Config, secretKey: string): Promise<mongo.Db[]> {
  const { databases } = await db.admin().listDatabases({ nameOnly: true, authorizedDatabases: true });
  const ours = [db];
  for (const { name } of databases.filter(({ name }) => name.startsWith(db.databaseName + TERMINAL_SUFFIX))) {
    const other = connection.getClient().db(name);
    try {
      // An upgrade needs the key that is about to go.
      await bringUpToDate(other, config.storage, createLog("silent"));
      if (dataKeysIn(await readKeys(other, secretKey), secretKey)) ours.push(other);
    } catch (error) {
      if (!(error instanceof WrongKey)) throw error;
    }
  }
  return ours;
}

/** The processes that would be locked out if only `secretKey` were kept. */
async function stragglers({ databases, secretKey }: Locksmith): Promise<Holder[]> {
  const holders = await Promise.all(databases.map(holdersOf));
  return holders.flat().filter(({ keyId }) => keyId !== keyIdOf(secretKey));
}

async function dropOtherKey(locksmith: Locksmith): Promise<void> {
  const behind = await stragglers(locksmith);
  if (behind.length > 0) {
    const where = behind.map(({ where }) => where).join(", ");
    throw new Problem(
      `The other key is still in use by ${where}. Restart each with this DEPUTY_SECRET_KEY. One that was killed counts for ${GONE_AFTER_MS / 1000} s.`,
    );
  }
  // The bot's goes last, so that a command that was cut off still finds the rotation under way.
  for (const db of locksmith.databases.toReversed()) await keepOnly(db, locksmith.secretKey);
}

async function stageOf({ storage, secretKey }: Locksmith) {
  const { next } = await readKeys(storage.db, secretKey);
  if (!next) return "settled";
  return next.keyId === keyIdOf(secretKey) ? "has the new key" : "has the old key";
}

async function finish(locksmith: Locksmith): Promise<string> {
  const stage = await stageOf(locksmith);
  if (stage === "has the old key") throw new Problem("DEPUTY_SECRET_KEY: this is the old key. Give the new one.");
  if (stage === "has the new key") await dropOtherKey(locksmith);
  const only = `Only key ${keyIdOf(locksmith.secretKey)} opens the database.`;
  return stage === "settled" ? `No rotation is under way. ${only}` : `${only} Earlier backups still need the old key.`;
}

async function cancel(locksmith: Locksmith): Promise<string> {
  if ((await stageOf(locksmith)) === "has the new key")
    throw new Problem("DEPUTY_SECRET_KEY: this is the new key. Give the old one, or run `deputy key finish`.");
  await dropOtherKey(locksmith);
  return `Only key ${keyIdOf(locksmith.secretKey)} opens the database, as before.`;
}

/** At every point the key file opens the database, and running this again carries on from there. */
async function rotateGenerated(locksmith: Locksmith): Promise<string> {
  const { config, storage, databases, secretKey } = locksmith;
  const { dataDir } = config.storage;
  const file = join(dataDir, KEY_FILE);
  const oldFile = `${file}.${(await readKeys(storage.db, secretKey)).current.keyId}`;
  if ((await stageOf(locksmith)) !== "has the new key") {
    const nextKey = await generatedSecret(dataDir, `${KEY_FILE}.next`);
    for (const db of databases) await addKey(db, secretKey, nextKey);
    await copyFile(file, oldFile);
    await rename(`${file}.next`, file);
    await storage.keyring.refresh();
  }
  const renewed = { ...locksmith, secretKey: await secretKeyOf(config.storage) };
  // A running bot reads the file again within seconds.
  const deadline = Date.now() + GONE_AFTER_MS;
  while ((await stragglers(renewed)).length > 0 && Date.now() < deadline) await sleep(POLL_MS);
  return `${await finish(renewed)}\nThe new key is in ${file}. Move ${oldFile} to those backups, or delete it.`;
}

async function rotate(locksmith: Locksmith): Promise<string> {
  const { config, databases, secretKey } = locksmith;
  const { newSecretKey } = config;
  if (!newSecretKey && !config.storage.secretKey) return rotateGenerated(locksmith);
  if (!newSecretKey) throw new Problem("DEPUTY_NEW_SECRET_KEY: set it; `openssl rand -hex 32` makes a good one.");
  for (const db of databases) await addKey(db, secretKey, newSecretKey);
  return `Key ${keyIdOf(newSecretKey)} now opens the database too. Restart each process with it as DEPUTY_SECRET_KEY, then run \`deputy key finish\` with it.`;
}

async function status({ storage, secretKey }: Locksmith): Promise<string> {
  const [{ current, next }, others] = await Promise.all([readKeys(storage.db, secretKey), storage.keyring.others()]);
  return [
    next ? `A rotation from key ${current.keyId} to ${next.keyId} is under way.` : "No rotation is under way.",
    `${keyIdOf(secretKey)}  this command`,
    ...others.map(({ keyId, where }) => `${keyId}  ${where}`),
  ].join("\n");
}

const COMMANDS = { rotate, finish, cancel, status };
export type KeyCommand = keyof typeof COMMANDS;

/** `deputy key …`. Returns what to tell the operator. */
export async function key(config: Config, command: KeyCommand): Promise<string> {
  const secretKey = await secretKeyOf(config.storage);
  const storage = await openStorage(config.storage, { borrow: true }, createLog(config.logLevel));
  try {
    const databases = await databasesOf(storage, config, secretKey);
    return await COMMANDS[command]({ config, storage, secretKey, databases });
  } finally {
    await storage.close();
  }
}
