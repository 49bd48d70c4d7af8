// What src/messaging/port.ts promises, asked of every adapter through its real client.
import { randomBytes } from "node:crypto";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { MAX_CHOICES } from "../../src/messaging/card.ts";
import { partsOf } from "../../src/messaging/markdown/parts.ts";
import { RateLimited, Undeliverable } from "../../src/messaging/port.ts";
import { Problem } from "../../src/runtime/problem.ts";
import { BOT } from "../support/discord-world.ts";
import { until } from "../support/http.ts";
import { connect, platforms } from "../support/platforms.ts";
import { ownTemporaryFolder } from "../support/terminal.ts";

const newKey = () => ({ key: randomBytes(19).toString("base64url").slice(0, 25), again: false });
const eventually = (probe) => expect.poll(probe, { interval: 5, timeout: 5000 });
const texts = (messages) => messages.map(({ text }) => text);
const button = (label, value = "7") => ({ type: "button", label, action: label.toLowerCase(), value });
const picker = (choices) => ({ type: "picker", action: "select", placeholder: "Pick one", choices });

describe.each(platforms)("$title", (variant) => {
  // A terminal has no network, no tokens and no other speakers, and cannot rewrite what is above a typed line.
  const remote = variant.name !== "terminal";
  let [chat, platform, inbox, create] = [];

  beforeEach(async () => {
    ({ chat, platform, inbox, create } = await connect(variant));
  });
  afterEach(() => expect(chat.refused).toEqual([]));

  /** Alice mentions the bot. Gives the event, and the address of its thread. */
  async function asked(text = "hello") {
    const sent = chat.mention("alice", text);
    const event = await inbox.next();
    return { sent, event, to: { channel: event.place.channel, thread: event.place.thread } };
  }

  /** Answers a new mention with `card`. */
  async function answered(card) {
    const question = await asked();
    const posted = await platform.post(question.to, card, newKey());
    return { ...question, posted, shown: await until("answer", () => chat.publicMessages().at(-1)) };
  }

  describe("messages", () => {
    test("a mention arrives without the bot's name, and opens a thread", async () => {
      const { sent, event } = await asked("is a < b && c > d?");
      expect(event).toMatchObject({
        type: "message",
        id: remote ? sent.id : expect.any(String),
        account: chat.account("alice"),
        place: { space: chat.space, channel: chat.channels[0], thread: event.id, direct: false },
        text: "is a < b && c > d?",
        mentions: "bot",
      });
      expect(event.place.external).toBeFalsy();
      expect(new Date(event.at).getFullYear()).toBeGreaterThan(2020);
    });

    test("a mention in a thread has the parent as its channel, and the same thread", async () => {
      const { event, to } = await answered({ text: "Hi." });
      chat.mention("bob", "and me?", { thread: to.thread });
      const second = await inbox.next();
      expect(second).toMatchObject({ account: chat.account("bob"), place: event.place, text: "and me?" });
      expect(second.id).not.toBe(event.id);
      expect(second.at).toBeGreaterThanOrEqual(event.at);
    });

    test("a DM is direct, and is where a post to that person goes", async () => {
      chat.dm("alice", "psst");
      const { place, ...event } = await inbox.next();
      expect(event).toMatchObject({ type: "message", account: chat.account("alice"), text: "psst" });
      expect(place).toMatchObject({ direct: true, channel: expect.stringMatching(`^${platform.name}:`) });
      const posted = await platform.post({ account: chat.account("alice") }, { text: "One." }, newKey());
      await platform.post({ channel: place.channel, thread: place.thread }, { text: "Two." }, newKey());
      await platform.edit(posted, { text: "First." });
      expect(posted.channel).toBe(place.channel);
      await eventually(() => texts(chat.privateMessages("alice"))).toEqual(["First.", "Two."]);
      expect([...chat.publicMessages(), ...chat.privateMessages("bob")]).toEqual([]);
    });

    test.runIf(variant.overhears)("a follow-up says whether it mentions nobody, or only others", async () => {
      const { to } = await answered({ text: "Hi." });
      chat.say("alice", "more", { thread: to.thread });
      expect(await inbox.next()).toMatchObject({ text: "more", mentions: "nobody", place: to });
      chat.say("alice", `<@${chat.account("bob").split(":")[1]}> look`, { thread: to.thread });
      expect(await inbox.next()).toMatchObject({ mentions: "others", place: to });
    });

    test.runIf(remote)("our own posts, edits, and bots' replies and DMs are dropped", async () => {
      const { event, posted, to } = await answered({ text: "Hi." });
      await platform.edit(posted, { text: "Hello." });
      await platform.post({ channel: to.channel }, { text: "News." }, newKey());
      chat.say("monitor", "still full", { bot: true, thread: to.thread });
      chat.dm("monitor", "psst", { bot: true });
      const last = await asked("last");
      expect(inbox.events).toEqual([event, last.event]);
    });

    test.runIf(variant.overhears)("a top-level post arrives without a mention", async () => {
      const { id } = chat.say("bob", "lunch?");
      const event = await inbox.next();
      expect(event).toMatchObject({ id, text: "lunch?", mentions: "nobody", place: { thread: id, direct: false } });
      expect(event.bot).toBeUndefined();
    });

    test.runIf(variant.overhears || !remote)("another bot's post arrives, and is answered in its thread", async () => {
      if (remote) chat.say("monitor", "disk full", { bot: true });
      else chat.type("/post disk full");
      const { id, place, ...event } = await inbox.next();
      expect(event).toMatchObject({ text: "disk full", mentions: "nobody", bot: { name: "monitor" } });
      expect(place).toMatchObject({ channel: chat.channels[0], thread: id, direct: false });
      await platform.post(place, { text: "Looking." }, newKey());
      await eventually(chat.publicMessages).toMatchObject([{ text: "Looking.", ...(remote && { thread: id }) }]);
      expect(await platform.history(place)).toMatchObject([{ from: "bot", account: event.account }, { from: "self" }]);
    });

    test.runIf(remote && !variant.overhears)("posts that arrive blank are dropped", async () => {
      chat.say("bob", "lunch?");
      chat.say("monitor", "disk full", { bot: true });
      expect((await asked("last")).event.text).toBe("last");
    });

    test.runIf(remote)("every delivery of a message has the same id", async () => {
      const { sent, event } = await asked();
      sent.redeliver();
      chat.mention("alice", "last");
      await until("last", () => inbox.events.some(({ text }) => text === "last"));
      expect(new Set(inbox.events.filter(({ text }) => text !== "last").map(({ id }) => id))).toEqual(
        new Set([event.id]),
      );
    });

    test("a message that could not be stored is not acknowledged, and the next one still arrives", async () => {
      inbox.meanwhile = vi.fn().mockRejectedValueOnce(new Error("the database is away"));
      chat.dm("alice", "first");
      await until("first try", () => inbox.meanwhile.mock.calls.length);
      chat.dm("alice", "second");
      // Only Slack waits for the ack of a message, and sends it again.
      const expected = variant.name === "slack" ? ["first", "second"] : ["second"];
      await eventually(() => texts(inbox.events)).toEqual(expect.arrayContaining(expected));
    });

    test.runIf(variant.name === "slack")("a channel shared with another company is external", async () => {
      chat.mention("alice", "hello", { channel: chat.channels.at(-1) });
      expect((await inbox.next()).place).toMatchObject({ space: chat.space, external: true });
    });
  });

  describe("channels", () => {
    const seenBy = (channel, ...names) => Promise.all(names.map((name) => platform.sees(chat.account(name), channel)));

    test("only Slack has any that are shared with another company", async () => {
      const dm = await platform.post({ account: chat.account("alice") }, { text: "Psst." }, newKey());
      const answers = await Promise.all([chat.channels[0], dm.channel, chat.channels.at(-1)].map(platform.isExternal));
      expect(answers).toEqual([false, false, variant.name === "slack"]);
    });

    test("members see a channel, and only its person sees a DM", async () => {
      const dm = await platform.post({ account: chat.account("alice") }, { text: "Psst." }, newKey());
      expect(await seenBy(chat.channels[0], "alice", "bob")).toEqual([true, true]);
      expect(await seenBy(dm.channel, "alice", "bob")).toEqual([true, false]);
    });

    test.runIf(remote)("someone left out of a private channel does not see it", async () => {
      chat.hide("bob", chat.channels[1]);
      expect(await seenBy(chat.channels[1], "alice", "bob")).toEqual([true, false]);
      expect(await seenBy(chat.channels[0], "bob")).toEqual([true]);
    });

    test.runIf(remote)("nobody sees a channel that does not exist", async () => {
      expect(await seenBy(`${platform.name}:404`, "olivia")).toEqual([false]);
    });
  });

  describe("posts", () => {
    test("an answer appears in its thread, and an edit replaces its text and controls", async () => {
      const { posted, shown, to } = await answered({ text: "Sure?", controls: [button("Approve"), button("Reject")] });
      expect(shown).toMatchObject({ text: "Sure?", buttons: ["Approve", "Reject"], pinged: [] });
      if (remote) expect(shown.thread).toBe(to.thread);
      await platform.edit(posted, { text: "Done." });
      await eventually(chat.publicMessages).toMatchObject([{ text: "Done.", buttons: [] }]);
    });

    test("a post needs no thread", async () => {
      await platform.post({ channel: chat.channels[0] }, { text: "News." }, newKey());
      await eventually(() => chat.publicMessages().map(({ text, thread }) => [text, thread])).toEqual([
        ["News.", undefined],
      ]);
    });

    test("a removed message is gone, and editing it is undeliverable", async () => {
      const { posted } = await answered({ text: "Oops." });
      await platform.remove(posted);
      await eventually(chat.publicMessages).toEqual([]);
      await expect(platform.edit(posted, { text: "Back." })).rejects.toThrow(Undeliverable);
    });

    test("only notify pings anyone", async () => {
      const [bob, group] = [chat.account("bob"), chat.group?.("hr") ?? ""].map((id) => id.split(":")[1]);
      const pings = `@everyone @here <!channel> <!here|here> <!subteam^${group}> <@&${group}> <@${bob}>`;
      const [text] = partsOf(`${pings}\n\`${pings}\``, platform.dialect);
      const { posted, shown } = await answered({ text, notify: [chat.account("olivia")] });
      expect(shown.pinged).toEqual(["olivia"]);
      await platform.edit(posted, { text });
      expect(chat.publicMessages()[0].pinged.filter((name) => name !== "olivia")).toEqual([]);
    });

    test("a text at the dialect's limit fits beside the most that a card can hold", async () => {
      const text = `${"word ".repeat(platform.dialect.limit).slice(0, platform.dialect.limit - 4)} end`;
      const choice = (_, at) => ({ label: `${at} ${"😀".repeat(20)}`, value: `${at}`, description: "d".repeat(300) });
      const choices = Array.from({ length: MAX_CHOICES }, choice).with(0, { label: "l".repeat(300), value: "l" });
      const controls = [..."ABCDE"].map((label) => button(label)).concat(picker(choices));
      const { to } = await asked();
      const card = { text, controls, notify: ["olivia", "bob"].map(chat.account) };
      await platform.edit(await platform.post(to, card, newKey()), card);
      await eventually(() => texts(chat.publicMessages()).join()).toMatch(/\send\b/);
    });

    test("a second try returns the first one's message, or posts if there was none", async () => {
      const { to } = await asked();
      const key = newKey();
      const first = await platform.post(to, { text: "Once." }, key);
      expect(await platform.post(to, { text: "Once." }, { ...key, again: true })).toEqual(first);
      await platform.post(to, { text: "Late." }, { ...newKey(), again: true });
      await eventually(() => texts(chat.publicMessages())).toEqual(["Once.", "Late."]);
    });

    test.runIf(remote).each(["thread", "DM"])(
      "another process finds a post whose response was lost: %s",
      async (kind) => {
        const to = kind === "DM" ? { account: chat.account("alice") } : (await asked()).to;
        const key = newKey();
        chat.loseNextResponse();
        const error = await platform.post(to, { text: "Once." }, key).catch((error) => error);
        expect(error).toBeInstanceOf(Error);
        expect([RateLimited, Undeliverable]).not.toContain(error.constructor);
        const other = create();
        await other.edit(await other.post(to, { text: "Once." }, { ...key, again: true }), { text: "Found." });
        expect(texts([...chat.publicMessages(), ...chat.privateMessages("alice")])).toEqual(["Found."]);
      },
    );

    test.runIf(remote).each(["post", "edit"])("a 429 for one %s is thrown with its wait, not retried", async (kind) => {
      const { posted, to } = await answered({ text: "Before." });
      chat.rateLimitNext(kind, 30);
      const card = { text: "After." };
      const call = kind === "post" ? platform.post(to, card, newKey()) : platform.edit(posted, card);
      const error = await call.catch((error) => error);
      expect(error).toBeInstanceOf(RateLimited);
      expect(Math.round(error.waitMs / 1000)).toBe(30);
      expect(texts(chat.publicMessages())).toEqual(["Before."]);
    });

    test.runIf(remote)("closed DMs are undeliverable", async () => {
      chat.closeDms("bob");
      const post = platform.post({ account: chat.account("bob") }, { text: "Psst." }, newKey());
      await expect(post).rejects.toThrow(Undeliverable);
    });

    test.runIf(remote)("no link unfurls", async () => {
      await answered({ text: "See https://example.com/?secret" });
      const { args } = chat.calls.findLast((call) => JSON.stringify(call.args).includes("example.com"));
      const SUPPRESS_EMBEDS = 4;
      if (variant.name === "discord") expect(args.flags & SUPPRESS_EMBEDS).toBeTruthy();
      else expect([args.unfurl_links, args.unfurl_media].map(String)).toEqual(["false", "false"]);
    });
  });

  describe("files", () => {
    const file = { name: "매출.png", bytes: Buffer.from([0x89, 0xff, 0, 13, 10, 0xc3]) };
    if (!remote) beforeEach(ownTemporaryFolder);

    test("a file arrives whole in its thread, and only once however often it is tried", async () => {
      const { to } = await asked();
      const again = { ...newKey(), again: true };
      await platform.upload(to, file, again);
      await platform.upload(to, file, again);
      await platform.upload(to, { ...file, name: "last.png" }, { ...newKey(), again: true });
      await eventually(chat.files).toMatchObject([
        { ...file, ...(remote && { thread: to.thread }) },
        { name: "last.png" },
      ]);
    });

    test("a file for one person reaches nobody else", async () => {
      await platform.upload({ account: chat.account("alice") }, file, newKey());
      await eventually(() => chat.files("alice")).toEqual([file]);
      expect([...chat.files(), ...chat.files("bob"), ...chat.publicMessages()]).toEqual([]);
    });

    test.runIf(remote)("a file whose response was lost is not posted twice", async () => {
      const [to, key] = [{ account: chat.account("alice") }, newKey()];
      chat.loseNextResponse();
      await expect(platform.upload(to, file, key)).rejects.not.toBeInstanceOf(Undeliverable);
      await platform.upload(to, file, { ...key, again: true });
      expect(chat.files("alice")).toEqual([file]);
    });

    test.runIf(remote)("without the right to attach, a file is undeliverable", async () => {
      if (variant.name === "slack") chat.scopes = ["chat:write"];
      else chat.deny("AttachFiles");
      await expect(platform.upload({ channel: chat.channels[0] }, file, newKey())).rejects.toThrow(Undeliverable);
    });
  });

  describe("files in", () => {
    const png = { name: "매출 1.png", bytes: Buffer.from([0x89, 0xff, 0, 13, 10, 0xc3]), mediaType: "image/png" };
    const download = (file, most = 1000, from = platform) =>
      from.download(file, most, AbortSignal.timeout(5000)).then(Buffer.from);

    test("a file comes with its message and in history, even without a word, and any process can download it", async () => {
      chat.mention("alice", "what is this?", { files: [png] });
      const { text, files, place } = await inbox.next();
      expect({ text, files }).toMatchObject({
        text: "what is this?",
        files: [{ name: png.name, size: 6, mediaType: "image/png" }],
      });
      expect(await download(files[0], 6, create())).toEqual(png.bytes);
      expect(await platform.history(place)).toMatchObject([{ files, text: expect.stringContaining(png.name) }]);
      await expect(download(files[0], 5)).rejects.toThrow("larger than 5 bytes");
      await expect(download({ ...files[0], size: 1 }, 5)).rejects.toThrow(Problem);

      chat.dm("alice", "", { files: [{ name: "page.html", bytes: "<html>Mine</html>", mediaType: "text/html" }] });
      const wordless = await inbox.next();
      expect(wordless.text).toBe("");
      expect(String(await download(wordless.files[0]))).toBe("<html>Mine</html>");
      if (!remote) return;
      chat.spoilDownloads("login");
      for (const file of [files[0], wordless.files[0]]) await expect(download(file)).rejects.toThrow("login page");
      chat.spoilDownloads("gone");
      await expect(download(files[0])).rejects.toThrow("expired");
    });

    test("a form takes files, and another process can read them and respond", async () => {
      const fields = [
        { name: "title", label: "Title" },
        { name: "documents", label: "Files", files: true },
      ];
      inbox.meanwhile = ({ type, handle }) =>
        type === "command" && platform.openForm(handle, { action: "add", value: "", title: "Add", fields });
      await chat.command("alice", "help");
      await inbox.next();
      await until("form", () => chat.form("alice"));
      await chat.submit("alice", { Title: "Sales" }, { files: [png, { name: "b.txt", bytes: "b" }] });
      const event = await inbox.next();
      expect([event.fields, event.files.map(({ name }) => name)]).toEqual([{ title: "Sales" }, [png.name, "b.txt"]]);
      const other = remote ? create() : platform;
      expect(await download(event.files[0], 6, other)).toEqual(png.bytes);
      await other.respond(event.handle, { text: "Added." }, false);
      await eventually(() => texts(chat.privateMessages("alice"))).toEqual(["Added."]);
    });
  });

  describe("names and changes", () => {
    test("mentions read as names in a message, a command and history, and a private channel keeps its own", async () => {
      const ids = [chat.account("bob"), chat.channels[0]];
      const words = ["@bob", remote ? "#ops" : "#acme-general"];
      if (remote) {
        chat.setGroups("bob", ["hr"]);
        if (variant.name === "slack") chat.hide("bob", chat.channels[1]);
        else chat.restrict(chat.channels[1]);
        ids.push(chat.group("hr"), chat.channels[1]);
        words.push("@hr", "#private-channel");
      }
      const [typed, text] = [ids.map(chat.tag).join(" "), words.join(" ")];
      const mentioned = ids.map((id, at) => ({ id, text: words[at] }));
      await chat.command("alice", "select", typed);
      const command = await inbox.next();
      expect([`select ${text}`, { name: "select", options: { name: text } }]).toContainEqual(command.input);
      expect(command.mentioned).toEqual(mentioned);

      const calls = chat.calls?.length;
      const { event } = await asked(typed);
      expect(event).toMatchObject({ text, mentioned });
      expect(chat.calls?.length).toBe(calls);
      expect((await platform.history(event.place))[0].text).toContain(text);
    });

    test.runIf(remote)("a person's edit and deletion reach the inbox, and the bot's own edits do not", async () => {
      const { event, posted, to } = await answered({ text: "Hi." });
      await platform.edit(posted, { text: "Hello." });
      const reply = chat.mention("bob", "on Monday", { thread: to.thread });
      await inbox.next();
      chat.edit(reply, `${chat.tag(variant.name === "slack" ? "U0BOT" : BOT.id)} on Friday`);
      const which = { id: reply.id, place: event.place, at: expect.any(Number) };
      await eventually(() => inbox.amendments).toEqual([{ ...which, account: chat.account("bob"), text: "on Friday" }]);
      expect((await platform.history(event.place)).at(-1).editedAt).toBeGreaterThanOrEqual(event.at);
      chat.erase(reply);
      expect(await until("deletion", () => inbox.amendments[1])).toMatchObject(which);
      expect(inbox.amendments[1].text).toBeUndefined();
      expect(inbox.events).toHaveLength(2);
    });
  });

  describe("commands and controls", () => {
    const privately = (name) => texts(chat.privateMessages(name));

    test("a command brings its words, and only its sender sees the responses", async () => {
      await chat.command("alice", "select", "night", "shift");
      const event = await inbox.next();
      const place = { space: chat.space, channel: chat.channels[0], direct: false };
      expect(event).toMatchObject({ type: "command", account: chat.account("alice"), place });
      expect(["select night shift", { name: "select", options: { name: "night shift" } }]).toContainEqual(event.input);
      await platform.respond(event.handle, { text: "One." }, false);
      await platform.respond(event.handle, { text: "Two." }, false);
      await eventually(() => privately("alice")).toEqual(["One.", "Two."]);
      expect([...chat.publicMessages(), ...privately("bob")]).toEqual([]);
    });

    test("values arrive exactly as typed, by command and by mention", async () => {
      const words = "deploy url=https://x.test/a?b=1&c=2 who=a@b.co note=a_b*c <3";
      await chat.command("alice", "select", words);
      expect([`select ${words}`, { name: "select", options: { name: words } }]).toContainEqual(
        (await inbox.next()).input,
      );
      expect((await asked(`agent run ${words}`)).event.text).toBe(`agent run ${words}`);
    });

    test("a response may come before the event is accepted", async () => {
      inbox.meanwhile = ({ handle }) => platform.respond(handle, { text: "Early." }, false);
      await chat.command("alice", "help");
      await inbox.next();
      await eventually(() => privately("alice")).toEqual(["Early."]);
    });

    test.runIf(remote)("another process can respond", async () => {
      await chat.command("alice", "help");
      await create().respond((await inbox.next()).handle, { text: "From afar." }, false);
      expect(privately("alice")).toEqual(["From afar."]);
    });

    test("a message can be answered privately", async () => {
      const { event } = await asked();
      await platform.respond(event.handle, { text: "Just for you." }, false);
      await eventually(() => privately("alice")).toEqual(["Just for you."]);
      expect(chat.publicMessages()).toEqual([]);
    });

    test("a click brings the longest trigger back whole, and a private response leaves the card", async () => {
      const trigger = { action: "a".repeat(20), value: 'a:b|c/"é" <&>'.padEnd(75, "x") };
      const { shown, to } = await answered({ text: "Sure?", controls: [{ ...button("Yes"), ...trigger }] });
      chat.click("bob", shown, "Yes");
      const event = await inbox.next();
      const place = { ...to, space: chat.space, direct: false };
      expect(event).toMatchObject({ type: "action", ...trigger, account: chat.account("bob"), place });
      await platform.respond(event.handle, { text: "Not yours." }, false);
      await eventually(() => privately("bob")).toEqual(["Not yours."]);
      expect(chat.publicMessages()).toMatchObject([{ text: "Sure?", buttons: ["Yes"] }]);
      chat.click("bob", shown, "Yes");
      expect((await inbox.next()).id).not.toBe(event.id);
    });

    test("with replace, the clicked card becomes the response", async () => {
      const { shown } = await answered({ text: "Sure?", controls: [button("Yes")] });
      chat.click("alice", shown, "Yes");
      await platform.respond((await inbox.next()).handle, { text: "Done." }, true);
      await eventually(() => chat.publicMessages().at(-1)).toMatchObject({ text: "Done.", buttons: [] });
      if (remote) expect(chat.publicMessages()).toHaveLength(1);
    });

    test("a pick on a private card brings the choice's value, and its replacement stays private", async () => {
      await chat.command("alice", "select");
      const choices = ["Auto", "Support"].map((label) => ({ label, value: `id-${label}`, description: "An agent" }));
      await platform.respond((await inbox.next()).handle, { text: "Which?", controls: [picker(choices)] }, false);
      chat.pick("alice", await until("picker", () => chat.privateMessages("alice")[0]), "Support");
      const event = await inbox.next();
      const place = { space: chat.space, channel: chat.channels[0] };
      expect(event).toMatchObject({ type: "action", action: "select", value: "id-Support", place });
      await platform.respond(event.handle, { text: "Picked." }, true);
      await eventually(() => privately("alice").slice(remote ? 0 : 1)).toEqual(["Picked."]);
      expect(chat.publicMessages()).toEqual([]);
    });

    test("a click in a DM is direct", async () => {
      const card = { text: "Secret.", controls: [button("Share")] };
      const { channel } = await platform.post({ account: chat.account("alice") }, card, newKey());
      chat.click("alice", await until("DM", () => chat.privateMessages("alice")[0]), "Share");
      expect(await inbox.next()).toMatchObject({ action: "share", place: { channel, direct: true } });
    });

    const form = {
      action: "run",
      value: "deploy",
      title: "Deploy",
      fields: [
        { name: "version", label: "Version", required: true },
        { name: "notes", label: "Notes", multiline: true },
        { name: "region", label: "Region", initial: "eu" },
        { name: "ticket", label: "Ticket" },
      ],
    };

    test.each(["command", "click"])("a form opens for a %s, and comes back with its fields by name", async (kind) => {
      const { shown } = await answered({ text: "Go?", controls: [button("Go")] });
      let opened = false;
      inbox.meanwhile = async ({ handle }) => {
        opened ||= await platform.openForm(handle, form);
      };
      await (kind === "click" ? chat.click("alice", shown, "Go") : chat.command("alice", "help"));
      await inbox.next();
      expect(opened).toBe(true);
      await eventually(() => chat.form("alice")?.title).toBe("Deploy");
      await chat.submit("alice", { Version: "1.2", Notes: "a\nb" });
      const event = await inbox.next();
      const from = { account: chat.account("alice"), place: { space: chat.space, channel: chat.channels[0] } };
      expect(event).toMatchObject({ type: "action", action: "run", value: "deploy", ...from });
      expect({ ticket: "", ...event.fields }).toEqual({ version: "1.2", notes: "a\nb", region: "eu", ticket: "" });
      await platform.respond(event.handle, { text: "Started." }, false);
      await eventually(() => privately("alice")).toEqual(["Started."]);
    });

    test.each(["channel", "DM", "private response"])(
      "a card in a %s opens a wordy form, whose answer is a card with a button",
      async (kind) => {
        const labels = ["Approve", "Reject", "Decline, and give reasons"];
        const card = { text: "Ship?", controls: labels.map((label, at) => ({ ...button(label), action: "abc"[at] })) };
        const [account, direct] = [chat.account("bob"), kind === "DM"];
        if (kind === "private response") {
          await chat.command("bob", "help");
          await platform.respond((await inbox.next()).handle, card, false);
        } else
          await platform.post(
            direct ? { account } : { channel: chat.channels[0] },
            { ...card, notify: [account] },
            newKey(),
          );
        const shown = await until("card", () => [...chat.publicMessages(), ...chat.privateMessages("bob")][0]);
        expect(shown).toMatchObject({ buttons: labels, pinged: kind === "private response" ? [] : ["bob"] });

        const fields = [
          { name: "why", label: "Why should this release not go out to all customers today?", required: true },
        ];
        const wordy = {
          action: "explain",
          value: "7",
          title: "Decline the release of version 1.2 to every region",
          fields,
        };
        inbox.meanwhile = (event) => event.action === "c" && platform.openForm(event.handle, wordy);
        chat.click("bob", shown, labels[2]);
        const { place } = await inbox.next();
        await chat.submit("bob", { [await until("form", () => chat.form("bob")?.labels[0])]: "Friday" });
        const submitted = await inbox.next();
        expect(submitted).toMatchObject({ account, action: "explain", fields: { why: "Friday" }, place });
        expect(place.direct).toBe(direct);

        await platform.respond(submitted.handle, { text: "Too short.", controls: [button("Again")] }, false);
        const answer = await until("answer", () =>
          chat.privateMessages("bob").find(({ text }) => text === "Too short."),
        );
        chat.click("bob", answer, "Again");
        expect(await inbox.next()).toMatchObject({
          account,
          action: "again",
          place: { channel: place.channel, direct },
        });
      },
    );

    test("a form does not open once its moment has passed", async () => {
      inbox.meanwhile = ({ handle }) => platform.openForm(handle, form);
      await chat.command("alice", "help");
      const { handle } = await inbox.next();
      await until("form", () => chat.form("alice"));
      expect(await platform.openForm(handle, form)).toBe(false);
    });

    // Slack's commands have no completion.
    test.runIf(variant.name !== "slack")("a suggested option is completed by the inbox", async () => {
      if (remote) expect(await chat.autocomplete("olivia", "select", "su")).toEqual(["support"]);
      else {
        chat.settings.input.write("/agent select su\t");
        await eventually(chat.screen).toMatch(/select support$/);
      }
      const [account, place] = [chat.account("olivia"), { space: chat.space, channel: chat.channels[0] }];
      expect(inbox.queries).toMatchObject([{ account, place, command: "select", option: "name", typed: "su" }]);
    });
  });

  describe("history", () => {
    test("it holds the thread's root and messages, oldest first, and nothing private or from elsewhere", async () => {
      await asked("another thread");
      const { event, posted, to } = await answered({ text: "Thinking" });
      await platform.edit(posted, { text: "Hi." });
      await platform.respond(event.handle, { text: "Private." }, false);
      chat.mention("bob", "and me?", { thread: to.thread });
      const history = await platform.history((await inbox.next()).place);
      expect(history).toMatchObject([
        { id: event.id, at: event.at, from: "person", account: event.account, text: expect.stringContaining("hello") },
        { id: posted.id, from: "self", text: "Hi." },
        { from: "person", account: chat.account("bob"), text: expect.stringContaining("and me?") },
      ]);
      const [root, middle, last] = history;
      expect(await platform.history(event.place, { limit: 1 })).toEqual([root, last]);
      expect(await platform.history(event.place, { after: root.id, before: last.id })).toEqual([middle]);
    });

    test.runIf(variant.overhears)("a long thread keeps a bot's root, attachment and all, and its end", async () => {
      const { thread } = chat.say("monitor", "disk full on db1", { bot: true });
      for (let at = 0; at < 650; at++) chat.say("monitor", `reading ${at}`, { thread, bot: true });
      const history = await platform.history({ space: chat.space, channel: chat.channels[0], thread, direct: false });
      expect(history[0]).toMatchObject({ from: "bot", text: expect.stringContaining("disk full on db1") });
      expect(history.at(-1).text).toContain("reading 649");
      expect(history.length).toBeLessThan(600);

      const [place, calls] = [{ space: chat.space, channel: chat.channels[0], thread }, chat.calls.length];
      expect(await platform.history(place, { after: history.at(-3).id })).toEqual(history.slice(-2));
      expect(chat.calls.length - calls).toBe(1);
      expect(await platform.history(place, { before: history[1].id, limit: Infinity })).toHaveLength(451);
    });
  });

  describe("people", () => {
    const profileOf = (name) => platform.profile(chat.account(name), chat.space);

    test("members are staff, except on Discord, and guests are visitors", async () => {
      const standing = variant.name === "discord" ? "visitor" : "staff";
      const name = expect.stringMatching(/alice/i);
      expect(await profileOf("alice")).toEqual({ name, standing, admin: false, groups: [] });
      expect(await profileOf("guest")).toMatchObject({ standing: "visitor", admin: false });
    });

    test.runIf(remote)("a profile tells of admins, groups and those who are gone", async () => {
      chat.setGroups("bob", ["hr"]);
      chat.expel("carol");
      expect(await profileOf("olivia")).toMatchObject({ admin: true });
      expect(await profileOf("bob")).toMatchObject({ groups: [chat.group("hr")] });
      expect((await profileOf("carol")).standing).toBe(variant.name === "slack" ? "deactivated" : "absent");
    });
  });

  describe("running", () => {
    test("it is connected from start to stop, and knows its home", async () => {
      expect([platform.name, platform.connected(), await platform.home()]).toEqual([variant.name, true, chat.space]);
      await platform.stop();
      expect(platform.connected()).toBe(false);
    });

    const faults = async (one) => (await one.diagnose()).filter(({ fix, advice }) => fix && !advice);

    test("a sound set-up has no faults, which can be found without starting", async () => {
      const unstarted = create();
      expect(await unstarted.diagnose()).not.toEqual([]);
      expect(await faults(unstarted)).toEqual([]);
      expect(unstarted.connected()).toBe(false);
    });

    test.runIf(remote)("a bad token is a fault, and a Problem that names its variable but not its value", async () => {
      expect(await faults(create("xoxb-wrong"))).not.toEqual([]);
      const error = await create("xoxb-wrong")
        .start(inbox)
        .catch((error) => error);
      expect(error).toBeInstanceOf(Problem);
      expect(error.message).toMatch(/SLACK_BOT_TOKEN|DISCORD_TOKEN/);
      expect(error.message).not.toContain("wrong");
    });
  });
});
