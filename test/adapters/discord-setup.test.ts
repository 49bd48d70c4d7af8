import { GatewayIntentBits } from "discord.js";
import { describe, expect, test } from "vitest";
import { intentsFor, PERMISSIONS, SCOPES } from "../../adapters/discord/application.ts";
import { loginPause } from "../../adapters/discord/logins.ts";
import manifest from "../../manifests/discord.json" with { type: "json" };
import { Problem } from "../../src/runtime/problem.ts";
import { discordBot } from "../support/discord-bot.ts";
import { until } from "../support/http.ts";

const DAY = 86_400_000;

test("the manifest asks for what the adapter uses", () => {
  const intents = (readsContent) => intentsFor({ readsContent }).map((bit) => GatewayIntentBits[bit]);
  const { required, optional } = manifest.intents;
  expect([intents(false), intents(true)]).toEqual([required, [...required, ...optional]]);
  expect(manifest.install_params).toEqual({ scopes: SCOPES, permissions: String(PERMISSIONS.bitfield) });
  expect(manifest.permissions).toEqual(PERMISSIONS.toArray());
});

describe("connecting", () => {
  test("a bad token is a problem that says where to get another", async () => {
    const { inbox, another } = await discordBot({ start: false });
    const error = await another("wrong")
      .start(inbox)
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Problem);
    expect(error.message).toMatch(/DISCORD_TOKEN.*Reset Token/);
  });

  test("a connection that Discord ends for good is reported", async () => {
    const { discord, platform, logged } = await discordBot();
    expect(platform.connected()).toBe(true);
    discord.disconnect(4014);
    await until("disconnection", () => !platform.connected());
    expect(logged.splice(0)).toContainEqual(expect.objectContaining({ level: "error", code: 4014 }));
  });

  test("a day-long crash loop leaves logins to spare", () => {
    const left = { total: 1000, remaining: 1000, reset_after: DAY };
    for (;;) {
      left.reset_after -= loginPause(left) + 1000;
      if (left.reset_after <= 0) break;
      left.remaining--;
    }
    expect(left.remaining).toBeGreaterThanOrEqual(20);
    expect(loginPause({ total: 1000, remaining: 501, reset_after: DAY })).toBe(0);
  });

  test("with few logins left, starting waits until it is stopped", async () => {
    const { discord, platform, inbox, logged } = await discordBot({ start: false });
    discord.world.logins.remaining = 5;
    const starting = platform.start(inbox).catch((thrown) => thrown);
    await until("warning", () => logged.find(({ waitMs }) => waitMs === DAY));
    await platform.stop();
    expect([(await starting).name, discord.world.logins.remaining]).toEqual(["AbortError", 5]);
  });

  test("a reconnection that cannot resume is paced too", async () => {
    const { discord, platform, logged } = await discordBot();
    discord.world.logins.remaining = 5;
    discord.disconnect(1000);
    await until("warning", () => logged.find(({ waitMs }) => waitMs === DAY));
    expect([platform.connected(), discord.world.logins.remaining]).toEqual([false, 5]);
  });
});

describe("members", () => {
  test("an event's own roles spare a request, and anyone else is looked up", async () => {
    const { discord, platform, heard, called } = await discordBot();
    const profileOf = (name) => platform.profile(discord.account(name), discord.space);
    discord.setGroups("alice", ["admins"]);
    await heard(() => discord.mention("alice", "hi"));
    expect(await profileOf("alice")).toEqual({
      name: "alice",
      standing: "visitor",
      admin: true,
      groups: [discord.group("admins")],
    });
    expect(called(/^GET \/guilds/)).toEqual([]);
    expect(await profileOf("bob")).toMatchObject({ standing: "visitor", admin: false });
    discord.expel("bob");
    expect((await profileOf("bob")).standing).toBe("absent");
  });

  test("an account that its holder is not using is looked up once a minute", async () => {
    const { discord, platform, called } = await discordBot();
    const idle = () => platform.profile(discord.account("carol"), discord.space, true);
    await Promise.all([idle(), idle()]);
    expect([(await idle()).standing, called(/members/).length]).toEqual(["visitor", 1]);
  });

  test("everyone is absent from a server that the bot is not in", async () => {
    const { discord, platform } = await discordBot({ start: false });
    expect((await platform.profile(discord.account("bob"), "discord:900000000000000999")).standing).toBe("absent");
  });

  test("home is the first server joined that the application's owner runs", async () => {
    const { discord, platform, heard } = await discordBot();
    const { application, userOf, idOf } = discord.world;
    const strangers = discord.invite("mallory", { id: "100000000000000001" });
    const { channel } = discord.invite("olivia", { id: "100000000000000002" });
    await heard(() => discord.mention("olivia", "hi", { channel }));
    expect(await platform.home()).toBe(discord.space);
    application.team = { owner_user_id: idOf("mallory") };
    expect(await platform.home()).toBe(strangers.space);
    Object.assign(application, { team: null, owner: userOf("bob") });
    expect(await platform.home()).toBeUndefined();
    discord.setGroups("bob", ["admins"]);
    await heard(() => discord.mention("bob", "hi"));
    expect(await platform.home()).toBe(discord.space);
    application.owner = undefined;
    expect(await platform.home()).toBeUndefined();
  });
});

describe("diagnosis", () => {
  const fixable = async (platform) => (await platform.diagnose()).filter(({ fix }) => fix);

  test("a sound app has nothing to mend, and gets its invite link", async () => {
    const { platform } = await discordBot({ start: false });
    expect(await fixable(platform)).toEqual([]);
    expect((await platform.diagnose()).at(-1).detail).toContain(`permissions=${manifest.install_params.permissions}`);
  });

  test("a missing intent is advice, and a missing permission or a diverted endpoint is a fault", async () => {
    const { discord, platform } = await discordBot({ start: false, messageContent: false });
    discord.deny("SendMessagesInThreads");
    discord.world.application.interactions_endpoint_url = "https://example.com/hook";
    expect((await fixable(platform)).map(({ detail, advice }) => [detail, advice])).toEqual([
      [expect.stringContaining("Message Content is off"), true],
      [expect.stringContaining("Interactions Endpoint URL"), undefined],
      ["The bot lacks Send Messages In Threads.", undefined],
    ]);
  });

  test("a bad token, and a bot in no server, each say what to do", async () => {
    const { discord, platform, another } = await discordBot({ start: false });
    discord.world.guilds.clear();
    expect(await fixable(another("wrong"))).toMatchObject([{ fix: expect.stringContaining("Reset Token") }]);
    expect(await fixable(platform)).toMatchObject([{ fix: expect.stringContaining("oauth2/authorize?client_id=") }]);
  });
});
