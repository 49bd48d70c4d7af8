import { expect, test } from "vitest";
import { until } from "../support/http.ts";
import { execute } from "../support/model.ts";
import { acme, containing, gate, marker, onPlatforms, ticketsConnector } from "../support/world.ts";

const manifests = (world) => [acme(world), ticketsConnector(world, { name: "payroll", allow: ["alice", "carol"] })];
const lookUp = execute("payroll", "getTicket", { id: "1" });

onPlatforms("a private answer", manifests, (world) => {
  const inPublic = (text) => containing(world.chat.publicMessages(), text);
  const cardWith = (text) => containing(world.chat.privateMessages("alice"), text)[0];

  // First, while the DM has its whole allowance of edits for the progress line.
  test("takes over a draft that began in public, with its progress", async () => {
    const [opening, done, drafted, fetched] = [marker(), marker(), gate(), gate()];
    world.tickets.handle = () => fetched.then(() => ({}));
    world.model.script = ({ results }) =>
      results[0] ? { text: done } : { ...lookUp, text: opening, beforeEnd: drafted };
    const { thread } = world.chat.mention("alice", "look it up");
    await world.publicly(opening);
    drafted.open();
    await world.privately("alice", "Using payroll");
    expect(inPublic("payroll")).toEqual([]);
    fetched.open();
    await world.core.runner.idle();
    expect(cardWith(done).text).toContain(opening);
    expect(world.inThread(thread)).toMatchObject([{ text: expect.stringContaining("in your DMs") }]);
  });

  test("goes to the DM under its question with Share, and the thread gets only a note", async () => {
    const { thread, done } = await world.turn("alice", [lookUp], { text: "what do we pay" });
    expect(cardWith(done)).toMatchObject({
      text: expect.stringContaining("> what do we pay"),
      buttons: ["Share", "Sources"],
    });
    expect(world.inThread(thread)).toMatchObject([{ text: expect.stringContaining("in your DMs"), buttons: [] }]);
  });

  test("is not in the prompt of anyone else in the thread, even one who may see its source", async () => {
    const { thread, done } = await world.turn("alice", [lookUp]);
    const other = await world.turn("carol", [], { thread });
    expect(other.first.raw).not.toMatch(new RegExp(`${done}|TICKET-BODY|in your DMs`));
    expect(other.first.raw).toContain("answered in private");
    expect(inPublic(other.done)).toHaveLength(1);
  });

  test("is understood by a follow-up in the thread, which is private too", async () => {
    const [{ thread, done }, next] = [await world.turn("alice", [lookUp]), marker()];
    world.model.script = () => ({ text: next });
    world.chat.say("alice", "And the second one?", { thread });
    await world.privately("alice", next);
    await world.core.runner.idle();
    expect(world.model.requests.at(-1).raw).toContain(done);
    expect(inPublic(next)).toEqual([]);
  });

  test("is understood by a follow-up under the DM, and unknown to another thread", async () => {
    const { done } = await world.turn("alice", [lookUp]);
    expect((await world.turn("alice", [], { dm: true })).first.raw).toContain(done);
    expect((await world.turn("alice")).first.raw).not.toContain(done);
  });

  test("is posted once however often Share is pressed, and its card loses the button", async () => {
    const { thread, done, answer } = await world.turn("alice", [lookUp]);
    world.chat.click("alice", answer, "Share");
    world.chat.click("alice", answer, "Share");
    await world.publicly(done);
    await world.settle();
    expect(inPublic(done)).toMatchObject([{ thread }]);
    expect(cardWith(done)).toMatchObject({ id: answer.id, buttons: [], text: expect.stringContaining("Shared") });
  });

  test("is public history after Share, for the asker and for others", async () => {
    const { thread, done, answer } = await world.turn("alice", [lookUp]);
    world.chat.click("alice", answer, "Share");
    await world.publicly(done);
    for (const name of ["alice", "bob"]) {
      const next = await world.turn(name, [], { thread });
      expect(next.first.raw.split(done)).toHaveLength(2);
      expect(inPublic(next.done)).toHaveLength(1);
    }
  });

  test("that takes several messages keeps every line when shared", async () => {
    const lines = Array.from(
      { length: world.platform === "slack" ? 500 : 100 },
      () => `a line of the answer ${marker()}`,
    );
    await world.ask("alice", ({ results }) => (results[0] ? { text: lines.join("\n\n") } : lookUp));
    world.chat.click("alice", cardWith(lines.at(-1)), "Share");
    await until("the spent card", () => cardWith(lines.at(-1)).buttons.length === 0);
    const counts = (messages) => new Set(lines.map((line) => containing(messages, line).length));
    expect(counts(world.chat.privateMessages("alice"))).toEqual(new Set([1]));
    expect(counts(world.chat.publicMessages())).toEqual(new Set([1]));
  });

  test("that fails says so in the DM, with nothing to share", async () => {
    const thread = await world.ask("alice", ({ results }) => (results[0] ? { status: 500, error: {} } : lookUp));
    expect(thread).toEqual([expect.stringContaining("in your DMs")]);
    expect(cardWith("is failing").buttons).toEqual(["Retry", "Sources"]);
  });

  test("waits behind Show me when DMs are closed, for the asker alone, who can then share it", async () => {
    world.chat.closeDms("carol");
    const done = marker();
    const thread = await world.ask("carol", ({ results }) => (results[0] ? { text: done } : lookUp));
    expect(thread).toEqual([expect.stringContaining("couldn't DM you")]);
    const [note] = inPublic("couldn't DM you");
    const refusal = await world.privateReply("alice", () => world.chat.click("alice", note, "Show me"));
    expect(refusal.text).toContain("only for the person who asked");
    const shown = await world.privateReply("carol", () => world.chat.click("carol", note, "Show me"));
    expect(shown.text).toContain(done);
    expect(inPublic(done)).toEqual([]);
    world.chat.click("carol", shown, "Share");
    expect((await world.publicly(done)).thread).toBe(note.thread);
  });

  test("that fails behind Show me has nothing to share either", async () => {
    world.chat.closeDms("carol");
    await world.ask("carol", ({ results }) => (results[0] ? { status: 500, error: {} } : lookUp));
    const shown = await world.press("carol", inPublic("couldn't DM you").at(-1), "Show me", "is failing");
    expect(shown.buttons).toEqual(["Retry", "Sources"]);
  });

  test.runIf(world.platform === "slack")("cannot be shared by someone else's click", async () => {
    const { done, answer } = await world.turn("alice", [lookUp]);
    const refusal = await world.privateReply("bob", () => world.chat.click("bob", answer, "Share"));
    expect(refusal.text).toContain("only for the person who asked");
    expect(inPublic(done)).toEqual([]);
  });

  test.runIf(world.platform === "slack")(
    "stays the asker's when the thread cannot be read and stored turns stand in",
    async () => {
      const { thread, done } = await world.turn("alice", [lookUp], { text: "THE-QUESTION" });
      world.chat.answers["conversations.replies"] = () => ({ error: "access_denied" });
      const [other, own] = [await world.turn("bob", [], { thread }), await world.turn("alice", [], { thread })];
      delete world.chat.answers["conversations.replies"];
      expect(other.first.raw).toMatch(/could not be read.*THE-QUESTION/);
      expect(other.first.raw).not.toContain(done);
      expect(own.first.raw).toContain(done);
      expect(inPublic(own.done)).toEqual([]);
    },
  );

  // Discord does not say when someone leaves, so there it takes up to a minute.
  test.runIf(world.platform === "slack")("cannot be shared by an asker who has since left", async () => {
    const { done, answer } = await world.turn("alice", [lookUp]);
    world.chat.expel("alice");
    await world.settle();
    const refusal = await world.privateReply("alice", () => world.chat.click("alice", answer, "Share"));
    expect(refusal.text).toContain("only work for members");
    expect(inPublic(done)).toEqual([]);
  });
});
