import { expect, test } from "vitest";
import { close, written } from "../approval/writing.ts";
import { until } from "../support/http.ts";
import { execute } from "../support/model.ts";
import { acme, agent, containing, gate, marker, onPlatforms, ticketsConnector } from "../support/world.ts";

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

  const inThreadSaying = (thread, text) => until(`"${text}"`, () => containing(world.inThread(thread), text)[0]);
  const stored = (name, filter) => world.core.storage.db.collection(name).countDocuments(filter);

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

  test("saying stop ends the turn that is at work and the one that is queued behind it", async () => {
    world.model.script = () => ({ text: "AT-WORK", beforeEnd: gate() });
    const { thread } = world.chat.mention("bob", "write");
    await inThreadSaying(thread, "AT-WORK");
    world.chat.mention("bob", "and more", { thread });
    await until("the queue", () => stored("runs", { status: "queued" }));
    world.chat.say("bob", "stop", { thread });
    await until("two stops", () => containing(world.inThread(thread), "Stopped.").length === 2);
  });

  test("saying stop withdraws the card of a turn that waits, though a later one has been answered", async () => {
    const id = marker();
    world.model.script = () => close(id);
    const { thread } = world.chat.mention("bob", "close it");
    const card = await world.card(id);
    await world.turn("bob", [], { thread });
    world.chat.say("bob", "cancel", { thread });
    await until("the card's end", () => world.inThread(thread).find(({ id }) => id === card.id).buttons.length === 0);
    expect(written(world)).toEqual([]);
  });

  test("Retry asks the question as it reads by then, and not once it has been deleted", async () => {
    const failing = gate();
    world.model.script = () => failing.then(() => DOWN);
    const edited = world.chat.mention("carol", "TYPO");
    const deleted = world.chat.mention("carol", "OOPS", { thread: world.chat.say("bob", "a root").thread });
    await until("both calls", () => world.model.requests.slice(-2).every(({ asked }) => /TYPO|OOPS/.test(asked)));
    world.chat.edit(edited, "MENDED");
    world.chat.erase(deleted);
    await until("both changes", async () => (await stored("turns", { amendedAt: { $exists: true } })) === 2);
    failing.open();
    await world.press("carol", await inThread(deleted.thread, "Retry"), "Retry", "has been deleted");
    const failure = await inThread(edited.thread, "Retry");
    world.model.script = ({ asked }) => ({ text: `You asked ${asked}.` });
    world.chat.click("carol", failure, "Retry");
    await inThreadSaying(edited.thread, "You asked MENDED.");
  });

  test("in a DM a retried question is in the history once, and leaves it when it is deleted", async () => {
    world.model.script = () => DOWN;
    const sent = world.chat.dm("olivia", "REGRETTED");
    const failure = await world.card("refused the request", "olivia", "Retry");
    world.model.script = () => ({ text: "SECOND-TRY" });
    world.chat.click("olivia", failure, "Retry");
    await world.privately("olivia", "SECOND-TRY");
    expect((await world.turn("olivia", [], { dm: true })).first.raw.match(/REGRETTED|refused/g)).toEqual(["REGRETTED"]);
    world.chat.erase(sent);
    await until("the deletion", async () => !(await stored("turns", { question: "REGRETTED" })));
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

  test("a model that takes no images says so, and still answers the follow-up", async () => {
    const blind = { status: 400, error: { message: "image input is not supported" } };
    world.model.script = ({ raw }) =>
      raw.includes("image_url") ? blind : { text: raw.includes("cannot be shown") ? "IN-WORDS" : "untold" };
    const { thread } = world.chat.mention("alice", "what is this?", { files: [{ name: "shot.png", bytes: PNG }] });
    await inThreadSaying(thread, "takes no images");
    world.chat.say("alice", "it says: disk full", { thread });
    await inThreadSaying(thread, "IN-WORDS");
  });

  test("a file is read for what it holds, whatever its name, media type or encoding", async () => {
    const files = [
      { name: "main.ts", bytes: "let FOUND1;", mediaType: "video/mp2t" },
      { name: "Dockerfile", bytes: "FROM FOUND2" },
      { name: "app.log", bytes: "\x1b[31mFOUND3\x1b[0m\r\n" },
      { name: "data.json", bytes: Buffer.from('\ufeff{"é": "FOUND4"}', "utf16le") },
      { name: "rows.csv", bytes: Buffer.from("\ufeffa\tb\r\n1\tFOUND5\r\n", "utf16le").swap16() },
      { name: "logo.svg", bytes: "<svg>FOUND6</svg>", mediaType: "image/svg+xml" },
      { name: "pasted", bytes: PNG },
    ];
    world.model.script = ({ raw }) => ({ text: raw.match(/FOUND\d|image\/png/g).join(" ") });
    const { thread } = world.chat.mention("alice", "look", { files });
    await until("the answer", () => world.inThread(thread)[0]);
    await world.core.runner.idle();
    expect(world.inThread(thread)[0].text).toBe("FOUND1 FOUND2 FOUND3 FOUND4 FOUND5 FOUND6 image/png");
  });

  test("of a document that is too long, the model gets what the question is about and its end, and is told so", async () => {
    const sections = Array.from(
      { length: 400 },
      (_, at) => `# Part ${at}\n\n${at === 333 ? "The walrus is NEEDLE." : "Filler words. ".repeat(100)}`,
    );
    const files = [{ name: "long.md", bytes: Buffer.from(sections.join("\n\n")) }];
    const { first } = await world.turn("alice", [], { text: "what of the walrus?", files });
    expect(first.raw).toMatch(/too long to show whole.*NEEDLE.*Part 399/);
    expect(first.raw.length).toBeLessThan(50_000);
  });

  test.each([
    ["an image that is a login page", { name: "shot.png", bytes: Buffer.from("<html>Sign in</html>") }, "not a PNG"],
    ["an image that is too large", { name: "shot.png", bytes: Buffer.alloc(6 * 2 ** 20) }, "larger than 5 MB"],
    [
      "a file of no readable type",
      { name: "a.zip", bytes: Buffer.from("PK\x03\x04"), mediaType: "application/zip" },
      "not of a type that can be read",
    ],
  ])("%s is a clear error, and nothing goes to the model", async (_, file, told) => {
    const from = world.model.requests.length;
    const { thread } = world.chat.mention("alice", "what is this?", { files: [file] });
    expect((await inThread(thread, "Retry")).text).toMatch(
      new RegExp(`^.${file.name}. could not be read. It is ${told}`),
    );
    expect(world.model.requests).toHaveLength(from);
  });
});
