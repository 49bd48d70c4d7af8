import fc from "fast-check";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Busy } from "../../src/durable/queue.ts";
import { LEASE_MS, openRunner } from "../../src/durable/runner.ts";
import { seatsFor } from "../../src/durable/seats.ts";
import { startTimers } from "../../src/durable/timers.ts";
import { newId } from "../../src/runtime/ids.ts";
import { openTestStorage, recordingLog } from "../support/database.ts";
import { until } from "../support/http.ts";

const { log } = recordingLog();
const storage = await openTestStorage();
afterAll(() => storage.close());

/** A process whose runs stay in hand until `end(name)`. A name's first letter is its tenant. */
async function replica(limits, kind = newId()) {
  const runner = await openRunner(storage, log, LEASE_MS, limits);
  onTestFinished(runner.stop);
  const [started, endings] = [[], new Map()];
  const hold = (name) => new Promise((end) => started.push(name) && endings.set(name, end));
  const [submit, submitOther] = [runner.define(kind, hold), runner.define(`other ${kind}`, hold)];
  const submission = (name, fields) => ({ id: kind + name, input: name, tenant: name[0], ...fields });
  return {
    ...{ ...runner, kind, started, end: (name) => endings.get(name)() },
    start: (name, fields) => submit(submission(name, fields)),
    startOther: (name) => submitOther(submission(name)),
    has: (count) => until(`${count} runs`, () => started.length >= count).then(() => started),
  };
}
const named = (tenant, length) => Array.from({ length }, (_, at) => `${tenant}${at}`);

test("no tenant gets every seat, a newcomer gets any that is free, and no more are taken than there are", () => {
  const property = fc.property(
    fc.integer({ min: 4, max: 40 }),
    fc.array(fc.nat(5), { size: "large" }),
    (most, asks) => {
      const seats = seatsFor(most);
      const lines = named("t", 6).map((tenant) => ({ kind: "turn", tenant }));
      for (const at of asks) if (seats.freeFor(lines[at])) seats.take(lines[at]);
      const held = lines.map(seats.heldBy);
      const free = most - held.reduce((sum, count) => sum + count);
      expect(free).toBeGreaterThanOrEqual(0);
      expect(Math.max(...held)).toBeLessThan(most);
      expect(seats.freeFor({ kind: "turn", tenant: "new" })).toBe(free > 0);
    },
  );
  fc.assert(property, { seed: 7 });
});

test("a flood waits in the database, and holds up no other tenant, kind or run of Deputy's own", async () => {
  const one = await replica({ executions: 4 });
  const before = (await one.stats()).queued;
  await Promise.all(named("a", 20).map((name) => one.start(name)));
  await one.start("b0");
  await one.startOther("a-click");
  await one.start("own", { tenant: undefined });
  expect(await one.has(6)).toEqual(["a0", "a1", "a2", "b0", "a-click", "own"]);
  expect(await one.stats()).toEqual({ executions: 6, queued: before + 17 });
});

test("a seat that comes free goes at once to the tenant with the fewest, oldest run first", async () => {
  const one = await replica({ executions: 4 });
  for (const name of [...named("a", 6), "b0", "c0", "c1"]) await one.start(name);
  one.end("a0");
  expect((await one.has(5)).at(-1)).toBe("c0");
  one.end("a1");
  one.end("a2");
  expect((await one.has(7)).slice(5).sort()).toEqual(["a3", "c1"]);
});

test("with one seat, tenants take turns", async () => {
  const one = await replica({ executions: 1 });
  for (const name of [...named("a", 3), ...named("b", 2)]) await one.start(name);
  for (let count = 1; count < 5; count++) one.end((await one.has(count)).at(-1));
  expect(await one.has(5)).toEqual(["a0", "b0", "a1", "b1", "a2"]);
});

test("replicas with room take what another has queued, each run once and a lane's in order", async () => {
  const full = await replica({ executions: 1 });
  const others = [await replica({}, full.kind), await replica({}, full.kind)];
  for (const name of named("a", 10)) await full.start(name);
  for (const name of ["a-first", "a-second"]) await full.start(name, { lane: full.kind });
  await until("the lane", async () => (await storage.db.collection("runs").findOne({ holds: full.kind })) !== null);
  await Promise.all(others.map(({ sweep }) => sweep()));
  const taken = () => others.flatMap(({ started }) => started).sort();
  await until("the runs", () => taken().length >= 10);
  expect(taken()).toEqual(["a-first", ...named("a", 10).slice(1)]);
});

test("past the backlog a new run is refused in every process, and a repeat or another tenant is not", async () => {
  const limits = { executions: 4, backlog: 5 };
  const one = await replica(limits);
  const results = await Promise.allSettled(named("a", 50).map((name) => one.start(name)));
  expect(results.map(({ value, reason }) => value ?? reason.name)).toEqual([
    ...Array(8).fill(true),
    ...Array(42).fill("Busy"),
  ]);
  expect(await storage.db.collection("runs").countDocuments({ kind: one.kind })).toBe(8);
  expect([await one.start("a7"), await one.start("b0")]).toEqual([false, true]);

  expect(await one.start("a-insists", { insists: true })).toBe(true);
  const two = await replica({ ...limits, executions: 1 }, one.kind);
  await two.sweep();
  await expect(two.start("a-late")).rejects.toBeInstanceOf(Busy);
  one.end("a0");
  one.end("b0");
  await one.has(5);
  expect(await one.start("a-late")).toBe(true);
});

test("a process that stops hands on a run only once its post has landed, and stores what still comes", async () => {
  const one = await replica({});
  let land;
  const post = new Promise((resolve) => (land = resolve));
  const submit = one.define(one.kind, (_, { journal }) => journal.seeThrough(post));
  await submit({ id: newId(), input: "a-posting", tenant: "a" });
  await until("the execution", async () => (await one.stats()).executions);
  const stopping = one.stop();
  await one.start("a-late");
  const two = await replica({}, one.kind);
  await two.sweep();
  expect(await two.has(1)).toEqual(["a-late"]);
  land();
  await stopping.then(two.sweep);
  expect(await two.has(2)).toEqual(["a-late", "a-posting"]);
});

test("timers that stop in mid-job leave no lock behind", async () => {
  let begun = false;
  const stuck = () => new Promise(() => (begun = true));
  const timers = await startTimers(storage, { stuck }, log);
  await until("the job", () => begun);
  await timers.stop();
  expect(await storage.db.collection("agendaJobs").findOne({ name: "stuck" })).not.toHaveProperty("lockedAt");
});
