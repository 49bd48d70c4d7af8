// Three `deputy start` processes on a replica set of three, with Slack, Discord, a model and an API around them.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { MongoMemoryReplSet } from "mongodb-memory-server";
import { mongo } from "mongoose";
import { onTestFinished } from "vitest";
import { findMongod } from "../../src/runtime/mongo/binary.ts";
import { install } from "../cli/installation.ts";
import { startDiscord } from "../support/discord.ts";
import { serve, sleep, until } from "../support/http.ts";
import { startModel } from "../support/model.ts";
import { startSlack } from "../support/slack.ts";

export const TOKEN = "a-token-for-the-fault-run";
const MOST_FAILED_STARTS = 3;
/** Slack sends an event again at once, after a minute and after five. */
const SLACK_RETRIES_MS = [0, 60_000, 300_000];

async function startReplicaSet() {
  process.env.MONGOMS_SYSTEM_BINARY_VERSION_CHECK = "false";
  const set = await MongoMemoryReplSet.create({
    binary: { systemBinary: await findMongod(console.log) },
    instanceOpts: [1, 2, 3].map(() => ({ launchTimeout: 60_000 })),
    replSet: { count: 3, ip: "127.0.0.1", storageEngine: "wiredTiger", args: ["--wiredTigerCacheSizeGB", "0.25"] },
  });
  const uri = set.getUri("deputy");
  const client = await mongo.MongoClient.connect(uri);
  return { uri, db: client.db(), close: () => client.close().then(() => set.stop()) };
}

/** One process, and each that takes its place. `healthy` is false while a fault has it. */
async function replicaOn({ env, get, start }, name, logs) {
  const lives = [];
  await mkdir(logs, { recursive: true });
  const saveLog = () =>
    writeFile(join(logs, `${name}.log`), lives.map(({ said }) => said.stdout + said.stderr).join(""));
  const saving = setInterval(saveLog, 5000);
  const isReady = async () => (await get("/readyz")).status === 200;
  const replica = {
    name,
    url: `http://127.0.0.1:${env.PORT}`,
    healthy: false,
    /** How often a process that was ready has ended without being told to. */
    died: 0,
    /** A start that meets a step-down may fail, and is then tried again, as a supervisor would. */
    failedStarts: 0,
    async start() {
      const life = start(["start"]);
      lives.push(life);
      void life.ended.then(({ code }) => {
        life.over = true;
        life.said.stderr += `(ended with ${code})\n`;
        if (life.ready && !life.told) replica.died++;
      });
      await replica.ready();
    },
    async ready() {
      const life = lives.at(-1);
      await until(`ready ${name}`, async () => life.over || sleep(100).then(isReady), 180_000);
      if (!life.over) replica.healthy = life.ready = true;
      else if (++replica.failedStarts > MOST_FAILED_STARTS) throw new Error(life.said.stderr.slice(-2000));
      else await replica.start();
    },
    /** Resolves when the process has ended. */
    signal(signal) {
      const life = lives.at(-1);
      replica.healthy = false;
      life.told ||= signal === "SIGKILL" || signal === "SIGTERM";
      return life.stop(signal);
    },
  };
  onTestFinished(async () => {
    clearInterval(saving);
    if (lives.length > 0) await replica.signal("SIGKILL");
    await saveLog();
  });
  return replica;
}

/** Everything listens on loopback, and ends with the current test. The replicas' logs go to `.deputy/<title>`. */
export async function startCluster(title, manifests) {
  const { machine, remove } = await install();
  onTestFinished(remove);
  const api = { handle: (_request, _response) => ({}) };
  const parts = await Promise.all([
    startReplicaSet(),
    startSlack({ retryMs: SLACK_RETRIES_MS }),
    startDiscord(),
    startModel(),
    serve((request, response) => api.handle(request, response)),
  ]);
  onTestFinished(() => Promise.all(parts.map((part) => part.close())));
  const [database, slack, discord, model, { url }] = parts;
  const cluster = { db: database.db, slack, discord, chats: [slack, discord], model, api, tickets: { url } };

  const env = {
    ...{ ...slack.env, ...discord.env, ...model.env },
    MONGODB_URI: database.uri,
    DEPUTY_SECRET_KEY: "a-key-that-only-the-fault-run-ever-uses",
    DEPUTY_API_TOKEN: TOKEN,
    DEPUTY_MANIFESTS: "all.json",
    // A few people ask everything, far faster than a person may.
    DEPUTY_LIMITS: "off",
  };
  // A port is free for seconds at each restart, so take a block that no worker of `npm test` draws from.
  process.env.VITEST_POOL_ID = "12";
  const replicas = [];
  for (const name of ["a", "b", "c"]) {
    const place = await machine(env);
    await writeFile(join(place.cwd, "all.json"), JSON.stringify(manifests(cluster)));
    replicas.push(await replicaOn(place, name, join(".deputy", title)));
  }
  await Promise.all(replicas.map((replica) => replica.start()));
  return { ...cluster, replicas };
}
