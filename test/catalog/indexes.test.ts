import { expect, onTestFinished, test } from "vitest";
import { orgAsViewer, visibleTo } from "../../src/catalog/visibility.ts";
import { member, openSite, org, skill } from "../apply/site.ts";

const MANY = 40;

test("finding the asker, the org and what is visible scans no collection, and no whole index", async () => {
  const site = await openSite();
  onTestFinished(site.close);
  const others = Array.from({ length: MANY }, (_, at) => [
    org({
      name: `org${at}`,
      spaces: [`slack:T${at}`],
      members: [member(`p${at}`)],
      channels: [{ id: `slack:C${at}` }],
    }),
    skill("notes", { org: `org${at}` }),
  ]);
  await site.apply([org(), skill("refunds", { org: "acme" }), ...others.flat()]);

  // The profiler catches the queries as the product makes them, so none can be left out here.
  const { db } = site.core.storage;
  await db.command({ profile: 2 });
  expect(await site.seenBy("slack:U0ALICE")).toEqual(["refunds"]);
  expect(await site.seenBy("slack:U0NEWCOMER")).toEqual(["refunds"]);
  await site.seenBy("discord:1", "discord:999");
  await site.identify("slack:U0ALICE", { space: "slack:T0ACME", channel: "slack:D0ALICE", direct: true });
  await site.identify("discord:1", { channel: "discord:2", direct: true });
  await db.command({ profile: 0 });

  const queries = await db
    .collection("system.profile")
    .find({ planSummary: { $exists: true } })
    .toArray();
  expect(new Set(queries.map(({ ns }) => ns.split(".")[1]))).toEqual(new Set(["orgs", "people", "resources"]));
  const scans = queries.filter(
    ({ planSummary, keysExamined }) => planSummary === "COLLSCAN" || keysExamined >= MANY / 2,
  );
  expect(scans.map(({ command }) => JSON.stringify(command))).toEqual([]);

  const filter = visibleTo({
    ...orgAsViewer("acme"),
    subscriptions: new Map([
      ["one", "acme"],
      ["two", "acme"],
    ]),
  });
  const plan = JSON.stringify((await db.collection("resources").find(filter).explain()).queryPlanner.winningPlan);
  expect(plan).toContain("IXSCAN");
  expect(plan).not.toContain("COLLSCAN");
});
