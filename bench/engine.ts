// Times the workflow engine through the HTTP API. docs/performance.md has the method and the figures.
import { deepStrictEqual } from "node:assert";
import { exec } from "node:child_process";
import { parseArgs, promisify } from "node:util";
import { median } from "./median.ts";
import { type Rig, startRig } from "./rig.ts";

const [STEPS, AT_ONCE, ROUNDS, WAITING] = [20, 20, 5, 10_000];

/** Nodes in a row that each add one. */
function chain(name: string, length: number, type: "SET" | "CODE") {
  const nodes = Array.from({ length }, (_, at) => {
    const before = at > 0 ? `nodes.s${at - 1}.n` : "0";
    const work =
      type === "SET" ? { values: { n: `{{ ${before} | plus: 1 }}` } } : { code: `return { n: ${before} + 1 }` };
    return { id: `s${at}`, type, needs: at > 0 ? [`s${at - 1}`] : [], ...work };
  });
  return { kind: "Workflow", name, nodes, outputs: { n: `{{ nodes.s${length - 1}.n }}` } };
}

/** Milliseconds for `workers` callers to make `each` calls apiece. */
async function timed(workers: number, each: number, call: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  const work = async () => {
    for (let done = 0; done < each; done++) await call();
  };
  await Promise.all(Array.from({ length: workers }, work));
  return performance.now() - start;
}

const counting = (rig: Rig, name: string, n: number) => async () =>
  deepStrictEqual((await rig.run(name, { wait: true })).outputs, { n });

async function stepsPerSecond(rig: Rig, name: string): Promise<number> {
  await timed(AT_ONCE, 2, counting(rig, name, STEPS));
  return Math.round((AT_ONCE * 5 * STEPS * 1000) / (await timed(AT_ONCE, 5, counting(rig, name, STEPS))));
}

async function peerStepsPerSecond({ mongoUri }: Rig, command: string): Promise<number> {
  const { stdout } = await promisify(exec)(command, {
    env: { ...process.env, MONGODB_URI: `${mongoUri}?journal=true` },
  });
  return JSON.parse(stdout).stepsPerSecond;
}

async function footprint(rig: Rig) {
  await rig.core.runner.idle();
  globalThis.gc?.();
  const timers = process.getActiveResourcesInfo().filter((resource) => resource === "Timeout").length;
  return { heapMb: Number((process.memoryUsage().heapUsed / 2 ** 20).toFixed(1)), timers };
}

const { peer } = parseArgs({ options: { peer: { type: "string" } } }).values;
const rig = await startRig([
  chain("set", STEPS, "SET"),
  chain("code", STEPS, "CODE"),
  chain("set-1000", 1000, "SET"),
  chain("set-10000", 10_000, "SET"),
  { kind: "Workflow", name: "wait", nodes: [{ id: "pause", type: "WAIT", for: "1d" }] },
]);
try {
  // The contenders take turns, so that a busy moment on the machine falls on all of them.
  const rates: Record<string, number[]> = { set: [], code: [], ...(peer && { peer: [] }) };
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, all] of Object.entries(rates)) {
      all.push(await (peer && name === "peer" ? peerStepsPerSecond(rig, peer) : stepsPerSecond(rig, name)));
    }
  }
  for (const [name, all] of Object.entries(rates))
    console.log(JSON.stringify({ measure: name, stepsPerSecond: median(all), all }));

  for (const steps of [1000, 10_000]) {
    const times: number[] = [];
    for (let round = 0; round < ROUNDS; round++) times.push(await timed(1, 1, counting(rig, `set-${steps}`, steps)));
    console.log(JSON.stringify({ measure: "one run", steps, ms: Math.round(median(times)) }));
  }

  await timed(50, 4, () => rig.run("wait", { wait: false }));
  const before = await footprint(rig);
  await timed(50, WAITING / 50, () => rig.run("wait", { wait: false }));
  console.log(JSON.stringify({ measure: "waiting", runs: WAITING, before, after: await footprint(rig) }));
} finally {
  await rig.stop();
}
