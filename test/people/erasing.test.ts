import { expect, onTestFinished, test, vi } from "vitest";
import { forget } from "../../src/cli/forget.ts";
import { forget as erase } from "../../src/operations/forget.ts";
import { retention } from "../../src/operations/retention.ts";
import { configFrom } from "../../src/runtime/config.ts";
import { DAY_MS } from "../../src/runtime/duration.ts";
import { idOf } from "../../src/runtime/ids.ts";
import { dump } from "../personal/rig.ts";
import { until } from "../support/http.ts";
import { execute } from "../support/model.ts";
import { acme, agent, gate, marker, onPlatforms, ticketsConnector, workflow } from "../support/world.ts";

const manifests = (world) => [
  acme(world),
  agent("support"),
  ticketsConnector(world),
  workflow("big", [{ id: "make", type: "CODE", code: "return 'x'.repeat(300000)" }]),
];

function tests(world) {
  const collection = (name) => world.core.storage.db.collection(name);
  const stored = () => dump(world.core.storage);
  /** A turn that waits on a card, and the word that both hold. */
  async function waiting(name) {
    const word = marker();
    world.model.script = () => execute("tickets", "closeTicket", { id: word });
    world.chat.mention(name, `close ${word}`);
    const card = await world.card(word);
    await world.core.runner.idle();
    return { word, card };
  }
  async function command(account, options = {}) {
    const printed = vi.spyOn(console, "log").mockImplementation(() => {});
    onTestFinished(() => printed.mockRestore());
    await forget(configFrom({ ...world.env, DEPUTY_LOG_LEVEL: "silent" }), account, options);
    return printed.mock.lastCall[0];
  }

  test("forget erases one person's words, files and choices, ends what waits, and answers no event twice", async () => {
    const [account, secret, others] = [world.chat.account("alice"), marker(), marker()];
    const sent = await world.turn("alice", [], { text: secret });
    await world.turn("bob", [], { text: others });
    await world.command("alice", "run", "big");
    await until("a blob", () => collection("blobs.files").findOne());
    const { word, card } = await waiting("alice");
    await world.command("alice", "select", "support");
    await collection("connections").insertOne({ personId: (await world.core.directory.personOf(account))._id });
    await collection("summaries").insertOne({ accounts: [account], text: secret });
    await collection("runs").insertOne({ _id: "review", kind: "review", status: "waiting", actor: account });
    await world.core.storage.blobs.pack("never pointed to".repeat(20_000), (await collection("turns").findOne())._id);
    await world.core.runner.idle();

    await expect(command("alice")).rejects.toThrow("is not an account");
    expect(await command(account, { dryRun: true })).toMatch(/would be erased.*2 questions.*would end: 1/s);
    expect(await stored()).toContain(secret);
    expect(await command(account.toLowerCase())).toMatch(/1 credentials.*1 choices.*What stays.*1 reviews/s);
    const left = await stored();
    for (const text of [secret, sent.done, word]) expect(left).not.toContain(text);
    expect(left).toContain(others);
    for (const name of ["blobs.files", "blobs.chunks", "selections", "connections"])
      expect(await collection(name).countDocuments()).toBe(0);

    const calls = world.model.requests.length;
    sent.redeliver();
    await world.press("alice", card, "Approve", "not yours to decide");
    await world.settle();
    expect([world.model.requests.length, world.tickets.hits]).toEqual([calls, []]);
  });

  test("forget leaves a run that is at work whole, and erases it once it has ended", async () => {
    const [held, word, account] = [gate(), marker(), world.chat.account("carol")];
    world.model.script = () => held.then(() => ({ text: word }));
    world.chat.mention("carol", word);
    await until("model call", () => world.model.requests.at(-1).raw.includes(word));
    const services = { ...world.core, connections: { of: async () => [] } };
    expect(await erase(services, account, { patienceMs: 0 })).toMatchObject({ ended: 0, running: 1 });
    const erasing = erase(services, account);
    held.open();
    expect(await erasing).toMatchObject({ running: 0 });
    expect(await stored()).not.toContain(word);
  });

  test("retention expires only when set, and spares what is unfinished, retried, recent or the last apply", async () => {
    const [old, recent, long] = [marker(), marker(), new Date(Date.now() - 40 * DAY_MS)];
    await world.turn("bob", [], { text: old });
    const { word } = await waiting("bob");
    const done = (_id, finishedAt = long) => ({
      _id,
      kind: "workflow",
      lane: _id,
      status: "done",
      input: "{}",
      finishedAt,
    });
    const retries = [done(idOf("needed", "retry"), new Date()), done(idOf("spent", "retry"))];
    const backlog = Array.from({ length: 250 }, (_, at) => done(`backlog${at}`));
    await collection("runs").updateMany({ finishedAt: { $exists: true } }, { $set: { finishedAt: long } });
    await collection("runs").insertMany([done("needed"), done("spent"), ...retries, ...backlog]);
    await collection("turns").insertOne({ _id: "of a workflow", answer: old });
    await collection("turns").updateMany({}, { $set: { at: long.getTime() } });
    await collection("summaries").insertOne({ text: old, at: long });
    await world.turn("bob", [], { text: recent });

    await retention(world.core, undefined)();
    expect(await stored()).toContain(old);
    const expire = retention(world.core, 30);
    await expire();
    expect(await collection("runs").countDocuments({ finishedAt: long })).toBeGreaterThan(50);
    await expire();
    const left = await stored();
    expect([old, word, recent].map((text) => left.includes(text))).toEqual([false, true, true]);
    expect(await collection("turns").countDocuments()).toBe(2);
    expect(await collection("runs").distinct("_id", { finishedAt: long })).toEqual(["apply-1", "needed"]);

    await collection("runs").insertOne(done("later"));
    await expire();
    expect(await collection("runs").countDocuments({ _id: "later" })).toBe(1);
  });
}

onPlatforms("erasing", manifests, tests, { platforms: ["slack"] });
