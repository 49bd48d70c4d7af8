import { statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { terminalPlatform } from "../../adapters/terminal/platform.ts";
import { recordingInbox } from "../support/platforms.ts";
import { ownTemporaryFolder, startTerminal } from "../support/terminal.ts";

const eventually = (probe) => expect.poll(probe, { interval: 5, timeout: 5000 });
const yes = { type: "button", label: "Yes", action: "approve", value: "1" };

/** A core that answers each event with `answer`, after it has accepted it. */
async function run(settings, answer = async (_platform, _event) => {}) {
  let working = Promise.resolve();
  const [inbox, quit] = [recordingInbox(), vi.fn()];
  const platform = terminalPlatform({ ...settings, idle: () => working, quit });
  inbox.meanwhile = async (event) => {
    working = nextTurn().then(() => answer(platform, event));
  };
  onTestFinished(platform.stop);
  await platform.start(inbox);
  return { platform, inbox, quit };
}

const reply = (platform, { place, id }, card) => platform.post(place, card, { key: `re-${id}`, again: false });

/** Answers with the first text, and edits it into each of the others. */
const growing =
  (first, ...later) =>
  async (platform, event) => {
    const posted = await reply(platform, event, { text: first });
    for (const text of later) await nextTurn().then(() => platform.edit(posted, { text }));
  };

test("a file is saved in a new folder that only this user can enter, whatever its name", async () => {
  ownTemporaryFolder();
  const terminal = startTerminal();
  const { platform } = await run(terminal.settings);
  const file = { name: "../notes.txt", bytes: Buffer.from("hello") };
  await platform.upload({ channel: terminal.channels[0] }, file, { key: "k", again: false });
  await eventually(terminal.files).toEqual([{ ...file, name: "notes.txt" }]);
  const folder = dirname(terminal.pathsFor()[0]);
  expect(dirname(folder)).toBe(tmpdir());
  expect(statSync(folder).mode & 0o777).toBe(0o700);
});

test.each(["stop", "1"])("typing %s reaches an answer that is still being written, and only once", async (line) => {
  const terminal = startTerminal();
  const inbox = recordingInbox();
  const events = [];
  let [working, finish] = [Promise.resolve(), () => {}];
  const platform = terminalPlatform({ ...terminal.settings, idle: () => working, quit: vi.fn() });
  inbox.meanwhile = async (event) => {
    if (events.push(event.text ?? event.action) > 1) return finish();
    working = new Promise((resolve) => {
      finish = resolve;
    });
    await reply(platform, event, { text: "Once", controls: [{ ...yes, action: "stop" }] });
  };
  onTestFinished(platform.stop);
  await platform.start(inbox);
  terminal.settings.input.write("a story\r");
  await eventually(terminal.screen).toContain("Once");
  terminal.settings.input.write(`${line}\rnext\r`);
  await eventually(() => events).toEqual(["a story", "stop", "next"]);
});

describe("through pipes", () => {
  function pipes(orgs = startTerminal().settings.orgs) {
    const [input, output] = [new PassThrough(), new PassThrough()];
    let printed = "";
    output.on("data", (chunk) => {
      printed += chunk;
    });
    return { settings: { input, output, orgs }, printed: () => printed };
  }

  async function script(lines, answer, orgs) {
    const { settings, printed } = pipes(orgs);
    settings.input.end(lines.join("\n"));
    const { inbox, quit, platform } = await run(settings, answer);
    await eventually(() => quit.mock.calls.length).toBe(1);
    return { events: inbox.events, printed: printed(), platform };
  }

  test("each line waits for its answer, which is printed once, and the end of the input quits", async () => {
    const { printed } = await script(["one", "", "two"], growing("_Looking…_", "It is\n\n_Asking…_", "It is **42**."));
    expect(printed).toMatchInlineSnapshot(`
      "Deputy, in your terminal. You are olivia of acme.
      Ask a question, or try /agent list, /as alice or /help.

      olivia #acme-general › one
      deputy
      It is 42.

      olivia #acme-general › 
      olivia #acme-general › two
      deputy
      It is 42.

      "
    `);
  });

  test("with no input at all it keeps running, and prints what is posted", async () => {
    const { settings, printed } = pipes();
    settings.input.end();
    const { platform, quit } = await run(settings);
    await eventually(() => settings.input.readableEnded).toBe(true);
    await platform.edit({ channel: "terminal:@bob", id: "from-before-a-restart" }, { text: "Finished." });
    await eventually(printed).toContain("deputy (only bob sees this)\nFinished.");
    expect(quit).not.toHaveBeenCalled();
  });

  test("/as, /new, /dm and /org change who speaks, and where", async () => {
    const lines = ["a", "/as Bob", "b", "/dm", "c", "/dm", "d", "/new", "e", "/org globex", "f", "/quit", "g"];
    const { events } = await script(lines);
    const rootOf = ({ thread }) => events.find(({ id }) => id === thread)?.text;
    expect(events.map(({ text, account, place }) => [text, account, place.channel, rootOf(place)])).toEqual([
      ["a", "terminal:olivia", "terminal:acme-general", "a"],
      ["b", "terminal:bob", "terminal:acme-general", "a"],
      ["c", "terminal:bob", "terminal:@bob", undefined],
      ["d", "terminal:bob", "terminal:acme-general", "a"],
      ["e", "terminal:bob", "terminal:acme-general", "e"],
      ["f", "terminal:bob", "terminal:globex-general", "f"],
    ]);
  });

  test("a slip is explained, and a path is no command", async () => {
    const { events, printed } = await script(["/hlep", "/org nope", "/as alise", "/help", "/etc/hosts is what?"]);
    expect(printed).toContain('There is no /hlep. Did you mean "/help"?');
    expect(printed).toContain("Say which: acme, globex.");
    expect(printed).toContain('You are alise, a visitor to acme. Did you mean "alice"?');
    expect(printed).toMatch(/\/new +Start a new thread/);
    expect(events).toMatchObject([{ text: "/etc/hosts is what?" }]);
  });

  test("with no org, the newcomer runs the default one", async () => {
    const { events, platform } = await script(["hi"], undefined, async () => []);
    const [{ account, place }] = events;
    expect(await platform.home()).toBe(place.space);
    expect(await platform.profile(account, place.space)).toMatchObject({ standing: "staff", admin: true });
  });

  test("ids differ from one run to the next", async () => {
    const [first, second] = [await script(["hi"]), await script(["hi"])];
    expect(first.events[0].id).not.toBe(second.events[0].id);
  });

  test("a number presses only what is on offer, and a private card only for its person", async () => {
    const { events, printed } = await script(
      ["ask", "2", "/as bob", "1", "/as olivia", "1", "1"],
      (platform, event) => {
        if (event.text === "ask") return platform.respond(event.handle, { text: "Sure?", controls: [yes] }, false);
        if (event.action) return platform.respond(event.handle, { text: "Done." }, true);
      },
    );
    expect(events.map(({ text, action }) => text ?? action)).toEqual(["ask", "2", "approve", "1"]);
    expect(printed).toContain("deputy (only olivia sees this)\nSure?\n  [1] Yes\n");
    expect(printed).toContain("Only olivia can press 1.");
  });

  test("a form asks again for a required field, and can be cancelled", async () => {
    const form = { action: "run", value: "x", title: "Run", fields: [{ name: "a", label: "A", required: true }] };
    const lines = ["/agent run", "/cancel", "/agent run", "", "7"];
    const { events } = await script(lines, (platform, { input, handle }) => input && platform.openForm(handle, form));
    expect(events.map(({ input, fields }) => input ?? fields)).toEqual(["run", "run", { a: "7" }]);
  });

  test("a failure is shown, and the next line is still read", async () => {
    const { settings, printed } = pipes();
    const { inbox } = await run(settings);
    inbox.meanwhile = () => Promise.reject(new Error("the database is away"));
    settings.input.write("one\n/help\n");
    await eventually(printed).toMatch(/the database is away.*Start a new thread/s);
  });

  test("no control character gets through", async () => {
    const evil = "a\x1b]52;c;eA==\x07\x1b[2J\x9b1m\r\b\u202e[b](http://c/&#27;&#7;) ![&#27;](d) <http://e/&#7;>";
    const card = { text: evil, notify: [evil], controls: [{ ...yes, label: evil }] };
    const { printed } = await script([`/as ${evil.replace("\r", "")}`, "hi"], (core, event) =>
      reply(core, event, card),
    );
    expect(printed).toContain("b (http://c/");
    expect(printed).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  });
});

describe("on a TTY", () => {
  const afterGreeting = (terminal) => terminal.screen().replace(/^[^›]*\n\n/, "");

  test("an answer grows in place, past the top of the screen, and its status line goes", async () => {
    const terminal = startTerminal({ columns: 30, rows: 8 });
    const items = Array.from({ length: 12 }, (_, at) => `- 寿司 number ${at} is wrapped somewhere`);
    const drafts = items.map((_, at) => `${items.slice(0, at).join("\n")}\n\n_Working…_`);
    await run(terminal.settings, growing(...drafts, items.join("\n")));
    terminal.type("go");
    const wrapped = items.map((item) => item.replace(" somewhere", "\n  somewhere"));
    await eventually(() => afterGreeting(terminal)).toBe(
      ["olivia #acme-general › go", "deputy", ...wrapped, "", "olivia #acme-general ›"].join("\n"),
    );
  });

  test("what arrives unasked goes above a half-typed line, says where it is, and can be pressed later", async () => {
    const terminal = startTerminal();
    const { platform, inbox } = await run(terminal.settings);
    const post = (to, card) => platform.post(to, card, { key: card.text, again: false });
    terminal.settings.input.write("/as b");
    await eventually(terminal.screen).toMatch(/as b$/);
    await post({ channel: "terminal:acme-general" }, { text: "Weekly report" });
    await post({ channel: "terminal:globex-general" }, { text: "Theirs" });
    await post({ account: "terminal:bob" }, { text: "Ship?", controls: [yes] });
    await eventually(() => terminal.screen().split("\n\n").slice(1)).toEqual([
      "deputy\nWeekly report",
      "deputy in #globex-general\nTheirs",
      "deputy (only bob sees this)\nShip?\n  [1] Yes",
      "olivia #acme-general › /as b",
    ]);
    terminal.type("ob", "1");
    expect(await inbox.next()).toMatchObject({ account: "terminal:bob", action: "approve", place: { direct: true } });
  });

  test("what is typed during an answer is kept for its turn", async () => {
    const terminal = startTerminal({ columns: 40 });
    const draft = "a draft that is too long for a single row";
    await run(terminal.settings, async (platform, event) => {
      if (event.text === "one") terminal.settings.input.write(`two\r${draft}`);
      await growing("Hm", "Hm, yes.")(platform, event);
    });
    terminal.type("one");
    const turn = (text) => `olivia #acme-general › ${text}\ndeputy\nHm, yes.\n\n`;
    await eventually(() => afterGreeting(terminal)).toBe(
      `${turn("one")}${turn("two")}olivia #acme-general › a draft that is t\noo long for a single row`,
    );
  });

  test.each([
    ["Ctrl-D", "\x04"],
    ["Ctrl-C", "\x03"],
  ])("%s quits, even while the core is at work", async (_, key) => {
    const terminal = startTerminal();
    const { inbox, quit } = await run(terminal.settings, () => new Promise(() => {}));
    terminal.type("hi");
    await inbox.next();
    terminal.settings.input.write(key);
    await eventually(() => quit.mock.calls.length).toBe(1);
  });
});
