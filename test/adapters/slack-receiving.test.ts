import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MAX_BODY_BYTES } from "../../adapters/slack/webhook.ts";
import { serve, sleep, until } from "../support/http.ts";
import { recordingInbox } from "../support/platforms.ts";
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
  test("keeps a socket that is quiet, and replaces one that stays open but answers no pings", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "setTimeout", "clearTimeout", "Date"] });
    onTestFinished(() => vi.useRealTimers());
    const { slack, platform, heard, callsTo } = await startedSlackAdapter();
    const [socket] = slack.sockets;
    /** Seconds pass, and in each the socket carries what was sent. */
    async function pass(seconds) {
      for (let left = seconds; left > 0; left--) {
        await vi.advanceTimersByTimeAsync(1000);
        await sleep(2);
      }
    }
    await pass(60);
    expect(callsTo("apps.connections.open")).toHaveLength(1);

    socket.pause();
    slack.sockets.delete(socket);
    onTestFinished(() => socket.terminate());
    await pass(10);
    await until("a new socket", () => slack.sockets.size === 1 && platform.connected());
    expect(callsTo("apps.connections.open")).toHaveLength(2);
    expect(await heard(() => slack.dm("alice", "still there?"))).toHaveLength(1);
  });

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

describe("files and names", () => {
  const file = { name: "a.png", bytes: "PNG" };
  const signal = new AbortController().signal;

  test("the token goes to no other host, directly or by a redirect", async () => {
    const seen = [];
    const other = await serve(({ headers }) => void seen.push(headers));
    onTestFinished(other.close);
    const { slack, platform, heard } = await startedSlackAdapter();
    const drive = { files: [{ name: "Plan", size: 3, url_private: `${other.url}/plan` }] };
    const [linked] = await heard(() => slack.dm("alice", "", { fields: drive }));
    await expect(platform.download(linked.files[0], 100, signal)).rejects.toThrow("not stored in Slack");

    const [sent] = await heard(() => slack.dm("alice", "", { files: [file] }));
    slack.fileHost.serve = (_, response) => void response.writeHead(302, { location: other.url }).end();
    await expect(platform.download(sent.files[0], 100, signal)).rejects.toThrow("could not be read");
    expect(seen).toEqual([]);
  });

  test("without files:read a download names the scope, and a form opens without its upload", async () => {
    const { slack, platform } = await slackAdapter();
    slack.scopes = slack.scopes.filter((scope) => scope !== "files:read");
    const inbox = recordingInbox();
    await platform.start(inbox);
    slack.dm("alice", "look", { files: [file] });
    await expect(platform.download((await inbox.next()).files[0], 1000, signal)).rejects.toThrow("files:read");
    await slack.command("alice", "help");
    const fields = [
      { name: "a", label: "Name" },
      { name: "b", label: "Files", files: true },
    ];
    await platform.openForm((await inbox.next()).handle, { action: "add", value: "", title: "Add", fields });
    expect(slack.form("alice").labels).toEqual(["Name"]);
  });

  test("a file from a shared channel, which comes as an id, is looked up", async () => {
    const { slack, heard } = await startedSlackAdapter();
    slack.answers["files.info"] = () => ({ file: { name: "far.pdf", size: 7 } });
    const fields = { files: [{ id: "F1", file_access: "check_file_info" }] };
    expect(await heard(() => slack.dm("alice", "", { fields }))).toMatchObject([
      { files: [{ name: "far.pdf", size: 7 }] },
    ]);
  });

  test("namesakes get a word each, a failed lookup leaves the id, and overheard mentions are rationed", async () => {
    const { slack, heard, callsTo } = await startedSlackAdapter();
    for (const id of ["U0A", "U0B"]) slack.workspace.changeUser(id, { profile: { display_name: "Al Lee" } });
    const [{ text }] = await heard(() => slack.dm("alice", "<@U0A> <@U0B> <@U0A>"));
    expect(text).toBe("@Al_Lee @Al_Lee~2 @Al_Lee");
    slack.answers["conversations.info"] = () => ({ error: "internal_error" });
    expect(await heard(() => slack.dm("alice", "<#C0OPS|secret>"))).toMatchObject([{ text: "#C0OPS" }]);
    await heard(() => Array.from({ length: 60 }, (_, at) => slack.say("bob", `<@U0P${at}>`)));
    expect(callsTo("users.info").length).toBeLessThanOrEqual(30);
    expect(await heard(() => slack.dm("alice", "<@U0CAROL>"))).toMatchObject([{ text: "@carol" }]);
  });
});
