import { expect, test } from "vitest";
import { MOST_CRASHES } from "../../src/durable/runner.ts";
import { until } from "../support/http.ts";
import { execute } from "../support/model.ts";
import { acme, containing, gate, marker, onPlatforms, ticketsConnector } from "../support/world.ts";

const manifests = (world) => [acme(world), ticketsConnector(world, { allow: ["alice"] })];

onPlatforms("after a restart", manifests, (world) => {
  test.each([
    ["is given up", "bob", "given up", MOST_CRASHES],
    ["has lost its asker", "carol", "no longer has access", 0],
  ])("a turn that %s leaves the answer that it had posted", async (_, name, notice, crashes) => {
    const { thread, done } = await world.turn(name);
    const [org, ...resources] = manifests(world);
    const members = org.members.filter((member) => member.name !== "carol");
    world.chat.changeUser?.("carol", { is_restricted: true });
    await world.apply([{ ...org, members }, ...resources]);
    // As if its process had died just before it could mark the run as done.
    const unfinished = { $set: { status: "running", dueAt: new Date(), crashes } };
    await world.core.storage.db.collection("runs").updateOne({ lane: new RegExp(thread) }, unfinished);
    await world.core.runner.sweep();
    await until("the notice", () => containing(world.inThread(thread), notice)[0]);
    world.chat.changeUser?.("carol", { is_restricted: false });
    await world.apply(manifests(world));
    expect(world.inThread(thread)).toMatchObject([{ text: done }, {}]);
  });

  test("cut-off answers finish in the same messages: a private one stays private, and one who left gets none", async () => {
    const [open, hushed, left, done] = [marker(), marker(), marker(), marker()];
    const lookUp = execute("tickets", "getTicket", { id: "1" });
    world.model.script = ({ asked, results }) =>
      asked === hushed && !results[0] ? lookUp : { text: `draft-${asked}`, beforeEnd: gate() };
    const sent = [
      ["bob", open],
      ["alice", hushed],
      ["carol", left],
    ].map(([name, text]) => world.chat.mention(name, text));
    const drafts = await Promise.all([
      world.publicly(`draft-${open}`),
      world.privately("alice", `draft-${hushed}`),
      world.publicly(`draft-${left}`),
    ]);
    // A command's reply comes after the drafts' posts have been recorded.
    await world.command("olivia", "help");
    await world.halt();
    world.chat.expel("carol");
    const from = world.model.requests.length;
    world.model.script = () => ({ text: done });
    await world.start();
    await world.core.runner.sweep();
    await Promise.all([
      world.publicly(done),
      world.privately("alice", done),
      until("the notice", () => containing(world.inThread(sent[2].thread), "no longer has access")[0]),
    ]);
    for (const { redeliver } of sent) redeliver();
    await world.settle();

    expect(world.inThread(sent[0].thread)).toMatchObject([{ id: drafts[0].id, text: done }]);
    expect(world.inThread(sent[1].thread)).toMatchObject([{ text: expect.stringContaining("in your DMs") }]);
    expect(world.inThread(sent[2].thread)).toMatchObject([{ id: drafts[2].id }]);
    expect(containing(world.chat.privateMessages("alice"), hushed)).toMatchObject([
      { id: drafts[1].id, buttons: ["Share", "Sources"] },
    ]);
    expect(world.tickets.hits).toHaveLength(1);
    expect(world.model.requests.slice(from)).toHaveLength(2);
  });
});
