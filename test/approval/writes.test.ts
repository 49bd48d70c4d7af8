import { expect, test } from "vitest";
import { callAgent, execute } from "../support/model.ts";
import { acme, agent, marker, onPlatforms, ticketsConnector, workflow } from "../support/world.ts";
import { close, resultsOf, scripted, together, written } from "./writing.ts";

const manifests = (world, tickets = {}) => [
  acme(world),
  ticketsConnector(world, tickets),
  ticketsConnector(world, { name: "prod", approvers: ["bob"] }),
  ticketsConnector(world, { name: "search", reads: ["close*"] }),
  agent("one", { connectors: ["tickets"] }),
  agent("two", { connectors: ["tickets"] }),
  workflow("tidy", [{ id: "it", type: "AGENT", agent: "one", task: "tidy up" }], {
    outputs: { said: "{{ nodes.it.text }}" },
  }),
];

onPlatforms("a model's write", manifests, (world) => {
  /** Alice asks for one write, and her turn comes to wait. */
  async function waiting(reply = close) {
    const id = marker();
    const done = scripted(world, reply(id));
    const { thread } = world.chat.mention("alice", "close it");
    const card = await world.card(id);
    await world.core.runner.idle();
    return { id, done, thread, card };
  }

  test("waits for its asker, and the text before the card is not repeated after it", async () => {
    const { id, done, thread, card } = await waiting((id) => ({ ...close(id), text: "I will close it." }));
    expect(card).toMatchObject({ thread, pinged: ["alice"], text: expect.stringContaining("tickets: closeTicket") });
    await world.press("olivia", card, "Approve", "not yours to decide");
    expect(written(world)).toEqual([]);
    world.chat.click("alice", card, "Approve");
    await world.publicly(done);
    await world.core.runner.idle();
    expect(world.inThread(thread)).toMatchObject([{ text: "I will close it." }, { buttons: [] }, { text: done }]);
    expect(written(world)).toEqual([id]);
  });

  test("that is followed by an empty answer does not repeat the text before the card either", async () => {
    const { thread, card } = await waiting((id) => ({ ...close(id), text: "ONLY-ONCE" }));
    world.model.script = () => ({ text: "" });
    world.chat.click("alice", card, "Approve");
    expect((await world.publicly("nothing to add")).thread).toBe(thread);
    expect(world.all("ONLY-ONCE")).toHaveLength(1);
  });

  test("runs once after a restart and two clicks, and the provider gets its own fields back", async () => {
    const extra_content = { google: { thought_signature: "SIGNED" } };
    const { id, done, card } = await waiting((id) => {
      const [[name, args]] = close(id).calls;
      const call = { index: 0, id: "c1", type: "function", function: { name, arguments: JSON.stringify(args) } };
      return { deltas: [{ tool_calls: [{ ...call, extra_content }] }] };
    });
    await world.halt();
    await world.start();
    await world.told("alice", "too late", () => [1, 2].map(() => world.chat.click("alice", card, "Approve")));
    await world.publicly(done);
    expect(written(world)).toEqual([id]);
    expect(world.model.requests.at(-1).body.messages.at(-2).tool_calls).toMatchObject([{ id: "c1", extra_content }]);
  });

  test("leaves its thread free for a question, which knows that it waits, and still resumes", async () => {
    const { id, thread, card } = await waiting();
    const { first } = await world.turn("bob", [], { thread });
    const own = first.body.messages.filter(({ role }) => role === "assistant");
    expect(own).toEqual([{ role: "assistant", content: expect.stringContaining("waits for an approval") }]);
    const done = scripted(world, {});
    world.chat.click("alice", card, "Approve");
    expect((await world.publicly(done)).thread).toBe(thread);
    expect(written(world)).toEqual([id]);
  });

  test("that is rejected is not made, and the model hears why", async () => {
    const { done, card } = await waiting();
    world.chat.click("alice", card, "Decline with a reason");
    await world.form("alice");
    world.chat.submit("alice", { "Why?": "wrong ticket" });
    await world.publicly(done);
    expect(resultsOf(world)).toEqual([expect.stringContaining("alice rejected it: wrong ticket")]);
    expect(written(world)).toEqual([]);
  });

  test("shares a card with those that the same people decide, while reads and `reads` run at once", async () => {
    const [first, second, guarded, free] = [marker(), marker(), marker(), marker()];
    const read = execute("tickets", "getTicket", { id: "7" });
    const done = scripted(
      world,
      together(close(first), close(guarded, "prod"), read, close(second), close(free, "search")),
    );
    const { thread } = world.chat.mention("alice", "close them");
    const [own, bobs] = [await world.card(first), await world.card(guarded)];
    await world.core.runner.idle();
    expect([own.text.includes(second), own.pinged, bobs.pinged]).toEqual([true, ["alice"], ["bob"]]);
    await world.press("alice", bobs, "Approve", "not yours to decide");
    await world.press("alice", own, "Approve", "Approved");
    await world.core.runner.idle();
    expect(written(world)).toEqual([free, first, second]);
    expect(world.inThread(thread)).toHaveLength(2);
    world.chat.click("bob", bobs, "Reject");
    await world.publicly(done);
    expect(resultsOf(world).map((result) => result.includes("TICKET-BODY"))).toEqual([true, false, true, true, true]);
  });

  test("waits in each of two delegates at once, and leaves no draft behind", async () => {
    const [ids, done] = [{ one: marker(), two: marker() }, marker()];
    world.model.script = ({ system, results }) => {
      const name = /PERSONA-(\w+)/.exec(system)?.[1];
      if (name) return results[0] ? { text: `${name}: ${results[0]}` } : close(ids[name]);
      return results[0] ? { text: done } : together(callAgent("one"), callAgent("two"));
    };
    const { thread } = world.chat.mention("alice", "have both closed");
    const [one, two] = [await world.card(ids.one), await world.card(ids.two)];
    await world.press("alice", two, "Approve", "Approved");
    await world.core.runner.idle();
    expect([written(world), world.inThread(thread).length]).toEqual([[ids.two], 2]);
    world.chat.click("alice", one, "Reject");
    await world.publicly(done);
    await world.core.runner.idle();
    expect(resultsOf(world)).toEqual([expect.stringContaining("rejected"), expect.stringContaining("TICKET-BODY")]);
    expect(world.inThread(thread)).toMatchObject([{ buttons: [] }, { buttons: [] }, { text: done }]);
  });

  test("waits in an AGENT node for the run's starter", async () => {
    const id = marker();
    const done = scripted(world, close(id));
    await world.say("carol", "run tidy", "Started");
    const card = await world.card(id);
    expect([card.pinged, written(world)]).toEqual([["carol"], []]);
    world.chat.click("carol", card, "Approve");
    expect((await world.publicly(done)).text).toContain("succeeded");
    expect(written(world)).toEqual([id]);
  });

  test("in a DM waits on one card there", async () => {
    const id = marker();
    const done = scripted(world, close(id));
    world.chat.dm("carol", "close it");
    world.chat.click("carol", await world.card(id, "carol"), "Approve");
    expect((await world.card(done, "carol", "Sources")).buttons).toEqual(["Sources"]);
    expect([written(world), world.all(id, "carol").length, world.all(id)]).toEqual([[id], 1, []]);
  });

  test.each([
    ["changed", () => ({ baseUrl: `${world.tickets.url}/v2` }), "no longer the call"],
    ["withdrawn", () => ({ allow: ["bob"] }), "no connector"],
  ])("is not made if its connector is %s while it waits", async (_, change, error) => {
    const { done, card } = await waiting();
    await world.apply(manifests(world, change()));
    world.chat.click("alice", card, "Approve");
    await world.publicly(done);
    await world.apply(manifests(world));
    expect([resultsOf(world), world.tickets.hits]).toEqual([[expect.stringContaining(error)], []]);
  });

  test("that was made as a read gets no card when the turn resumes and it has become a write", async () => {
    const [early, late, done] = [marker(), marker(), marker()];
    await world.apply(manifests(world, { reads: ["close*"] }));
    world.model.script = ({ results }) => [close(early), close(late, "prod"), { text: done }][results.length];
    world.chat.mention("alice", "close both");
    const card = await world.card(late);
    await world.core.runner.idle();
    await world.apply(manifests(world));
    world.chat.click("bob", card, "Approve");
    await world.publicly(done);
    expect([written(world), world.all(early)]).toEqual([[early, late], []]);
  });

  test.runIf(world.platform === "slack")("is not made if its asker has left by the time it is approved", async () => {
    const { card } = await waiting((id) => close(id, "prod"));
    world.chat.expel("alice");
    await world.settle();
    world.chat.click("bob", card, "Approve");
    await world.publicly("no longer has access");
    expect(written(world)).toEqual([]);
  });
});
