import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { mongo } from "mongoose";
import type { Log } from "../log.ts";
import { messageOf, Problem } from "../problem.ts";
import { newKey } from "../secrets.ts";
import { orNothing, readText } from "../text-file.ts";
import { isUnauthorized } from "./collection.ts";

export interface Server {
  uri: string;
  /** Resolves if a `mongod` that this process started dies by itself. */
  died?: Promise<void>;
  stop(): Promise<void>;
}

const USER = "deputy";
/** A watchdog stops a killed process's `mongod` about two seconds later, and a busy one takes longer to let go. */
const LOCK_TRIES = 20;

async function writePrivately(path: string, text: string) {
  await writeFile(`${path}.new`, text, { mode: 0o600, flush: true });
  await rename(`${path}.new`, path);
}

/** The secret in `dataDir/name`, made on first use. */
export async function generatedSecret(dataDir: string, name: string): Promise<string> {
  const path = join(dataDir, name);
  const kept = await readText(path).catch(orNothing);
  if (kept) return kept.trim();
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  const secret = newKey();
  await writePrivately(path, secret);
  return secret;
}

async function runCommand(uri: string, command: mongo.Document) {
  const client = new mongo.MongoClient(uri, { serverSelectionTimeoutMS: 1000 });
  await client
    .db("admin")
    .command(command)
    .finally(() => client.close());
}

/** The embedded server of another Deputy process, if one is running on `dataDir`. */
export async function runningServer(dataDir: string): Promise<Server | undefined> {
  const uri = await readText(join(dataDir, "mongod.uri")).catch(orNothing);
  if (!uri) return undefined;
  return runCommand(uri, { ping: 1 }).then(
    () => ({ uri, stop: async () => {} }),
    () => undefined,
  );
}

async function launch(dbPath: string, log: Log) {
  const [{ Mongod }, { getFreePort }, { findMongod }] = await Promise.all([
    import("./mongod.ts"),
    import("./free-port.ts"),
    import("./binary.ts"),
  ]);
  // Not to the log, which may be a file: whoever is waiting for the download should hear why.
  const systemBinary = await findMongod(console.error);
  // Any release will do, and the library would print a warning for all but its own default.
  process.env.MONGOMS_SYSTEM_BINARY_VERSION_CHECK = "false";
  for (let attempt = 1; ; attempt++) {
    const port = await getFreePort();
    const settings = { port, dbPath, ip: "127.0.0.1", auth: true, launchTimeout: 120_000, args: ["--nounixsocket"] };
    // Detached, so that Ctrl-C reaches Deputy alone, which hands its work over before it stops the database.
    const options = { binary: { systemBinary }, spawn: { detached: true } };
    const instance = new Mongod({ instance: { ...settings, storageEngine: "wiredTiger" }, ...options });
    try {
      await instance.start();
      return { instance, port };
    } catch (cause) {
      await instance.stop();
      // Another socket can take the port between its being found and the server's start.
      if (/already in use/i.test(messageOf(cause)) && attempt < LOCK_TRIES) continue;
      const locked = messageOf(cause).includes("DBPathInUse");
      if (!locked) throw new Problem(`${systemBinary} did not start on ${dbPath}: ${messageOf(cause)}`, { cause });
      if (attempt === LOCK_TRIES) {
        throw new Problem(`Another Deputy is using ${dbPath}. Stop it, or give this one its own DEPUTY_DATA_DIR.`);
      }
      log.info(`waiting for another mongod to let go of ${dbPath}`);
      await sleep(1000);
    }
  }
}

/** Starts a persistent `mongod` on loopback, with a password that only this user can read. */
export async function startEmbedded(dataDir: string, log: Log): Promise<Server> {
  const dbPath = join(dataDir, "mongodb");
  await mkdir(dbPath, { recursive: true, mode: 0o700 });
  const pwd = await generatedSecret(dbPath, "password");
  const { instance, port } = await launch(dbPath, log);
  // A server with no user lets loopback create the first one, and refuses from then on.
  await runCommand(`mongodb://127.0.0.1:${port}`, { createUser: USER, pwd, roles: ["root"] }).catch((error) => {
    if (!isUnauthorized(error)) throw error;
  });
  const uri = `mongodb://${USER}:${pwd}@127.0.0.1:${port}/?authSource=admin`;
  await writePrivately(join(dataDir, "mongod.uri"), uri);

  let stopping = false;
  return {
    uri,
    died: new Promise((resolve) => instance.mongodProcess?.once("exit", () => stopping || resolve())),
    async stop() {
      stopping = true;
      await instance.stop();
    },
  };
}
