import { expect, onTestFinished, test, vi } from "vitest";
import { openReplicas } from "../../src/durable/replicas.ts";
import { messengerFor } from "../../src/messaging/messenger.ts";
import { RateLimited } from "../../src/messaging/port.ts";
import { leanFetch } from "../../src/runtime/lean-fetch.ts";
import { fenceStalls } from "../../src/runtime/stall.ts";
import { newDatabase, openTestStorage } from "../support/database.ts";
import { serve, until } from "../support/http.ts";
import { acme, gate, marker, onPlatforms, ticketsConnector, workflow } from "../support/world.ts";

const TOKEN = "a-token-for-these-tests";
const lookup = workflow("lookup", [
  { id: "get", type: "CONNECTOR", connector: "tickets", action: "getTicket", parameters: { id: "1" } },
]);

onPlatforms(
  "with room for one, and a backlog of one",
  (world) => [acme(world), ticketsConnector(world), lookup],
  (world) => {
    test("a third question hears once that Deputy is busy, and is never answered, while commands go on", async () => {
      const [held, done] = [gate(), marker()];
      world.model.script = () => held.then(() => ({ text: done }));
      const runs = world.core.storage.db.collection("runs");
      const sent = [];
      for (const name of ["alice", "bob", "carol"]) {
        sent.push(world.chat.mention(name, "hello"));
        await until("the run", () => runs.findOne({ actor: world.chat.account(name) }));
      }
      await world.publicly("Deputy is busy");
      sent[2].redeliver();
      expect((await world.command("olivia", "help")).text).toContain("help");
      held.open();
      await world.settle();
      sent[2].redeliver();
      await world.settle();
      expect(sent.map(({ thread }) => world.inThread(thread).map(({ text }) => text))).toEqual([
        [done],
        [done],
        [expect.stringContaining("Deputy is busy")],
      ]);
    });

    test("a third run gets a 429 that says when to try again, and a key that is known does not", async () => {
      const held = gate();
      world.tickets.handle = () => held.then(() => ({}));
      const start = (key) =>
        fetch(`${world.url}/api/orgs/acme/workflows/lookup/runs`, {
          method: "POST",
          headers: { authorization: `Bearer ${TOKEN}`, "idempotency-key": key },
        });
      const responses = [await start("1"), await start("2"), await start("3"), await start("2")];
      expect(responses.map(({ status }) => status)).toEqual([202, 202, 429, 202]);
      expect(responses[2].headers.get("retry-after")).toBe("60");
      held.open();
      await world.core.runner.idle();
      expect((await start("3")).status).toBe(202);
      await world.core.runner.idle();
      expect(world.tickets.hits).toHaveLength(3);
    });
  },
  { platforms: ["slack"], env: { DEPUTY_CONCURRENCY: "1", DEPUTY_BACKLOG: "1", DEPUTY_API_TOKEN: TOKEN } },
);

test("replicas divide an allowance, and a 429 that one hears holds the other, even after the first has left", async () => {
  const env = newDatabase();
  const edit = vi.fn(() => Promise.reject(new RateLimited(60_000)));
  const platform = { name: "slack", pace: { edits: 4, perMs: 1000, perChannel: false }, edit, post: async () => "ok" };
  const channel = "slack:C0OPS";
  async function replica() {
    const storage = await openTestStorage(env);
    onTestFinished(storage.close);
    const replicas = await openReplicas(storage);
    const messenger = messengerFor([platform], replicas);
    return {
      ...replicas,
      ...replicas.heartbeat,
      slack: messenger.on(channel),
      budget: messenger.budgetFor({ channel }),
    };
  }
  const [one, two] = [await replica(), await replica()];
  for (const { each } of [one, two, one]) await each();
  expect([1, 2, 3].map(() => Boolean(one.budget.reserve()))).toEqual([true, true, false]);
  expect(two.budget.mayAnimate()).toBe(true);

  await expect(one.slack.edit({ channel })).rejects.toThrow(RateLimited);
  await one.each().then(one.last).then(two.each);
  await expect(two.slack.edit({ channel: "slack:C0OTHER" })).rejects.toThrow(RateLimited);
  expect(edit).toHaveBeenCalledOnce();
  expect([two.count(), two.budget.reserve(), await two.slack.post({ channel })]).toEqual([1, undefined, "ok"]);
});

test("a process that wakes from a freeze sends nothing that it had begun, and later goes on", async () => {
  const arrived = [];
  const server = await serve(({ path }) => arrived.push(path));
  onTestFinished(server.close);
  onTestFinished(fenceStalls());
  onTestFinished(() => void vi.useRealTimers());
  const send = (path) => leanFetch(server.url + path, { method: "POST", body: "x" }).then((sent) => sent.text());
  await send("/before");
  const begun = send("/stale");
  vi.setSystemTime(Date.now() + 20_000);
  await expect(begun).rejects.toThrow("frozen");
  await expect(fetch(`${server.url}/stale`, { method: "POST" })).rejects.toThrow();
  vi.setSystemTime(Date.now() + 2000);
  await send("/after");
  expect(arrived).toEqual(["/before", "/after"]);
});
