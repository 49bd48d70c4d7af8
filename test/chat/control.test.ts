import { expect, test } from "vitest";
import { close, written } from "../approval/writing.ts";
import { until } from "../support/http.ts";
import { execute } from "../support/model.ts";
import { acme, agent, gate, marker, onPlatforms, ticketsConnector } from "../support/world.ts";

const manifests = (world) => [
  acme(world),
  ticketsConnector(world),
  ticketsConnector(world, { name: "payroll", allow: ["alice"] }),
  agent("support", { connectors: ["tickets"] }),
];
const DOWN = { status: 400, error: { message: "no" } };
const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

onPlatforms("control of a turn", manifests, (world) => {
  const inThread = (thread, button) =>
    until(`a ${button} button`, () => world.inThread(thread).find(({ buttons }) => buttons.includes(button)));

  test("Stop ends a delegate's tool call, keeps what was written, and is the asker's alone", async () => {
    const hungUp = gate();
    world.tickets.handle = (_, response) => void response.on("close", hungUp.open) ?? new Promise(() => {});
    const replies = [{ text: "Looking.", calls: [["call_agent", { agent_id: "support", task: "Look" }]] }];
    world.model.script = () => replies.shift() ?? execute("tickets", "getTicket", { id: "1" });
    const { thread } = world.chat.mention("alice", "look");
    const draft = await inThread(thread, "Stop");
    await world.press("bob", draft, "Stop", "Only the person who asked");
    const asked = world.model.requests.length;
    await world.press("alice", draft, "Stop", "Stopping");
    await hungUp;
    await world.core.runner.idle();
    expect(world.inThread(thread)).toMatchObject([
      { text: expect.stringMatching(/^Looking\.\s+_Stopped\._$/), buttons: ["Retry", "Sources"] },
    ]);
    expect(world.model.requests).toHaveLength(asked);
  });

  test("saying stop in the thread ends the model's call", async () => {
    const hungUp = gate();
    world.model.script = (_, response) =>
      void response.on("close", hungUp.open) ?? { text: "```js\nhalf", beforeEnd: gate() };
    const { thread } = world.chat.mention("alice", "write");
    await world.publicly("half");
    world.chat.say("alice", "Stop!", { thread });
    await hungUp;
    expect((await inThread(thread, "Retry")).text).toMatch(/half\n```\s+_Stopped\._$/);
  });

  test("Retry asks again once, for the asker alone, and tells the model of the change that was made", async () => {
    const [id, done] = [marker(), marker()];
    const steps = [close(id)];
    world.model.script = () => steps.shift() ?? DOWN;
    const { thread } = world.chat.mention("alice", "close it");
    world.chat.click("alice", await world.card(id), "Approve");
    const failure = await inThread(thread, "Retry");
    await world.press("bob", failure, "Retry", "only for the person who asked");
    world.model.script = () => ({ text: done });
    await world.press("alice", failure, "Retry", "Trying again");
    await world.publicly(done);
    await world.press("alice", failure, "Retry", "already been retried");
    expect(world.model.requests.at(-1).asked).toMatch(new RegExp(`^close it[^]*made this change[^]*${id}`));
    expect([written(world), world.all(done).length]).toEqual([[id], 1]);
  });

  test("Sources tells any member what a public answer used, and an answer that used nothing has none", async () => {
    const { answer } = await world.turn("alice", [
      execute("tickets", "getTicket", { id: "1" }),
      execute("tickets", "getTicket", { id: "2" }),
    ]);
    const { text } = await world.press("bob", answer, "Sources", "That answer used");
    expect(text).toMatch(/connector.*tickets: getTicket.*by Auto, 2 times/);
    expect((await world.turn("alice")).answer.buttons).toEqual([]);
  });

  test("the sources of a private answer are its asker's", async () => {
    const { answer } = await world.turn("alice", [execute("payroll", "getTicket", { id: "1" })]);
    expect(answer.buttons).toEqual(["Share", "Sources"]);
    await world.press("alice", answer, "Sources", "payroll: getTicket");
  });

  test("an image goes to the model as an image and a document as text, and a follow-up still has them", async () => {
    const files = [
      { name: "shot.png", bytes: PNG },
      { name: "costs.csv", bytes: Buffer.from("\ufeffitem;cost\r\nlamp;42\r\n") },
    ];
    const { thread, first } = await world.turn("alice", [], { text: "", files });
    const followUp = await world.turn("bob", [], { text: "and the lamp?", thread });
    for (const { raw } of [first, followUp.first]) {
      expect(raw).toContain(`data:image/png;base64,${PNG.toString("base64")}`);
      expect(raw).toMatch(/costs\.csv.*lamp \| 42/);
    }
  });

  test("of a document that is too long, the model gets what the question is about and is told so", async () => {
    const sections = Array.from(
      { length: 400 },
      (_, at) => `# Part ${at}\n\n${at === 333 ? "The walrus is NEEDLE." : "Filler words. ".repeat(100)}`,
    );
    const files = [{ name: "long.md", bytes: Buffer.from(sections.join("\n\n")) }];
    const { first } = await world.turn("alice", [], { text: "what of the walrus?", files });
    expect(first.raw).toMatch(/too long to show whole.*NEEDLE/);
    expect(first.raw.length).toBeLessThan(50_000);
  });

  test.each([
    ["an image that is a login page", { name: "shot.png", bytes: Buffer.from("<html>Sign in</html>") }, "shot.png"],
    [
      "a file of no readable type",
      { name: "a.zip", bytes: Buffer.from("PK"), mediaType: "application/zip" },
      "not of a type that can be read",
    ],
  ])("%s is a clear error, and nothing goes to the model", async (_, file, told) => {
    const from = world.model.requests.length;
    const { thread } = world.chat.mention("alice", "what is this?", { files: [file] });
    expect((await inThread(thread, "Retry")).text).toMatch(new RegExp(`I can't read.*${told}`));
    expect(world.model.requests).toHaveLength(from);
  });
});
