import { describe, expect, test, vi } from "vitest";
import { MAX_BODY_BYTES } from "../../adapters/slack/webhook.ts";
import { until } from "../support/http.ts";
import { slackAdapter, startedSlackAdapter } from "../support/slack-adapter.ts";
import { signed } from "../support/slack-delivery.ts";

describe.each(["socket", "http"])("by %s", (transport) => {
  test("a mention's two deliveries are stored once, and both acknowledged", async () => {
    const { slack, heard } = await startedSlackAdapter({ transport });
    const events = await heard(() => slack.mention("alice", "hello"));
    expect(events).toMatchObject([{ type: "message", text: "hello", mentions: "bot" }]);
  });

  test("a post that the core ignores is acknowledged", async () => {
    const { slack, inbox } = await startedSlackAdapter({ transport });
    inbox.accept = vi.fn(async () => false);
    expect(await slack.emit({ type: "message", channel: "C0OPS", user: "U0BOB", ts: "1.000001", text: "hi" })).toBe(
      true,
    );
    expect(inbox.accept).toHaveBeenCalledOnce();
  });

  test("when storing a mention fails, neither delivery is acknowledged and a retry stores it", async () => {
    const { slack, inbox, events, settled, logged } = await startedSlackAdapter({ transport, ackMs: 200 });
    const { accept } = inbox;
    inbox.accept = () => Promise.reject(new Error("the database is down"));
    const { id } = slack.mention("alice", "hello");
    await until("two failures", () => logged.filter((line) => line.includes("not acknowledged")).length >= 2);
    expect(slack.unacked).toBe(2);
    inbox.accept = accept;
    await settled();
    expect(new Set(events.map((event) => event.id))).toEqual(new Set([id]));
  });
});

test("the mention that invites the bot comes only as app_mention, and is heard", async () => {
  const { slack, heard } = await startedSlackAdapter();
  const event = { type: "app_mention", channel: "C0OPS", user: "U0BOB", ts: "1700000000.123456", text: "<@U0BOT> hi" };
  expect(await heard(() => slack.emit(event))).toMatchObject([
    { id: event.ts, at: 1_700_000_000_123, place: { thread: event.ts } },
  ]);
});

test.each([
  [{ subtype: "thread_broadcast" }, ["look"]],
  [{ subtype: "file_share", files: [{ name: "trace.log" }] }, ["look"]],
  [{ attachments: [{ author_name: "Bob", text: "forwarded" }] }, ["look\n\nBob\nforwarded"]],
  [{ subtype: "channel_join" }, []],
  [{ subtype: "channel_topic" }, []],
  [{ edited: { user: "U0ALICE" } }, []],
  [{ attachments: [{ from_url: "https://a.test", title: "A page" }] }, ["look"]],
  [{ attachments: [{ from_url: "https://a.test", is_msg_unfurl: true, text: "quoted" }] }, ["look\n\nquoted"]],
  [{ user: undefined, bot_id: "B0BOT" }, []],
])("a mention with %j is heard as %j", async (fields, texts) => {
  const { slack, heard } = await startedSlackAdapter();
  const events = await heard(() => slack.mention("alice", "look", { fields }));
  expect(events.map(({ text }) => text)).toEqual(texts);
});

test.each([
  ["a webhook", { subtype: "bot_message", user: undefined }, "slack:B0CI", "B0CI"],
  ["an app", { bot_profile: { name: "Builds" } }, "slack:U0CI", "Builds"],
])("the post of %s is read from its blocks", async (_, author, account, name) => {
  const { slack, heard } = await startedSlackAdapter();
  const blocks = [{ type: "section", text: { type: "mrkdwn", text: "main is red" } }];
  const events = await heard(() => slack.say("ci", "summary", { fields: { bot_id: "B0CI", blocks, ...author } }));
  expect(events).toMatchObject([{ account, bot: { name }, text: "main is red" }]);
});

test("the echoes of the bot's own DMs, and unknown events, are acknowledged and dropped", async () => {
  const { slack, platform, heard } = await startedSlackAdapter();
  const events = await heard(async () => {
    const posted = await platform.post({ account: slack.account("bob") }, { text: "one" }, { key: "k", again: false });
    await platform.edit(posted, { text: "two" });
    await platform.remove(posted);
    await slack.emit({ type: "emoji_changed" });
  });
  expect(events).toEqual([]);
});

test("a top-level DM has no thread, and a group DM is a channel", async () => {
  const { slack, heard } = await startedSlackAdapter();
  const [dm] = await heard(() => slack.dm("alice", "hello"));
  expect(dm.place).toEqual({ space: slack.space, channel: "slack:D0ALICE", direct: true });
  const [group] = await heard(() => slack.mention("alice", "hello", { channel: "G0TRIO" }));
  expect(group.place).toMatchObject({ direct: false, thread: group.id });
});

test("in a shared channel an outsider's message and click belong to our workspace", async () => {
  const { slack, platform, heard } = await startedSlackAdapter();
  const [{ place }] = await heard(() => slack.mention("outsider", "hello", { channel: slack.channels.at(-1) }));
  expect(place).toMatchObject({ space: slack.space, external: true });
  const controls = [{ type: "button", label: "Go", action: "go", value: "" }];
  await platform.post(place, { text: "Ready", controls }, { key: "k", again: false });
  expect(await heard(() => slack.click("outsider", slack.publicMessages()[0], "Go"))).toMatchObject([
    { place: { space: slack.space, channel: place.channel } },
  ]);
});

test("with a token for a whole Grid, the workspace comes from the event", async () => {
  const { slack, platform } = await slackAdapter();
  const grid = { team_id: "E0GRID", enterprise_id: "E0GRID", is_enterprise_install: true };
  slack.answers["auth.test"] = () => ({ ...grid, user: "deputy", user_id: "U0BOT", bot_id: "B0BOT" });
  const events = [];
  await platform.start({ accept: async (event) => events.push(event) > 0 });
  slack.mention("alice", "hello");
  expect((await until("event", () => events[0])).place.space).toBe(slack.space);
  expect(await platform.home()).toBeUndefined();
});

describe("Socket Mode", () => {
  test("connects again when Slack asks for a refresh", async () => {
    const { slack, platform, heard, callsTo } = await startedSlackAdapter();
    for (const socket of slack.sockets)
      socket.send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
    await until("second connection", () => callsTo("apps.connections.open").length === 2 && platform.connected());
    await until("the first to close", () => slack.sockets.size === 1);
    expect(await heard(() => slack.dm("alice", "still there?"))).toHaveLength(1);
  });

  test("keeps trying after a reconnection fails, and says meanwhile that it is not connected", async () => {
    const { slack, platform, logged } = await startedSlackAdapter();
    slack.answers["apps.connections.open"] = () => ({ error: "internal_error" });
    for (const socket of slack.sockets) socket.terminate();
    await until("failed try", () => logged.some((line) => line.includes("could not reconnect")));
    expect(platform.connected()).toBe(false);
    slack.answers = {};
    await until("connection", () => platform.connected());
  });
});

describe("the webhook", () => {
  const challenge = JSON.stringify({ type: "url_verification", challenge: "abc" });
  const request = (body, headers = signed(body)) =>
    new Request("http://127.0.0.1/slack/events", {
      method: "POST",
      body,
      headers: { "content-type": "application/json", ...headers },
    });

  test("answers Slack's challenge", async () => {
    const { platform } = await slackAdapter({ transport: "http" });
    expect(await (await platform.webhook(request(challenge))).json()).toEqual({ challenge: "abc" });
  });

  test.each([
    ["no signature", 401, () => request(challenge, {})],
    ["another secret", 401, () => request(challenge, signed(challenge, { secret: "other" }))],
    ["a changed body", 401, () => request(`${challenge} `, signed(challenge))],
    ["an old signature", 401, () => request(challenge, signed(challenge, { at: Date.now() - 600_000 }))],
    ["broken JSON", 400, () => request("{")],
    ["a body over the limit", 413, () => request("x".repeat(MAX_BODY_BYTES + 1))],
    ["an event before the start", 503, () => request('{"type":"event_callback"}')],
  ])("gives %s a %i", async (_, status, make) => {
    const { platform } = await slackAdapter({ transport: "http" });
    expect((await platform.webhook(make())).status).toBe(status);
  });

  test("does not exist beside Socket Mode", async () => {
    const { platform } = await slackAdapter({ settings: { signingSecret: "unused" } });
    expect(platform.webhook).toBeUndefined();
  });
});
