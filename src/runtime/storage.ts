import { once } from "node:events";
import { join } from "node:path";
import { type Connection, createConnection, type mongo } from "mongoose";
import type { Config } from "./config.ts";
import type { Log } from "./log.ts";
import { type Blobs, blobsIn } from "./mongo/blobs.ts";
import { isUnauthorized } from "./mongo/collection.ts";
import { generatedSecret, runningServer, type Server, startEmbedded } from "./mongo/embedded.ts";
import { checkFormat } from "./mongo/format.ts";
import { type Keyring, openKeyring } from "./mongo/keyring.ts";
import { WrongKey } from "./mongo/keys.ts";
import { messageOf, Problem } from "./problem.ts";
import type { Secrets } from "./secrets.ts";
import { orNothing, readText } from "./text-file.ts";

export interface Storage {
  connection: Connection;
  db: mongo.Db;
  blobs: Blobs;
  secrets: Secrets;
  keyring: Keyring;
  /** Resolves, with the reason, if this process can no longer use the database and must stop. */
  lost: Promise<Problem>;
  close(): Promise<void>;
}

export interface StorageUse {
  /** A short-lived command borrows a running bot's embedded server. A bot never borrows: the lender may leave. */
  borrow?: boolean;
  /** Keeps this use apart from the real data, in a database whose name ends so. */
  suffix?: string;
  /** Only a restore may open the database that it has not finished. */
  restoring?: boolean;
}

/** How the suffix of each database of the terminal chat begins. */
export const TERMINAL_SUFFIX = "-terminal-";

async function serverFor({ uri, dataDir }: Config["storage"], use: StorageUse, log: Log): Promise<Server> {
  if (uri) return { uri, stop: async () => {} };
  return (use.borrow && (await runningServer(dataDir))) || startEmbedded(dataDir, log);
}

async function connect(uri: string, suffix = ""): Promise<Connection> {
  const named = /^[^/]+\/\/[^/]+\/([^?]+)/.exec(uri)?.[1];
  const options = { dbName: `${named ?? "deputy"}${suffix}`, serverSelectionTimeoutMS: 10_000, maxPoolSize: 10 };
  try {
    // Rights are read at the moment of use, so never from a member that lags.
    return await createConnection(uri, { ...options, readPreference: "primary", ignoreUndefined: true }).asPromise();
  } catch (cause) {
    throw new Problem(`MONGODB_URI: cannot connect (${messageOf(cause)}). Check the address and password.`, { cause });
  }
}

/** The file in `DEPUTY_DATA_DIR` that holds the generated key. */
export const KEY_FILE = "secret.key";

/** The operator's key. A generated one is read each time, since a rotation replaces its file. */
export async function secretKeyOf({ secretKey, dataDir }: Config["storage"]): Promise<string> {
  const kept = secretKey ?? (await readText(join(dataDir, KEY_FILE)).catch(orNothing))?.trim();
  if (!kept) throw new Problem(`DEPUTY_SECRET_KEY: set it, or put the generated ${KEY_FILE} in ${dataDir}.`);
  return kept;
}

/** The database as it is: nothing is checked, written or unlocked. */
export async function openDatabase(settings: Config["storage"], use: StorageUse, log: Log) {
  const server = await serverFor(settings, use, log);
  const connection = await connect(server.uri, use.suffix).catch(async (error) => {
    await server.stop();
    throw error;
  });
  async function close() {
    await connection.close();
    await server.stop();
  }
  return { connection, db: connection.getClient().db(connection.name), died: server.died, close };
}

/** The error to show for a failure to use `db`. */
export const explained = (cause: unknown, { databaseName }: mongo.Db): unknown =>
  isUnauthorized(cause)
    ? new Problem(`MONGODB_URI: give a user who may read and write the database ${databaseName}.`, { cause })
    : cause;

/** Refuses a database that this release would misread, and upgrades an older one. */
export async function bringUpToDate(db: mongo.Db, settings: Config["storage"], log: Log): Promise<void> {
  const stamp = await checkFormat(db);
  if (stamp?.key) await (await import("./mongo/upgrade.ts")).upgrade(db, await secretKeyOf(settings), stamp.key, log);
}

export async function openStorage(settings: Config["storage"], use: StorageUse, log: Log): Promise<Storage> {
  if (!settings.secretKey) await generatedSecret(settings.dataDir, KEY_FILE);
  const { connection, db, died, close } = await openDatabase(settings, use, log);
  try {
    if (!use.restoring) await bringUpToDate(db, settings, log);
    const keyring = await openKeyring(db, () => secretKeyOf(settings), log);
    const lost = Promise.race([
      once(keyring.lockedOut, "abort").then(() => new WrongKey("database")),
      ...(died ? [died.then(() => new Problem("The embedded mongod has died. Start Deputy again."))] : []),
    ]);
    const { secrets } = keyring;
    return { connection, db, blobs: blobsIn(db), secrets, keyring, lost, close: () => keyring.close().then(close) };
  } catch (error) {
    await close();
    throw explained(error, db);
  }
}
