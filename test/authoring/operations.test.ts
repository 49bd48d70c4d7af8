// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are manifests' placeholders
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ownersStub } from "../../src/catalog/stub.ts";
import { audience, personAsViewer } from "../../src/catalog/visibility.ts";
import { messengerFor } from "../../src/messaging/messenger.ts";
import { openAuthoring } from "../../src/operations/authoring/authoring.ts";
import { exportCatalog } from "../../src/operations/export/export.ts";
import { writeExport } from "../../src/operations/export/write.ts";
import { pathText } from "../../src/runtime/problem.ts";
import { openConnections } from "../../src/tools/personal/connections.ts";
import { openVault } from "../../src/tools/personal/vault.ts";
import { lines, member, openSite, org, skill } from "../apply/site.ts";
import { serve } from "../support/http.ts";

const allowed = await serve(() => ({ openapi: "3.0.3", servers: [{ url: allowed.server }], paths: PATHS }));
const env = { KEPT: "SECRET-ENV", SECRET_TICKETS_TOKEN: "SECRET-LITERAL", SECRET_SALES_PASSWORD: "SECRET-P%40SS" };
const site = await openSite({ ...env, DEPUTY_ALLOWED_HOSTS: new URL(allowed.url).host });
const { core } = site;
const { catalog, kits } = core;
const parts = { ...core, kinds: kits.kinds, outbound: kits.forNodes.outbound, messenger: messengerFor([]) };
const connections = await openConnections(parts);
const authoring = await openAuthoring({ ...parts, connections });
afterAll(() => Promise.all([site.close(), allowed.close()]));

const PATHS = { "/a": { get: { operationId: "a" } } };
const acme = org({
  members: [member("alice"), member("bob"), { ...member("olivia"), role: "owner" }],
  groups: { hr: ["olivia", "admins"] },
  auto: { timeout: "90s" },
});
const who = async (name) =>
  (await site.identify(`slack:U0${name.toUpperCase()}`, { space: "slack:T0ACME", channel: "slack:C0X", direct: false }))
    .asker;
let [alice, bob, olivia] = [];
const connector = (fields) => ({
  kind: "Connector",
  name: "api",
  baseUrl: "https://one.invalid",
  actions: [{ name: "a", path: "/a" }],
  ...fields,
});
const flow = (node, fields = {}) => ({ kind: "Workflow", name: "flow", nodes: [{ id: "a", ...node }], ...fields });
const SET = { type: "SET", values: { a: 1 } };
const database = (url) => ({ kind: "Database", name: "sales", url });
const base = (sources, fields = {}) => ({ kind: "KnowledgeBase", name: "docs", sources, ...fields });
const stored = async (id) => (await catalog.find({ _id: id }))[0];
const specOf = async (id) => catalog.revisions.read((await stored(id)).latest.revision);
const edits = ({ id, version }) => ({ id, version });

async function made(asker, manifest, rest = {}) {
  const { saved, faults, missing } = await authoring.save(asker, { manifest, ...rest });
  expect([faults, missing]).toEqual([[], []]);
  return saved;
}

/** As a review would. */
async function share(id) {
  const resource = await stored(id);
  const sharedWith = [audience(resource.orgId, "everyone")];
  await catalog.write({ resources: [{ ...resource, sharedWith, reviewed: resource.latest }], removedResources: [] });
}

beforeAll(async () => {
  await site.apply([acme, connector({ name: "payroll", allow: ["hr"] })]);
  [alice, bob, olivia] = await Promise.all(["alice", "bob", "olivia"].map(who));
});

describe("only the operator touches the host", () => {
  const LOOPBACK = "http://127.0.0.1:9";
  const oauth = { type: "oauth2", perUser: true, clientId: "c", authorizationUrl: "https://one.invalid" };
  test.each([
    ["kind", "define an org", org()],
    ["owner", "starts private", skill("s", { owner: "bob" })],
    ["visibility", "starts private", skill("s", { visibility: "Market" })],
    ["allow", "starts private", skill("s", { allow: ["bob"] })],
    ["content", "read a variable", skill("s", { content: "${env:KEPT:-x}" })],
    ["path", "name a path", { kind: "Skill", name: "s", path: "." }],
    ["command", "start a program", { kind: "McpServer", name: "m", command: "true" }],
    ["url", "private address", { kind: "McpServer", name: "m", url: "http://localhost:9" }],
    ["baseUrl", "private address", connector({ baseUrl: "http://[::1]:9" })],
    ["auth.tokenUrl", "private address", connector({ auth: { ...oauth, tokenUrl: LOOPBACK } })],
    ["openapi", "name a path", connector({ actions: undefined, openapi: "./all.yaml" })],
    ["openapi", "private address", connector({ actions: undefined, openapi: LOOPBACK })],
    ["url", "name a file", database("sqlite:./a.db")],
    ["url", "private address", database("postgres://u:${secret:p}@127.1:9/d")],
    ["url", "needs a user, a password", database("postgres://u@db.invalid/d")],
    ["url", 'set "sslkey"', database("postgres://u:${secret:p}@db.invalid/d?sslkey=key.pem")],
    ["url", 'set "socketPath"', database("mysql://u:${secret:p}@db.invalid/d?socketPath=a.sock")],
    ["sources[0]", "name a path", base([site.folder])],
    ["sources[0]", "was uploaded", base(["all.yaml"])],
    ["sources[0]", "private address", base([LOOPBACK])],
    ["refresh", "at least 1h", base(["https://one.invalid"], { refresh: "1m" })],
    ["nodes[0].url", "private address", flow({ type: "HTTP", url: LOOPBACK })],
    ["nodes[0].url", "private address", flow({ type: "DOCUMENT", url: LOOPBACK })],
    ["triggers[0].cron", "5 minutes apart", flow(SET, { triggers: [{ cron: "0,59 1,2 * * *" }] })],
    ["channel", "both in", flow(SET, { channel: "slack:C0ELSE" })],
    ["nodes[0].values.a", "cannot stand here", flow({ type: "SET", values: { a: "${secret:a}" } })],
    ["url", "host that is written out", { kind: "McpServer", name: "m", url: "https://${secret:a}.invalid" }],
    ["connectors[0]", /in org acme\.$/, { kind: "Agent", name: "a", instructions: "i", connectors: ["payrol"] }],
  ])("%s: %s", async (path, message, fields) => {
    const { faults } = await authoring.check(alice, { manifest: JSON.stringify(fields, null, 1) });
    const fault = faults.find((each) => pathText(each.path) === path);
    expect(fault).toMatchObject({ message: expect.stringMatching(message), line: expect.any(Number) });
  });

  test("what a member manages is guarded again as it connects", async () => {
    let dialled = 0;
    const server = createServer((socket) => void socket.destroy(void dialled++)).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await new Promise((resolve) => server.once("listening", resolve));
    const host = `127.0.0.1:${server.address().port}`;
    const own = [
      database(`postgres://u:p@${host}/d`),
      base([`http://${host}/a.md`]),
      connector({ baseUrl: `http://${host}` }),
      flow({ type: "HTTP", url: `http://${host}` }),
    ].map((fields) => ({ ...fields, name: "restored", owner: "bob", visibility: "private", managedBy: "owner" }));
    await core.apply([await site.write("restored.json", own)]);
    const resources = await catalog.find({ name: "restored" });
    const [sql, , api, workflow] = await Promise.all(
      own.map(({ kind }) => specOf(resources.find((each) => each.kind === kind)._id)),
    );

    const target = { stub: ownersStub(resources[0]), spec: sql };
    const querying = kits.sql.execute(target, { sql: "select 1", parameters: [] }, new AbortController().signal);
    await expect(querying).rejects.toThrow("private address");
    await kits.knowledge.settled({ small: false });
    expect(JSON.stringify(await kits.knowledge.reports())).toContain("private address");
    expect([api.declared, workflow.graph[0].config.declared, dialled]).toEqual([[], [], 0]);
    for (const { _id } of resources) await authoring.remove(bob, _id);
  });
});

describe("secrets", () => {
  const auth = { type: "bearer", token: "${secret:token}" };

  test("one that is written out is replaced, wherever it is spelled, and the comments stay", async () => {
    const manifest = `kind: McpServer # mine
name: m
url: https://one.invalid/mcp?page=1&api_key=SECRET-A
headers: { x-one: &shared SECRET-B, x-two: *shared, authorization: Bearer SECRET-C, accept: text/plain }
auth: { type: basic, username: "12345", password: 12345 }`;
    const verdict = await authoring.check(alice, { manifest });
    expect(JSON.stringify(verdict)).not.toContain("SECRET-");
    expect(verdict.faults).toEqual([]);
    expect(verdict.missing.map(({ name }) => name)).toEqual(["api_key", "x-one", "authorization", "password"]);
    expect(verdict.text).toMatch(/# mine.*page=1.*Bearer \$\{secret.*text\/plain.*username: "12345"/s);
  });

  test.each([
    ["a chat webhook", flow({ type: "HTTP", method: "POST", url: "https://hooks.slack.com/services/T/B/SECRET-A" })],
    [
      "a request's body",
      flow({ type: "HTTP", method: "POST", url: "https://one.invalid", body: { apiKey: "SECRET-A" } }),
    ],
    ["a trigger", flow(SET, { triggers: [{ webhook: "SECRET-AAAAAAAAAAAA" }] })],
    ["a database's URL", database("postgres://u:SECRET-A@db.invalid/d")],
    ["an MCP server's path", { kind: "McpServer", name: "m", url: "https://one.invalid/SECRET-a1b2c3d4e5f6a7b8/mcp" }],
    ["a lone username", connector({ auth: { type: "basic", username: "SECRET-A" } })],
    ["a source's query", base(["https://one.invalid/a.md?sig=SECRET-A"])],
  ])("one in %s is asked for", async (_, manifest) => {
    const verdict = await authoring.check(alice, { manifest });
    expect(verdict).toMatchObject({ faults: [], missing: { length: 1 } });
    expect(JSON.stringify(verdict)).not.toContain("SECRET-");
  });

  test("are kept across edits, never read back, and not carried to another origin", async () => {
    const first = await made(alice, connector({ auth }), { secrets: { token: "SECRET-TYPED" } });
    const second = await made(alice, connector({ auth, baseUrl: "https://one.invalid/v2" }), { edits: edits(first) });
    expect((await specOf(first.id)).auth.token).toBe("SECRET-TYPED");
    const read = await authoring.read(alice, first.id);
    expect(read.source.addresses).toEqual(["https://one.invalid/v2"]);
    expect(JSON.stringify(read) + (await site.dump())).not.toContain("SECRET-");

    const manifest = connector({ auth, baseUrl: "https://two.invalid" });
    const moved = await authoring.save(alice, { manifest, edits: edits(second) });
    expect([moved.saved, moved.missing]).toMatchObject([undefined, [{ destinations: ["https://two.invalid"] }]]);
  });

  test("do not follow an OpenAPI document that moves its server", async () => {
    const manifest = { kind: "Connector", name: "moving", openapi: allowed.url, auth };
    allowed.server = "https://one.invalid";
    const saved = await made(alice, manifest, { secrets: { token: "SECRET-TYPED" } });
    allowed.server = "https://two.invalid";
    const { missing } = await authoring.save(alice, { manifest, edits: edits(saved) });
    expect(missing.flatMap(({ destinations }) => destinations)).toContain("https://two.invalid");
    await authoring.remove(alice, saved.id);
  });

  test("do not follow an edit to the host that only served the document", async () => {
    const manifest = { kind: "Connector", name: "hosted", openapi: allowed.url, auth };
    allowed.server = "https://one.invalid";
    const saved = await made(alice, manifest, { secrets: { token: "SECRET-TYPED" } });
    const moved = await authoring.save(alice, { manifest: { ...manifest, baseUrl: allowed.url }, edits: edits(saved) });
    expect(moved.missing).toMatchObject([{ destinations: [allowed.url] }]);
    await authoring.remove(alice, saved.id);
  });
});

test("past a limit, nothing is saved and the limit is named", async () => {
  const refusal = async (asker, manifest, files) =>
    (await authoring.save(asker, { manifest, files })).faults[0].message;
  expect(await refusal(alice, skill("s", { content: "x".repeat(257 * 1024) }))).toContain("256 KB");
  expect(await refusal(alice, base(["a.md"]), [{ name: "a.md", bytes: Buffer.alloc(20 * 2 ** 20 + 1) }])).toContain(
    "20 MB",
  );
  const one = await stored((await made(olivia, skill("one"))).id);
  const copies = Array.from({ length: 99 }, (_, at) => ({ ...one, _id: `copy${at}`, key: `copy${at}` }));
  await catalog.write({ resources: copies, removedResources: [] });
  expect(await refusal(olivia, skill("more"))).toContain("100 resources");
  await catalog.write({ resources: [], removedResources: copies.map(({ _id }) => _id) });
});

test("deleting a resource forgets people's credentials for it", async () => {
  const { id } = await made(alice, connector({ name: "personal", auth: { type: "bearer", perUser: true } }));
  const held = { personId: bob.personId, resourceId: id, serial: "1", name: "personal", origin: "https://one.invalid" };
  await (await openVault(core.storage)).put(held, { token: "SECRET-BOB" });
  await authoring.remove(alice, id);
  expect(await connections.of(bob.personId)).toEqual([]);
});

test("of two saves from one version, one is told of the other, and a repeated save counts once", async () => {
  const create = () => authoring.save(alice, { manifest: skill("race") }, "one key");
  const [{ saved }, again] = [await create(), await create()];
  expect(again.saved).toEqual(saved);
  const save = (content) => authoring.save(alice, { manifest: skill("race", { content }), edits: edits(saved) });
  const both = await Promise.all([save("One"), save("Two")]);
  const [winner, loser] = both[0].saved ? both : both.toReversed();
  expect([loser.saved, loser.conflict]).toEqual([undefined, winner.saved.version]);
  const deeds = await core.audit.find(alice.seats[0].org._id, { has: { target: "alice/race" } }, 9);
  expect(deeds.map(({ who, action }) => `${who} ${action}`).sort()).toEqual(["alice create", "alice edit"]);
});

test("others keep the reviewed version, an edit opens nothing up, and an admin may delete what is shared", async () => {
  const saved = await made(alice, connector({ name: "shared", description: "Reviewed" }));
  await expect(authoring.remove(olivia, saved.id)).rejects.toThrow("no longer exists");
  await share(saved.id);
  await made(alice, connector({ name: "shared", description: "Draft", answers: "public" }), { edits: edits(saved) });
  const room = { orgId: "", channel: "slack:C0X", external: true };
  const seen = async (asker) => (await catalog.visible(personAsViewer(asker), room, saved.id))[0];
  expect([await seen(alice), await seen(bob)]).toMatchObject([
    { description: "Draft", private: true },
    { description: "Reviewed", private: true },
  ]);
  expect(await authoring.read(bob, saved.id)).toMatchObject({ readOnly: expect.any(String), source: undefined });
  await expect(authoring.remove(bob, saved.id)).rejects.toThrow("Only its owner");

  await made(bob, { kind: "Agent", name: "hidden", instructions: "i", connectors: ["shared"] });
  const { users } = await authoring.remove(olivia, saved.id);
  expect(users).toMatchObject({ resources: [], hidden: 1 });
  expect((await authoring.remove(olivia, saved.id, users.seen)).removed).toBe(true);
  expect(await core.storage.db.collection("revisions").countDocuments({ resourceId: new RegExp(saved.id) })).toBe(0);
  await authoring.remove(bob, (await catalog.find({ name: "hidden" }))[0]._id);
});

test("a deleted workflow has no schedule", async () => {
  const schedules = () => core.storage.db.collection("schedules").countDocuments();
  const { id } = await made(alice, flow(SET, { triggers: [{ cron: "*/5 * * * *" }] }));
  expect(await schedules()).toBe(1);
  await authoring.remove(alice, id);
  expect(await schedules()).toBe(0);
});

test("an apply leaves what was made in chat alone, unless it says that it takes it over", async () => {
  const saved = await made(bob, connector({ name: "bobs" }));
  const applying = async (...documents) => core.apply([await site.write("other.json", documents)]);
  const agent = { kind: "Agent", name: "a", instructions: "i", connectors: ["bobs"] };
  expect(await site.refusal(applying(agent))).toContain('no connector "bobs"');
  const same = connector({ name: "bobs", owner: "bob" });
  expect(await site.refusal(applying(same))).toContain('bob made "bobs" in chat');
  expect((await applying({ ...same, managedBy: "owner", timeout: "1s" })).warnings[0]).toContain("their version stays");
  expect(lines(await applying({ ...same, managedBy: "operator" }))).toEqual(["updated Connector bob/bobs"]);
  expect((await authoring.read(bob, saved.id)).readOnly).toContain("operator");
  const [deed] = await core.audit.find(bob.seats[0].org._id, { has: { target: "bob/bobs" } }, 1);
  expect(deed).toMatchObject({ who: "the operator", action: "edit" });
});

test("what cannot be restored for its owner is left out with a warning, and the rest is applied", async () => {
  const restored = [
    skill("strangers", { owner: "slack:U0NOBODY" }),
    connector({ name: "unread", actions: undefined, openapi: "gone.json", owner: "bob" }),
    skill("sound", { owner: "bob" }),
  ].map((fields) => ({ ...fields, managedBy: "owner" }));
  const applied = await core.apply([await site.write("partly.json", restored)], { dryRun: true });
  expect(lines(applied)).toEqual(["created Skill bob/sound"]);
  expect(applied.warnings).toEqual([expect.stringContaining("no member"), expect.stringContaining("gone.json")]);
});

test("export followed by apply changes nothing, holds no secret, and restores an empty database", async () => {
  await site.write("api.json", JSON.stringify({ openapi: "3.0.3", paths: PATHS }));
  await site.write("refunds/SKILL.md", "---\ndescription: 'How: we refund'\n---\nSee eu.md.");
  await site.write("refunds/eu.md", "Europe");
  await site.write("refunds/logo.png", Buffer.from([0, 255]));
  await site.write("handbook/a.md", "Leave");
  await site.apply([
    { ...acme, channels: [{ id: "slack:C0OPS", agent: "support", listen: "all" }] },
    connector({
      name: "tickets",
      actions: undefined,
      openapi: "./api.json",
      auth: { type: "bearer", token: "SECRET-LITERAL" },
      headers: { "x-key": "${env:KEPT:-SECRET-DEFAULT}", accept: "${env:UNSET:-text/plain}" },
    }),
    database("postgres://u:SECRET-P%40SS@db.invalid/d"),
    { ...database("sqlite:./a.db"), name: "local", active: false },
    { kind: "McpServer", name: "program", command: "./server", active: false },
    { kind: "Skill", name: "refunds", path: "./refunds", owner: "alice", allow: ["hr"] },
    base(["./handbook"]),
    { kind: "Agent", name: "support", instructions: "Say $${env:HOME}", connectors: ["tickets"] },
  ]);
  const notes = await made(alice, base(["a.md"], { name: "笔记" }), {
    files: [{ name: "a.md", bytes: Buffer.from("Hi") }],
  });
  await share(notes.id);
  await made(alice, { kind: "Agent", name: "mine", instructions: "${env:KEPT}", knowledgeBases: ["笔记"] });

  const exported = await exportCatalog(core.directory, catalog);
  expect([...exported.files.values()].join()).not.toContain("SECRET-");
  expect([...exported.variables.keys()].sort()).toEqual(Object.keys(env).sort());
  const folder = join(site.folder, "export");
  await writeExport(folder, exported);
  await expect(writeExport(folder, exported)).rejects.toThrow("not empty");

  const state = async () =>
    (await catalog.all())
      .map(({ kind, name, source, latest }) => [kind, name, Boolean(source), latest.revision].join())
      .sort();
  const before = await state();
  const applied = await core.apply([folder], { prune: true });
  const outcome = lines(applied);
  expect(applied.warnings.join()).not.toContain("their version stays");
  expect(outcome.filter((line) => !line.startsWith("unchanged"))).toEqual([]);
  expect([outcome.length, await state()]).toEqual([before.length + 1, before]);

  await kits.knowledge.settled({ small: false });
  const { db } = core.storage;
  for (const name of ["resources", "revisions", "orgs", "people", "uploads.files"])
    await db.collection(name).deleteMany();
  const { warnings } = await core.apply([folder]);
  const unnumbered = (all) => all.map((line) => line.replace(/\w+$/, ""));
  expect(unnumbered(await state())).toEqual(unnumbered(before));
  expect(warnings.join()).toMatch(/api\.yaml.*until its owner edits it and types its secrets/);
  expect(await site.seenBy("slack:U0BOB")).toContain("笔记");
  expect((await specOf((await catalog.find({ name: "mine" }))[0]._id)).instructions).toBe("${env:KEPT}");
});
