// `npm run faults`. See docs/replicas.md.
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { sleep, until } from "../support/http.ts";
import { chance } from "./chance.ts";
import { startCluster } from "./cluster.ts";
import { causeFaults } from "./faults.ts";
import { tally } from "./tally.ts";
import { manifests, workOn } from "./work.ts";

const whole = (usual) => z.coerce.number().int().min(0).default(usual);
const { SEED, TURNS, RUNS, DURATION } = z
  .object({ SEED: whole(1), TURNS: whole(1000), RUNS: whole(200), DURATION: whole(180) })
  .parse(process.env);
/** Slack's last try at delivering an event comes after six minutes. */
const LONGEST_WAIT_MS = 420_000;

/** Calls `act` `times` times, evenly over the run. */
const spread = (times, act) =>
  Promise.all(Array.from({ length: times }, (_, at) => sleep((at * DURATION * 1000) / times).then(act)));

test(`${TURNS} turns and ${RUNS} approved runs, through ${DURATION} s of faults from seed ${SEED}`, async () => {
  const cluster = await startCluster("faults", manifests);
  const chanceFor = (stream) => chance(SEED, stream);
  const faults = {};
  function count(name) {
    faults[name] = (faults[name] ?? 0) + 1;
  }
  const work = workOn(cluster, chanceFor, count);
  const runs = cluster.db.collection("runs");
  const unfinished = () => runs.countDocuments({ status: { $nin: ["done", "failed"] } });
  const missing = () => tally(cluster.chats, work)["lost answers"];
  function progress() {
    const ids = missing();
    const asked = `${work.turns.length} turns and ${work.runs.length} runs so far`;
    console.log(`${asked}, ${ids.length} not yet answered: ${ids.slice(0, 8).join(" ")}`);
  }
  const timers = [setInterval(work.decideCards, 500), setInterval(progress, 15_000)];
  onTestFinished(() => timers.forEach(clearInterval));
  const over = new AbortController();
  const asking = Promise.all([spread(TURNS, work.ask), spread(RUNS, work.startRun)]).finally(() => over.abort());
  await Promise.all([asking, causeFaults(cluster, chanceFor, over.signal, count)]);

  // A double can still come for as long as any run is unfinished.
  const isQuiet = async () => (await unfinished()) === 0 && missing().length === 0;
  await until("quiet", () => sleep(1000).then(isQuiet), LONGEST_WAIT_MS).catch(({ message }) => console.log(message));

  const wrong = tally(cluster.chats, work);
  console.table(faults);
  console.table({
    ...Object.fromEntries(Object.entries(wrong).map(([name, ids]) => [name, ids.length])),
    "unknown outcomes put to a person": work.runs.filter(({ reported }) => reported).length,
    "starts that failed": cluster.replicas.reduce((sum, { failedStarts }) => sum + failedStarts, 0),
    "turns resumed": await runs.countDocuments({ kind: "turn", starts: { $gt: 1 } }),
  });
  expect(Object.entries(wrong).filter(([, ids]) => ids.length > 0)).toEqual([]);
  expect({ unfinished: await unfinished(), died: cluster.replicas.filter(({ died }) => died) }).toEqual({
    unfinished: 0,
    died: [],
  });
});
