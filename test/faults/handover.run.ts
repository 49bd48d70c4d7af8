import { expect, test } from "vitest";
import { sleep, until } from "../support/http.ts";
import { acme } from "../support/world.ts";
import { startCluster } from "./cluster.ts";

const TURNS = 30;

test("SIGTERM hands every turn to the replica that is left, without waiting for a lease or a lock", async () => {
  const { db, slack, model, replicas } = await startCluster("handover", (cluster) => [acme(cluster)]);
  const runs = db.collection("runs");
  let answer;
  const held = new Promise((resolve) => (answer = resolve));
  model.script = () => ({ text: "Handed over.", beforeEnd: held });
  // Slack spreads them over the sockets.
  for (let turn = 0; turn < TURNS; turn++) await sleep(50, slack.mention("alice", "hello"));
  await until("every model call", () => model.requests.length === TURNS);

  const stoppedAt = Date.now();
  const ending = Promise.all(replicas.slice(1).map((replica) => replica.signal("SIGTERM")));
  const owners = () => runs.distinct("owner", { kind: "turn", status: "running" });
  const running = () => runs.countDocuments({ kind: "turn", status: "running" });
  await until("the handover", async () => (await owners()).length === 1 && (await running()) === TURNS);
  const ms = Date.now() - stoppedAt;
  const moved = await runs.countDocuments({ kind: "turn", starts: { $gt: 1 } });
  console.table({ "turns handed over": moved, "ms until all were running again": ms });

  answer();
  await until("every answer", async () => (await runs.countDocuments({ kind: "turn", status: "done" })) === TURNS);
  expect(slack.publicMessages().map(({ text }) => text)).toEqual(Array(TURNS).fill("Handed over."));
  expect((await ending).map(({ code }) => code)).toEqual([0, 0]);
  expect(moved).toBeGreaterThan(0);
  // Agenda's locks last 5 s, and a lease 15.
  expect(ms).toBeLessThan(4000);
});
