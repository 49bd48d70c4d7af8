// The built `deputy` on one machine and one database, and what its processes have used.
import { mongo } from "mongoose";
import { expect, onTestFinished } from "vitest";
import { newDatabase } from "../support/database.ts";
import { until } from "../support/http.ts";

const PATIENCE_MS = 300_000;
const TOKEN = "a-token-for-the-bench";
const PROBE = new URL("probe.mjs", import.meta.url);

const reportsIn = ({ stderr }) => stderr.match(/(?<=^probe ).*(?=\n)/gm) ?? [];
const lastReportIn = (said) => JSON.parse(reportsIn(said).at(-1));

export async function deputyOn({ machine }, variables, nodeOptions = "") {
  const { cwd, env, get, start } = await machine({
    ...newDatabase(),
    ...variables,
    DEPUTY_API_TOKEN: TOKEN,
    // A few people ask everything, far faster than a person may.
    DEPUTY_LIMITS: "off",
    NODE_OPTIONS: `--import=${PROBE} ${nodeOptions}`,
  });
  const client = await mongo.MongoClient.connect(env.MONGODB_URI);
  onTestFinished(() => client.close());
  const db = client.db();
  let [bot, endedCpuMs, ownCalls, spares] = [undefined, 0, 0, 0];

  function launch(args, overrides) {
    const usual = Object.fromEntries(Object.keys(overrides).map((name) => [name, env[name]]));
    Object.assign(env, overrides);
    const started = start(args);
    Object.assign(env, usual);
    return started;
  }
  async function succeeded(ending) {
    const said = await ending;
    expect(said.code, said.stderr + said.stdout.slice(-2000)).toBe(0);
    endedCpuMs += lastReportIn(said).cpuMs;
    return said.stdout;
  }
  async function footprint() {
    const known = reportsIn(bot.said).length;
    void bot.stop("SIGUSR2");
    await until("report", () => reportsIn(bot.said).length > known, PATIENCE_MS);
    const report = lastReportIn(bot.said);
    bot.said.stderr = "";
    return report;
  }

  return {
    folder: cwd,
    footprint,
    /** The variable for another database, which is empty and whose calls count as this one's. */
    emptyDatabase: () => ({ MONGODB_URI: `${env.MONGODB_URI}-${++spares}` }),
    /** Runs a command, and returns what it printed. */
    cli: (args, overrides = {}) => succeeded(launch(args, overrides).ended),

    async start(overrides = {}) {
      bot = launch(["start"], overrides);
      let ended: { stderr: string } | undefined;
      void bot.ended.then((said) => (ended = said));
      await until("readiness", async () => ended ?? (await get("/readyz")).status === 200, PATIENCE_MS);
      if (ended) throw new Error(ended.stderr);
    },
    async stop() {
      await succeeded(bot.stop("SIGTERM"));
      bot = undefined;
    },

    async api(path, body) {
      const request = {
        headers: { authorization: `Bearer ${TOKEN}` },
        ...(body && { method: "POST", body: JSON.stringify(body) }),
      };
      return (await fetch(`http://127.0.0.1:${env.PORT}/api${path}`, request)).json();
    },

    /** Resolves when no run is at work or about to be. */
    idle() {
      const busy = () => ++ownCalls && db.collection("runs").findOne({ status: "running", dueAt: { $exists: true } });
      return until("rest", async () => !(await busy()), PATIENCE_MS);
    },

    /** Totals so far. The CPU time is Deputy's alone, without the database's. */
    async used() {
      const { totals } = await client.db("admin").command({ top: 1 });
      const mine = Object.keys(totals).filter((name) => name.startsWith(db.databaseName));
      const calls = mine.reduce((sum, name) => sum + totals[name].total.count, -ownCalls);
      return { calls, cpuMs: endedCpuMs + (bot ? (await footprint()).cpuMs : 0) };
    },
  };
}
