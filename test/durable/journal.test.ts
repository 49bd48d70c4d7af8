import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { MOST_CRASHES, openRunner } from "../../src/durable/runner.ts";
import { newId } from "../../src/runtime/ids.ts";
import { openTestStorage, recordingLog } from "../support/database.ts";
import { sleep, until } from "../support/http.ts";

const LEASE_MS = 600;
const never = new Promise(() => {});
let storage;
beforeAll(async () => {
  storage = await openTestStorage();
});
afterAll(() => storage.close());

function gate() {
  const gate = {};
  gate.opened = new Promise((open) => Object.assign(gate, { open }));
  return gate;
}

/** A process that runs one kind of work. Give two the same `kind` to make them replicas. */
async function replica(handle, kind = newId(), leaseMs = LEASE_MS) {
  const runner = await openRunner(storage, recordingLog().log, leaseMs);
  onTestFinished(runner.stop);
  const submit = runner.define(kind, handle);
  const start = async (fields = {}) => {
    const id = newId();
    await submit({ id, input: {}, ...fields });
    return id;
  };
  return { ...runner, kind, submit, start };
}

const runOf = (_id) => storage.db.collection("runs").findOne({ _id });
const reaches = (id, status, sweeper) =>
  until(`${status} run`, async () => {
    await sweeper?.sweep();
    return (await runOf(id)).status === status;
  });
/** As if the run's process had been frozen past its lease: it is still alive, and does not know. */
const expire = (_id) => storage.db.collection("runs").updateOne({ _id }, { $set: { dueAt: new Date(0) } });
const FOR_EVER = 3_600_000;

describe("a run", () => {
  test("is stored before submit resolves, and starts once however many processes are given it", async () => {
    const handle = vi.fn(async () => {});
    const one = await replica(handle);
    const two = await replica(handle, one.kind);
    const submission = { id: newId(), input: { $where: "text stays text" } };
    const fresh = await Promise.all([one, one, two, two].map(({ submit }) => submit(submission)));
    expect(fresh.filter(Boolean)).toHaveLength(1);
    expect(await runOf(submission.id)).not.toBeNull();
    await reaches(submission.id, "done");
    expect(await one.submit(submission)).toBe(false);
    expect(handle.mock.calls.map(([input]) => input)).toEqual([submission.input]);
  });

  test("is resumed by another process with its steps replayed, large and undefined ones too", async () => {
    const [large, made, seen] = ["é".repeat(20_000_000), [], []];
    const work =
      (ending) =>
      async (_, { journal }) => {
        const step = (key, value) => journal.step(key, () => made.push(key) && value);
        const values = [await step("large", large), await step("nothing", undefined)];
        values.push(await journal.scope("outer", async (inner) => (await inner.step("large", () => 1)) + 1));
        await journal.flush();
        seen.push({ values, resumed: journal.resumed });
        await ending;
      };
    const one = await replica(work(never), newId(), FOR_EVER);
    const id = await one.start();
    await until("first execution", () => seen.length === 1);
    await expire(id);
    await reaches(id, "done", await replica(work(), one.kind, FOR_EVER));
    expect(made).toEqual(["large", "nothing"]);
    expect(seen.map(({ resumed }) => resumed)).toEqual([false, true]);
    expect(seen[1].values[0] === large).toBe(true);
    expect(seen[1].values.slice(1)).toEqual([undefined, 2]);
  });

  test("whose branches take one step at once stores it once, and goes on", async () => {
    const got = [];
    const one = await replica(async (_, { journal }) => {
      got.push(...(await journal.all([1, 2].map((n) => () => journal.step("shared", () => n)))));
    });
    const id = await one.start();
    await one.idle();
    expect([got, (await runOf(id)).status]).toEqual([[1, 1], "done"]);
  });

  test("keeps its lease for as long as it runs, and holds its lane meanwhile", async () => {
    const [events, slow] = [[], gate()];
    const handle = async ({ name }) => {
      events.push(`${name} starts`);
      if (name === "first") await slow.opened;
      events.push(`${name} ends`);
    };
    const one = await replica(handle);
    const two = await replica(handle, one.kind);
    const lane = newId();
    await one.start({ lane, opensLane: true, input: { name: "first" } });
    const second = await two.start({ lane, input: { name: "second" } });
    for (let lifetime = 0; lifetime < 3; lifetime++) await sleep(LEASE_MS).then(two.sweep);
    slow.open();
    await reaches(second, "done");
    expect(events).toEqual(["first starts", "first ends", "second starts", "second ends"]);
  });

  test("is handed over at once by a process that stops", async () => {
    const started = gate();
    const one = await replica(() => started.open() ?? never, newId(), FOR_EVER);
    const id = await one.start();
    await started.opened;
    await one.stop();
    await reaches(id, "done", await replica(async () => {}, one.kind));
    expect((await runOf(id)).crashes).toBe(0);
  });

  test("whose lease is lost by a process that lives is charged only part of a crash", async () => {
    const one = await replica(() => never);
    const id = await one.start();
    const two = await replica(() => never, one.kind, FOR_EVER);
    await until(
      "the takeover",
      async () =>
        (
          await expire(id)
            .then(() => two.sweep())
            .then(() => runOf(id))
        ).starts > 1,
    );
    await one.idle();
    expect((await runOf(id)).crashes).toBe(0.25);
  });

  test("that keeps throwing is told that it is doomed, fails, and frees its lane", async () => {
    const doomed = [];
    const one = await replica(async ({ bad }, run) => {
      if (bad && doomed.push(run.doomed)) throw new Error("poison");
    });
    const lane = newId();
    const [bad, good] = [await one.start({ lane, input: { bad: true } }), await one.start({ lane })];
    await reaches(good, "done", one);
    expect((await runOf(bad)).status).toBe("failed");
    expect(doomed).toEqual([...Array(MOST_CRASHES).fill(false), true]);
  });
});

describe("a lane", () => {
  test("runs one at a time, in the order of arrival", async () => {
    const order = [];
    let running = 0;
    const one = await replica(async ({ at }) => {
      order.push([at, ++running]);
      await sleep(2);
      running--;
    });
    const lane = newId();
    await Promise.all(Array.from({ length: 30 }, (_, at) => one.start({ lane, input: { at } })));
    await one.idle();
    expect(order).toEqual(Array.from({ length: 30 }, (_, at) => [at, 1]));
  });

  test("is given up by a run that waits, which rejoins at the back", async () => {
    const [order, busy] = [[], gate()];
    const one = await replica(async ({ name }, { journal }) => {
      if (name === "waiter") await journal.wait("go");
      if (name === "busy") await busy.opened;
      order.push(name);
    });
    const lane = newId();
    const ids = [];
    for (const name of ["waiter", "busy", "queued"]) ids.push(await one.start({ lane, input: { name } }));
    await reaches(ids[1], "running");
    await one.signal({ runId: ids[0], key: "go" }, true);
    busy.open();
    await one.idle();
    expect(order).toEqual(["busy", "queued", "waiter"]);
  });
});

describe("an effect", () => {
  test("that was cut off is reported as unknown, and not repeated", async () => {
    const [acting, outcomes] = [gate(), []];
    const act = vi.fn(() => acting.opened);
    const handle = async (_, { journal }) => void outcomes.push(await journal.effect("pay", { sum: 5 }, act));
    const one = await replica(handle, newId(), FOR_EVER);
    const id = await one.start();
    await until("the act", () => act.mock.calls.length);
    await expire(id);
    await reaches(id, "done", await replica(handle, one.kind));
    acting.open("too late");
    await one.idle();
    expect(outcomes).toEqual([{ known: false }]);
    expect(act).toHaveBeenCalledOnce();
  });

  test("is made once when a frozen process wakes beside its successor", async () => {
    const [frozen, act] = [gate(), vi.fn(async () => "paid")];
    const work =
      (pause) =>
      async (_, { journal }) => {
        await pause;
        await journal.effect("pay", {}, act);
      };
    const one = await replica(work(frozen.opened), newId(), FOR_EVER);
    const id = await one.start();
    await expire(id);
    await reaches(id, "done", await replica(work(), one.kind));
    frozen.open();
    await one.idle();
    expect(act).toHaveBeenCalledOnce();
    expect((await runOf(id)).status).toBe("done");
  });

  test("that is under way when its process stops is seen through", async () => {
    const [acting, outcomes] = [gate(), []];
    const act = vi.fn(() => acting.opened);
    const handle = async (_, { journal }) => void outcomes.push(await journal.effect("pay", {}, act));
    const one = await replica(handle);
    const id = await one.start();
    await until("the act", () => act.mock.calls.length);
    const stopping = one.stop();
    acting.open("paid");
    await stopping;
    await reaches(id, "done", await replica(handle, one.kind));
    expect(outcomes).toEqual([{ known: true, value: "paid" }]);
  });
});

describe("a wait", () => {
  test("lets go of the process, and the first signal counts", async () => {
    const got = [];
    const handle = async (_, { journal }) => void got.push(await journal.within("gate").wait("vote"));
    const one = await replica(handle);
    const id = await one.start();
    await one.idle();
    expect(await runOf(id)).toEqual(
      expect.not.objectContaining({ owner: expect.anything(), dueAt: expect.anything() }),
    );
    const two = await replica(handle, one.kind);
    for (const vote of ["yes", "no"]) await two.signal({ runId: id, key: "gate/vote" }, vote);
    await reaches(id, "done");
    expect(got).toEqual(["yes"]);
  });

  test("times out for good, and a later signal changes nothing", async () => {
    const got = [];
    const one = await replica(async (_, { journal }) => {
      got.push(await journal.wait("vote", await journal.step("deadline", () => Date.now() + 100)));
      await journal.wait("again");
    });
    const id = await one.start();
    await until("the timeout", () => one.sweep().then(() => got.length));
    await one.idle();
    for (const key of ["vote", "again"]) await one.signal({ runId: id, key }, "yes");
    await reaches(id, "done");
    expect(new Set(got)).toEqual(new Set([undefined]));
  });

  test.each(["this", "another"])(
    "in one branch is ended from %s process while a second branch works",
    async (whose) => {
      const [slow, got] = [gate(), []];
      const handle = async (_, { journal }) => {
        await journal.all([async () => got.push(await journal.wait("vote")), () => slow.opened]);
      };
      const one = await replica(handle);
      const id = await one.start();
      await sleep(50);
      await (whose === "this" ? one : await replica(handle, one.kind)).signal({ runId: id, key: "vote" }, "yes");
      await until("the vote", async () => (whose === "another" && (await one.sweep())) || got.length);
      slow.open();
      await reaches(id, "done");
      expect((await runOf(id)).starts).toBe(1);
    },
  );

  test("that ends while the run says its last word goes on only after that", async () => {
    const [saying, said, order] = [gate(), gate(), []];
    const one = await replica(async (_, { journal }) => {
      journal.beforeLetGo(async () => {
        saying.open();
        await said.opened;
        order.push("waiting");
      });
      await journal.wait("vote");
      order.push("done");
    });
    const id = await one.start();
    await saying.opened;
    await one.signal({ runId: id, key: "vote" }, "yes");
    await runOf(id).then(said.open);
    await reaches(id, "done");
    expect(order).toEqual(["waiting", "done"]);
  });

  test("misses no signal, whenever it comes", async () => {
    const handle = async (_, { journal }) => {
      await journal.all(["a", "b"].map((key) => () => journal.all([() => journal.wait(key), () => sleep(3)])));
    };
    const one = await replica(handle, newId(), FOR_EVER);
    const two = await replica(handle, one.kind, FOR_EVER);
    const race = async (at) => {
      const runId = await one.start();
      await Promise.all(
        ["a", "b"].map((key, n) =>
          sleep((at * (n + 1)) % 40).then(() => [one, two][(at + n) % 2].signal({ runId, key }, at)),
        ),
      );
      await reaches(runId, "done");
    };
    expect(await Promise.all(Array.from({ length: 60 }, (_, at) => race(at)))).toHaveLength(60);
  });
});
