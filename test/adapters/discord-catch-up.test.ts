import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { openMarks } from "../../src/chat/marks.ts";
import { openTestStorage } from "../support/database.ts";
import { discordBot, freshKey } from "../support/discord-bot.ts";
import { snowflakeAt } from "../support/discord-world.ts";
import { sleep, until } from "../support/http.ts";

const MINUTE = 60_000;
let storage;
let marks;
beforeAll(async () => {
  storage = await openTestStorage();
  marks = await openMarks(storage);
});
afterEach(() => storage.db.collection("marks").deleteMany({}));
afterAll(() => storage.close());

/** Not started. Its inbox takes each message once, as the core's does. */
async function bot() {
  const parts = await discordBot({ start: false });
  const { inbox, events } = parts;
  inbox.marks = marks;
  inbox.accept = async (event) => !events.some(({ id }) => id === event.id) && events.push(event) > 0;
  const texts = () => events.map(({ text }) => text);
  return { ...parts, texts, hears: (text) => until(text, () => texts().includes(text)) };
}

test("replicas answer what was missed in channels, threads and DMs, in order, and nothing from before the first start", async () => {
  const { discord, platform, inbox, events, another, texts, hears, called } = await bot();
  discord.mention("alice", "ancient", { extra: { id: String(snowflakeAt(Date.now() - 1000)) } });
  await platform.start(inbox);
  const { thread } = discord.mention("alice", "live");
  await hears("live");
  discord.dm("bob", "live DM");
  await until("the DM's mark", async () => (await marks.latest("discord:dm:", 5)).length);
  await platform.stop();

  discord.mention("alice", "first");
  discord.say("alice", "chatter");
  discord.mention("monitor", "a bot's", { bot: true });
  discord.mention("bob", "second", { thread });
  discord.dm("bob", "third");
  await Promise.all([another().start(inbox), another().start(inbox)]);
  await hears("third");
  expect(texts()).toEqual(["live", "live DM", "first", "second", "third"]);
  expect(events[3].place).toEqual({ space: discord.space, channel: discord.channels[0], thread, direct: false });
  expect(called(new RegExp(`${discord.channels[1].slice(8)}/messages`))).toEqual([]);
});

test("only 200 of the last hour are answered, not counting those that had been", async () => {
  const { discord, platform, inbox, events, texts, hears } = await bot();
  await marks.set("discord:heard", Date.now() - 180 * MINUTE);
  const stale = { id: String(snowflakeAt(Date.now() - 61 * MINUTE)) };
  discord.mention("alice", "stale", { extra: stale });
  events.push({ ...discord.mention("alice", "q0"), text: "q0" });
  for (let at = 1; at <= 205; at++) discord.mention("alice", `q${at}`);
  await platform.start(inbox);
  await hears("q200");
  await platform.stop();
  expect(texts()).toEqual(Array.from({ length: 201 }, (_, at) => `q${at}`));
  expect(JSON.stringify(discord.calls)).not.toContain(stale.id);
});

test("after an outage that outlasts nonces, a second try finds its post, and another post of the same words is made", async () => {
  const { discord, platform, inbox, another } = await bot();
  const to = { channel: discord.channels[0] };
  const card = { text: "Ship?", controls: [{ type: "button", label: "Yes", action: "yes", value: "1" }] };
  const file = { name: "a.txt", bytes: Buffer.from("a") };
  const [key, fileKey] = [freshKey(), freshKey()];
  await marks.set("discord:heard", Date.now() - 5 * MINUTE);
  const posted = await another().post(to, card, key);
  await another().upload(to, file, fileKey);
  discord.forgetNonces();
  // The outage ends at the start, which must not share its millisecond with the upload.
  await sleep(5);

  await platform.start(inbox);
  const again = (first) => ({ ...first, again: true });
  const other = { ...card, controls: [{ ...card.controls[0], value: "2" }] };
  expect(await platform.post(to, other, again(freshKey()))).not.toEqual(posted);
  expect(await platform.post(to, card, again(key))).toEqual(posted);
  expect(await platform.post(to, card, again(freshKey()))).not.toEqual(posted);
  await platform.upload(to, file, again(fileKey));
  expect(discord.files()).toHaveLength(1);
});

test("the mark moves only as far as an answered heartbeat, and never back", async () => {
  const { platform, inbox } = await bot();
  // The first heartbeat comes at a random moment of a real 41 s.
  vi.spyOn(Math, "random").mockReturnValue(0);
  onTestFinished(() => vi.restoreAllMocks());
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => vi.useRealTimers());
  const old = Date.now() - MINUTE;
  await marks.set("discord:heard", old);
  await platform.start(inbox);
  await until("a later mark", async () => {
    await vi.advanceTimersByTimeAsync(1000);
    return (await marks.get("discord:heard")) > old;
  });
  await marks.set("discord:heard", old);
  expect(await marks.get("discord:heard")).toBeGreaterThan(old);
  expect(await marks.get("discord:heard")).toBeLessThan(Date.now() - 14_000);
});

// Last, since the stand-in's ids stay ahead of the clock once that has been moved.
test("every shard is heard, and what came while a session could not resume is caught up", async () => {
  const { discord, platform, inbox, texts, hears } = await bot();
  discord.world.shards = 2;
  discord.world.logins.max_concurrency = 2;
  const servers = [2n, 3n].map((at) => discord.invite("olivia", { id: String((2n ** 37n + at) << 22n) }));
  await platform.start(inbox);
  for (const [at, { channel }] of servers.entries()) discord.mention("alice", `shard ${at}`, { channel });
  await Promise.all([hears("shard 0"), hears("shard 1")]);

  // Shards log in 5 s apart.
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 10_000, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  discord.disconnect(4009);
  discord.mention("alice", "in the gap", { channel: servers[1].channel });
  await hears("in the gap");
  expect(texts()).toHaveLength(3);
});
