import { describe, expect, test } from "vitest";
import { dialect } from "../../adapters/discord/render.ts";
import { RateLimited, Undeliverable } from "../../src/messaging/port.ts";
import { discordBot, freshKey } from "../support/discord-bot.ts";
import { PERMISSIONS } from "../support/discord-world.ts";
import { until } from "../support/http.ts";

const ping = (account) => `<@${account.replace("discord:", "")}>`;

describe("mentions", () => {
  test("the bot's role counts, and @everyone and other roles do not", async () => {
    const { discord, heard } = await discordBot();
    const say = (text) => heard(() => discord.say("alice", text));
    expect((await say("@everyone lunch?")).mentions).toBe("others");
    expect((await say(`<@&${discord.group("hr").slice(8)}> payroll?`)).mentions).toBe("others");
    expect(await say(`<@&${discord.botRole}> status?`)).toMatchObject({ text: "status?", mentions: "bot" });
  });

  test("a reply to the bot counts, and brings the message that it answers", async () => {
    const { discord, platform, heard } = await discordBot();
    const report = await platform.post({ channel: discord.channels[0] }, { text: "3 open" }, freshKey());
    const event = await heard(() => discord.say("alice", "which?", { replyTo: report.id }));
    expect(event).toMatchObject({ mentions: "bot", place: { thread: event.id } });
    expect(await platform.history(event.place)).toMatchObject([
      { from: "self", text: "3 open" },
      { from: "person", text: "which?" },
    ]);
  });

  test("people, roles, channels and emoji are read by name", async () => {
    const { discord, heard } = await discordBot();
    const [role, channel] = [discord.group("hr").slice(8), discord.channels[1].slice(8)];
    const text = `ask ${ping(discord.account("bob"))} or <@&${role}> in <#${channel}> <a:wave:123456789012345678>`;
    expect((await heard(() => discord.mention("alice", text))).text).toBe("ask @bob or @hr in #random :wave:");
  });

  test("without the intent, a blank follow-up is dropped and a blank mention of the role is explained", async () => {
    const { discord, events, heard } = await discordBot({ messageContent: false });
    const { place } = await heard(() => discord.mention("alice", "first"));
    discord.say("alice", "and then?", { thread: place.thread });
    discord.say("alice", `<@&${discord.botRole}> status?`).redeliver();
    await until("hint", () => discord.calls.filter(({ args }) => args.nonce).length === 2);
    expect(discord.publicMessages()).toMatchObject([{ text: expect.stringContaining("mention me"), pinged: [] }]);
    expect(events.map(({ text }) => text)).toEqual(["first"]);
  });
});

describe("threads", () => {
  const names = (called) => called(/^POST .*\/threads$/).map(({ args }) => args.name);

  test("the first reply starts one, named after the question", async () => {
    const { discord, platform, heard, called } = await discordBot();
    const { place } = await heard(() => discord.mention("alice", `why\nis ${"🔥".repeat(80)}`));
    expect(names(called)).toEqual([]);
    for (const text of ["one", "two"]) await platform.post(place, { text }, freshKey());
    expect(names(called)).toEqual([`why is ${"🔥".repeat(46)}…`]);
    expect(discord.publicMessages().map(({ thread }) => thread)).toEqual([place.thread, place.thread]);
  });

  test("another process starts it as well, and the first then finds that it exists", async () => {
    const { discord, platform, another, heard, called } = await discordBot();
    const { place } = await heard(() => discord.mention("alice", "is it down?"));
    await platform.stop();
    for (const process of [another(), platform, another()]) await process.post(place, { text: "no" }, freshKey());
    expect(names(called)).toEqual(["is it down?", "is it down?"]);
    expect(discord.publicMessages().map(({ thread }) => thread)).toEqual(Array(3).fill(place.thread));
  });

  test("one under a webhook's alert is named after its embed, and hearing the alert costs no request", async () => {
    const { discord, platform, another, heard, called } = await discordBot();
    const embeds = [{ author: { name: "Grafana" }, title: "Disk full", description: "db1 is at 99%" }];
    const alert = () => heard(() => discord.say("hook", "", { extra: { webhook_id: "1", embeds } }));
    const before = discord.calls.length;
    const [first, second] = [await alert(), await alert()];
    expect(first).toMatchObject({ text: "Grafana\nDisk full\ndb1 is at 99%", bot: { name: "hook" } });
    expect(discord.calls).toHaveLength(before);
    await platform.post(first.place, { text: "on it" }, freshKey());
    await another().post(second.place, { text: "on it" }, freshKey());
    expect(names(called)).toEqual(["Disk full", "Disk full"]);
  });

  test("a bot's new forum post counts as top-level", async () => {
    const { discord, heard } = await discordBot();
    const channel = discord.addForum();
    const event = await heard(() => discord.say("pager", "db1 is down", { channel, bot: true }));
    expect(event).toMatchObject({ bot: { name: "pager" }, place: { channel, thread: event.id } });
  });

  test("where none may be started, the answer is a reply in the channel that pings nobody", async () => {
    const { discord, platform, heard } = await discordBot();
    discord.deny("CreatePublicThreads");
    const { place } = await heard(() => discord.mention("alice", "hello"));
    const posted = await platform.post(place, { text: "…" }, freshKey());
    await platform.edit(posted, { text: "hi", controls: [{ type: "button", label: "OK", action: "ok", value: "" }] });
    expect(discord.publicMessages()).toMatchObject([{ text: "hi", thread: undefined, pinged: [] }]);
    expect((await heard(() => discord.click("alice", discord.publicMessages()[0], "OK"))).place).toEqual(place);
  });

  test("what was meant for a deleted thread never lands in its parent", async () => {
    const { discord, platform } = await discordBot();
    const to = { channel: discord.channels[0], thread: "900000000000000777" };
    await expect(platform.post(to, { text: "secret" }, freshKey())).rejects.toThrow(Undeliverable);
    expect(discord.publicMessages()).toEqual([]);
  });

  test("a forum post is its own thread, and its root outlasts a long history", async () => {
    const { discord, platform, heard, called } = await discordBot();
    const channel = discord.addForum();
    const { id, place } = await heard(() => discord.mention("alice", "root", { channel }));
    expect(place).toMatchObject({ channel, thread: id });
    for (let at = 1; at <= 250; at++) discord.say("pager", `alert ${at}`, { thread: id, bot: true });
    await platform.post(place, { text: "answer" }, freshKey());
    const texts = (await platform.history(place)).map(({ text }) => text);
    expect([texts.length, texts[0], texts[1], texts.at(-1)]).toEqual([201, "root", "alert 52", "answer"]);
    expect(names(called)).toEqual([]);
  });

  test("an archived thread is woken for an edit, unless it is locked", async () => {
    const { discord, platform, heard } = await discordBot();
    const { place } = await heard(() => discord.mention("alice", "hello"));
    const posted = await platform.post(place, { text: "waiting" }, freshKey());
    discord.archive(place.thread);
    await platform.edit(posted, { text: "expired" });
    discord.archive(place.thread, { locked: true });
    await expect(platform.edit(posted, { text: "again" })).rejects.toThrow(Undeliverable);
    expect(discord.publicMessages()[0].text).toBe("expired");
  });

  test("a message in a thread that the gateway never announced is placed under its parent", async () => {
    const { discord, heard } = await discordBot();
    const [thread, channel] = ["900000000000000778", discord.channels[0]];
    const [guild_id, parent_id] = [discord.space.slice(8), channel.slice(8)];
    discord.world.channels.set(thread, { id: thread, type: 11, guild_id, parent_id });
    expect((await heard(() => discord.say("alice", "hi", { thread }))).place).toMatchObject({ channel, thread });
  });
});

describe("who sees a channel", () => {
  const VIEW = String(PERMISSIONS.ViewChannel);

  test.each([
    ["@everyone is denied", { everyone: "deny" }, false],
    ["a role is let back in", { everyone: "deny", hr: "allow" }, true],
    ["a role is denied", { everyone: "allow", hr: "deny" }, false],
    ["one role is allowed and another denied", { hr: "allow", ops: "deny" }, true],
    ["a role is allowed and he is denied", { hr: "allow", bob: "deny" }, false],
    ["a role is denied and he is allowed", { bob: "allow", hr: "deny" }, true],
    ["a role that he lacks is allowed", { everyone: "deny", sales: "allow" }, false],
  ])("when %s", async (_, overwrites, seen) => {
    const { discord, platform } = await discordBot({ start: false });
    const [channel] = discord.channels;
    discord.setGroups("bob", ["hr", "ops"]);
    const idOf = (name) => ({ everyone: discord.space, bob: discord.account("bob") })[name] ?? discord.group(name);
    discord.world.channels.get(channel.slice(8)).permission_overwrites = Object.entries(overwrites).map(
      ([name, verdict]) => ({
        id: idOf(name).slice(8),
        type: Number(name === "bob"),
        allow: "0",
        deny: "0",
        [verdict]: VIEW,
      }),
    );
    expect(await platform.sees(discord.account("bob"), channel)).toBe(seen);
  });

  test("the owner and administrators always do, and someone who left never does", async () => {
    const { discord, platform, called } = await discordBot({ start: false });
    const [channel] = discord.channels;
    discord.setGroups("alice", ["admins"]);
    discord.expel("carol");
    for (const name of ["olivia", "alice"]) discord.hide(name, channel);
    const seen = ["olivia", "alice", "carol"].map((name) => platform.sees(discord.account(name), channel));
    expect(await Promise.all(seen)).toEqual([true, true, false]);
    expect(called(/^GET \/channels/)).toHaveLength(1);
  });
});

describe("posts", () => {
  test("the longest text fits with as many mentions as there is room for, and unfurls nothing", async () => {
    const { discord, platform, called } = await discordBot({ start: false });
    const notify = Array.from({ length: 12 }, (_, at) => discord.account(`person${at}`));
    const card = { text: "@everyone https://example.com ".padEnd(dialect.limit, "x"), notify };
    await platform.edit(await platform.post({ channel: discord.channels[0] }, card, freshKey()), card);
    expect(discord.publicMessages()[0].pinged).toEqual(Array.from({ length: 8 }, (_, at) => `person${at}`));
    expect(called(/\/messages/).map(({ args }) => args.flags)).toEqual([4, 4]);
  });

  test("a 429 is handed to the core with its wait, and not retried", async () => {
    const { discord, platform, called } = await discordBot({ start: false });
    discord.rateLimitNext("post", 30);
    const error = await platform
      .post({ account: discord.account("bob") }, { text: "hi" }, freshKey())
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(RateLimited);
    expect([error.waitMs, called(/\/messages$/).length]).toEqual([30_000, 1]);
  });

  test("a post whose response was lost is not doubled by another process", async () => {
    const { discord, platform, another } = await discordBot({ start: false });
    const [to, { key }] = [{ channel: discord.channels[0] }, freshKey()];
    discord.loseNextResponse();
    await expect(platform.post(to, { text: "once" }, { key, again: false })).rejects.not.toThrow(Undeliverable);
    const { id } = await another().post(to, { text: "once" }, { key, again: true });
    expect(discord.publicMessages()).toMatchObject([{ id }]);
  });
});

test("a file keeps the name that Discord stripped, and its expired link is signed anew", async () => {
  const { discord, platform, heard } = await discordBot();
  const fresh = { ...discord.world.attach({ name: "c953.pdf", bytes: "PDF" }), title: "매출" };
  const attachments = [{ ...fresh, url: fresh.url.replace(/ex=\w+/, "ex=1") }];
  const { id, files } = await heard(() => discord.mention("alice", "", { extra: { attachments } }));
  const download = () => platform.download(files[0], 100, new AbortController().signal);
  expect(files[0].name).toBe("매출.pdf");
  attachments[0] = fresh;
  expect(String(await download())).toBe("PDF");
  discord.erase({ id });
  await expect(download()).rejects.toThrow("Send it again");
});
