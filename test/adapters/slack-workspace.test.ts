import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { SCOPES } from "../../adapters/slack/diagnosis.ts";
import { createDirectory } from "../../adapters/slack/directory.ts";
import { Problem } from "../../src/runtime/problem.ts";
import { freePort, until } from "../support/http.ts";
import { slackAdapter, startedSlackAdapter } from "../support/slack-adapter.ts";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

describe("history", () => {
  test("a long thread gives its root and latest messages, and looks up only their newest authors", async () => {
    const { slack, platform, callsTo } = await slackAdapter();
    const store = (fields) => slack.workspace.store({ channel: "C0OPS", ...fields });
    slack.workspace.longestPage = 100;
    const { ts: thread } = store({ user: "U0BOB", text: "root" });
    for (let at = 1; at <= 450; at++) store({ user: `U0P${at}`, text: `reply ${at}`, thread_ts: thread });
    const said = await platform.history({ channel: "slack:C0OPS", thread, direct: false });
    const latest = Array.from({ length: 200 }, (_, at) => `reply ${251 + at}`);
    expect(said.map(({ text }) => text)).toEqual(["root", ...latest]);
    expect([callsTo("users.info").length, said[1].name, said.at(-1).name]).toEqual([30, undefined, "p450"]);
  });

  test("our own answer is read whole, and names are given where they are known", async () => {
    const { slack, platform } = await startedSlackAdapter();
    const { thread } = slack.say("pager", "db-7 is down", { bot: true });
    const place = { channel: "slack:C0OPS", thread, direct: false };
    slack.mention("alice", "why?", { thread });
    await platform.profile(slack.account("alice"), slack.space);
    const answer = "a < b, ".repeat(500).trim();
    await platform.post(place, { text: answer }, { key: "k", again: false });
    expect(await platform.history(place)).toMatchObject([
      { from: "bot", name: "pager", text: "db-7 is down" },
      { from: "person", name: "alice", text: "@deputy why?" },
      { from: "self", text: answer },
    ]);
  });

  test("a thread that was deleted is empty", async () => {
    const { platform } = await slackAdapter();
    expect(await platform.history({ channel: "slack:C0OPS", thread: "1.000001", direct: false })).toEqual([]);
  });
});

describe("profiles", () => {
  test("lookups are shared and kept, until Slack announces a change", async () => {
    const { slack, platform, callsTo, heard } = await startedSlackAdapter();
    const alice = () => platform.profile(slack.account("alice"), slack.space);
    await Promise.all([alice(), alice(), alice()]);
    await alice();
    expect([callsTo("users.info").length, callsTo("usergroups.list").length]).toEqual([1, 1]);
    await heard(() => slack.setGroups("alice", ["hr"]));
    expect((await alice()).groups).toEqual([slack.group("hr")]);
    await heard(() => slack.expel("alice"));
    expect(await alice()).toMatchObject({ standing: "deactivated", groups: [] });
  });

  test("an answer that was on its way when the account changed is not believed", async () => {
    const pending = [];
    const api = {
      users: { info: () => new Promise((answer) => pending.push(answer)) },
      usergroups: { list: async () => ({}) },
    };
    const directory = createDirectory({ api, installation: async () => ({ team: "T1" }) });
    const profile = directory.profile("slack:U1", "slack:T1");
    await until("lookup", () => pending[0]);
    directory.forgetUser("U1");
    pending[0]({ user: { id: "U1", team_id: "T1" } });
    (await until("second lookup", () => pending[1]))({ user: { id: "U1", team_id: "T1", deleted: true } });
    expect((await profile).standing).toBe("deactivated");
  });

  const onGrid = (...teams) => ({
    team_id: "T0SISTER",
    is_admin: true,
    enterprise_user: { enterprise_id: "E0GRID", teams },
  });
  test.each([
    ["a single-channel guest", { is_ultra_restricted: true }, "visitor", false],
    ["another company's admin", { team_id: "T0OTHER", is_admin: true }, "visitor", false],
    ["a stranger", { is_stranger: true }, "visitor", false],
    ["a Grid admin who is in this workspace too", onGrid("T0SISTER", "T0ACME"), "staff", true],
    ["a Grid admin who is not", onGrid("T0SISTER"), "absent", false],
  ])("%s", async (_, fields, standing, admin) => {
    const { slack, platform } = await slackAdapter();
    slack.answers["auth.test"] = () => ({
      team_id: "T0ACME",
      enterprise_id: "E0GRID",
      user: "deputy",
      user_id: "U0BOT",
    });
    slack.workspace.changeUser("U0PAT", fields);
    expect(await platform.profile("slack:U0PAT", slack.space)).toMatchObject({ standing, admin });
  });

  test("an unknown account, and anyone in another workspace, is absent", async () => {
    const { slack, platform } = await slackAdapter();
    expect((await platform.profile("slack:U9NOBODY", slack.space)).standing).toBe("absent");
    expect((await platform.profile(slack.account("outsider"), "slack:T0OTHER")).standing).toBe("absent");
  });

  test("an outage of user groups is an error, but a plan without them means none", async () => {
    const { slack, platform } = await slackAdapter();
    const alice = () => platform.profile(slack.account("alice"), slack.space);
    slack.answers["usergroups.list"] = () => ({ error: "internal_error" });
    await expect(alice()).rejects.toThrow("internal_error");
    slack.answers["usergroups.list"] = () => ({ error: "plan_upgrade_required" });
    expect(await alice()).toMatchObject({ standing: "staff", groups: [] });
  });
});

describe("channels", () => {
  test.each([
    [{ is_pending_ext_shared: true }, true],
    [{ pending_shared: ["T0OTHER"] }, true],
    [{ is_shared: true, is_org_shared: true }, false],
  ])("one with %j is external: %s", async (channel, external) => {
    const { slack, platform } = await slackAdapter();
    slack.answers["conversations.info"] = () => ({ channel });
    expect(await platform.isExternal("slack:C0OPS")).toBe(external);
  });

  test("one that cannot be read is external and seen by nobody, but an outage is an error", async () => {
    const { slack, platform } = await slackAdapter();
    slack.scopes = slack.scopes.filter((scope) => scope !== "mpim:read");
    expect(await platform.isExternal("slack:G0TRIO")).toBe(true);
    expect(await platform.sees(slack.account("bob"), "slack:G0TRIO")).toBe(false);
    slack.answers["conversations.info"] = () => ({ error: "internal_error" });
    await expect(platform.isExternal("slack:C0OPS")).rejects.toThrow("internal_error");
  });

  test("members are paged once for all who ask, and a public channel does not reach those outside it", async () => {
    const { slack, platform, callsTo } = await slackAdapter();
    const people = Array.from({ length: 250 }, (_, at) => slack.account(`p${at}`));
    const seen = await Promise.all([...people, "slack:U0AWAY"].map((account) => platform.sees(account, "slack:C0OPS")));
    expect(seen).toEqual([...people.map(() => true), false]);
    expect([callsTo("conversations.info").length, callsTo("conversations.members").length]).toEqual([1, 3]);
  });

  test("when no members are listed, only a public channel counts as seen", async () => {
    const { slack, platform } = await slackAdapter();
    slack.answers["conversations.members"] = () => ({});
    expect(await platform.sees(slack.account("bob"), "slack:C0OPS")).toBe(true);
    expect(await platform.sees(slack.account("bob"), "slack:G0TRIO")).toBe(false);
  });
});

describe("setup", () => {
  test("the manifest, the checks, the docs and the stand-in agree on the scopes", async () => {
    const { slack } = await slackAdapter();
    const scopes = parse(read("manifests/slack.yaml")).oauth_config.scopes.bot;
    const documented = Array.from(
      read("docs/slack.md").matchAll(/^\| `([a-z_]+:[a-z]+|commands)`/gm),
      ([, scope]) => scope,
    );
    for (const list of [Object.keys(SCOPES), documented, slack.scopes]) expect(list.toSorted()).toEqual(scopes);
  });

  test("each missing scope is named, and user groups are optional", async () => {
    const { slack, platform } = await slackAdapter();
    slack.scopes = slack.scopes.filter((scope) => !["im:history", "usergroups:read"].includes(scope));
    expect((await platform.diagnose()).filter(({ fix }) => fix)).toMatchObject([
      { fix: expect.stringContaining("add im:history"), advice: false },
      { fix: expect.stringContaining("add usergroups:read"), advice: true },
    ]);
    expect(slack.sockets.size).toBe(0);
  });

  test.each([
    [{ botToken: "xoxb-wrong" }, /^SLACK_BOT_TOKEN: .*invalid_auth.*OAuth & Permissions/],
    [{ appToken: "xapp-wrong" }, /^SLACK_APP_TOKEN: .*invalid_auth.*connections:write/],
    [{ appToken: "xoxb-local" }, /^SLACK_APP_TOKEN: .*not_allowed_token_type/],
    [{ appToken: undefined }, /^SLACK_APP_TOKEN: .*neither is SLACK_SIGNING_SECRET/],
  ])("with %j, the diagnosis and the start both say how to mend it", async (settings, message) => {
    const { platform } = await slackAdapter({ settings });
    const faults = (await platform.diagnose()).filter(({ fix }) => fix);
    expect(faults.map(({ subject, detail, fix }) => `${subject}: ${detail}. ${fix}`)).toEqual([
      expect.stringMatching(message),
    ]);
    const error = await platform.start({}).catch((caught) => caught);
    expect(error).toBeInstanceOf(Problem);
    expect(error.message).toMatch(message);
  });

  test("a Slack that cannot be reached is not blamed on the token", async () => {
    const { platform } = await slackAdapter({ settings: { apiUrl: `http://127.0.0.1:${await freePort()}/api/` } });
    await expect(platform.start({})).rejects.toThrow(/could not be tried.*SLACK_API_URL/);
  });
});
