import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { placeholderFor } from "../../src/operations/manifests/secrets.ts";
import { until } from "../support/http.ts";
import { skill, startWorld, workflow } from "../support/world.ts";
import { clientOf, gated, linkFor, orgs, signIn, tokenIn } from "./site.ts";

const PUBLIC_URL = "https://deputy.test/tools/deputy";
const org = "acme";
const manifests = (world, acmeFields = {}) => [
  ...orgs(world, { groups: { hr: ["alice"] }, ...acmeFields }),
  skill("for-all", { org }),
  skill("for-hr", { org, allow: ["hr"] }),
  skill("of-globex", { org: "globex" }),
  gated("ship"),
  gated("as-owner", {}, { runAs: "owner" }),
  gated("with-form", { form: { count: { type: "integer", required: true } } }),
  workflow(
    "each",
    [
      { id: "list", type: "SET", values: { ids: ["a", "b", "c", "d", "e"] } },
      {
        id: "loop",
        type: "FOR_EACH",
        needs: ["list"],
        items: "{{ nodes.list.ids }}",
        nodes: [{ id: "say", type: "TEMPLATE", text: "{{ item }}!" }],
      },
    ],
    { org },
  ),
  workflow(
    "login",
    [
      { id: "keys", type: "SET", values: { one: "SECRET-ONE", two: "SECRET-TWO", three: "SECRET-THREE", id: "PLAIN" } },
      { id: "grant", type: "HTTP", needs: ["keys"], url: `${world.tickets.url}/login` },
      { id: "gate", type: "WAIT", needs: ["grant"], for: "1h" },
      {
        id: "use",
        type: "HTTP",
        needs: ["gate"],
        url: `${world.tickets.url}/tickets/{{ nodes.keys.id }}?api_key={{ nodes.keys.one }}`,
        headers: { authorization: "Bearer {{ nodes.keys.two }}" },
        query: { signature: "{{ nodes.keys.three }}" },
      },
    ],
    { org },
  ),
  workflow(
    "fetch",
    [
      {
        id: "get",
        type: "HTTP",
        url: `${world.tickets.url}/tickets/{{ inputs.id }}`,
        headers: { authorization: "Bearer SECRET-TOKEN-123" },
      },
    ],
    { org, inputs: { id: {} } },
  ),
];

let world, alice, bob, olivia, mallory;
const collection = (name) => world.core.storage.db.collection(name);
const reaches = (client, id, status, query = "") =>
  until(`${status} run`, async () => {
    await world.core.runner.idle();
    await world.core.runner.sweep();
    const run = await client.get(`runs/${id}?${query}`);
    return run.status === status && run;
  });
const statusesIn = ({ nodes }) => Object.fromEntries(Object.entries(nodes).map(([id, { status }]) => [id, status]));
const text = (name, nodes = '[{ id: a, type: TEMPLATE, text: "one" }]') =>
  `kind: Workflow\nname: ${name}\nnodes: ${nodes}\n`;

beforeAll(async () => {
  world = await startWorld("slack", manifests, { DEPUTY_PUBLIC_URL: PUBLIC_URL, DEPUTY_LIMITS: "on" });
  [alice, bob, olivia, mallory] = await Promise.all(
    ["alice", "bob", "olivia", "mallory"].map((name) => signIn(world, name)),
  );
});
afterAll(() => world?.stop());

describe("signing in", () => {
  const trade = (link) => clientOf(world).send("POST", "/session", { token: tokenIn(link) });

  test("a link works once, gives a guarded cookie for the public path, and is stored nowhere in clear", async () => {
    const link = await linkFor(world, "carol");
    expect(link).toMatch(`${PUBLIC_URL}/console/#/sign-in/`);
    await world.core.runner.idle();
    const stored = await Promise.all(
      ["sessions", "journal", "runs", "turns"].map((name) => collection(name).find().toArray()),
    );
    expect(JSON.stringify([stored, world.logged])).not.toContain(tokenIn(link));
    expect((await clientOf(world, `__Secure-deputy=${tokenIn(link)}`).send("GET", "/session")).status).toBe(401);

    const tries = await Promise.all([trade(link), trade(link)]);
    expect(tries.map(({ status }) => status).sort()).toEqual([200, 403]);
    expect(tries.find(({ status }) => status === 200).headers.get("set-cookie")).toMatch(
      /^__Secure-deputy=\w{64}; Max-Age=43200; Path=\/tools\/deputy\/console\/; HttpOnly; Secure; SameSite=Strict$/,
    );
  });

  test("links and sessions end at their time, at a sign-out, and at a logout in chat", async () => {
    const expire = () =>
      collection("sessions").updateMany({ account: world.chat.account("carol") }, { $set: { expiresAt: new Date() } });
    const endings = [
      expire,
      (carol) => carol.send("DELETE", "/session"),
      () => world.command("carol", "console", "logout"),
    ];
    for (const end of endings) {
      const carol = await signIn(world, "carol");
      expect((await carol.get("/session")).name).toBe("carol");
      await end(carol);
      expect((await carol.send("GET", "catalog")).status).toBe(401);
    }
    const link = await linkFor(world, "carol");
    await expire();
    expect((await trade(link)).status).toBe(403);
  });

  test("a person in two orgs sees each apart, and is out of one as soon as they are removed", async () => {
    const carol = await signIn(world, "carol");
    const names = async (client) => (await client.get("catalog")).map(({ name }) => name);
    expect((await carol.get("/session")).orgs.map(({ name }) => name)).toEqual(["acme", "globex"]);
    expect(await names(carol.in("globex"))).toEqual(["of-globex"]);
    expect(await names(carol)).not.toContain("of-globex");
    const run = await carol.start("each");
    const [{ members }] = manifests(world);
    const [acme, globex, ...rest] = manifests(world, { members: members.filter(({ name }) => name !== "carol") });
    await world.apply([acme, globex, ...rest]);
    expect((await carol.send("GET", "catalog")).status).toBe(404);
    expect((await carol.in("globex").get(`runs/${run}`)).error).toMatch("no such run");
    expect(await names(carol.in("globex"))).toEqual(["of-globex"]);
    await world.apply([acme, { ...globex, members: globex.members.slice(0, 1) }, ...rest]);
    expect((await carol.in("globex").send("GET", "catalog")).status).toBe(401);
  });

  test("the page has a strict policy and relative addresses", async () => {
    const response = await fetch(`${world.url}/console/`);
    const [, nonce] = /nonce="([^"]+)"/.exec(await response.text());
    expect(response.headers.get("content-security-policy")).toContain(
      `default-src 'none'; script-src 'self'; style-src 'self' 'nonce-${nonce}'`,
    );
    expect(response.headers.get("cache-control")).toBe("no-store");
    expect((await fetch(`${world.url}/console`, { redirect: "manual" })).headers.get("location")).toBe("console/");
  });

  test("another site's form, a huge body and a malformed one are refused", async () => {
    const form = { "content-type": "text/plain", origin: "https://elsewhere.test" };
    expect((await alice.send("POST", "workflows", { text: text("forged") }, form)).status).toBe(403);
    expect((await alice.send("POST", "workflows", { text: "x".repeat(2 ** 21) }, { connection: "close" })).status).toBe(
      413,
    );
    expect((await alice.post("workflows", "{")).error).toBe("The body is not JSON.");
    expect((await alice.post("workflows", { text: "", edits: { id: { $ne: "" }, version: "" } })).error).toMatch(
      "edits.id",
    );
  });
});

test.each(["console/api/session", "oauth/callback"])(
  "%s reads a body of unknown length, up to its limit",
  async (path) => {
    const headers = { "content-type": "application/json" };
    const statusFor = async (text) =>
      (
        await fetch(`${world.url}/${path}`, {
          method: "POST",
          headers,
          body: new Blob([text]).stream(),
          duplex: "half",
        })
      ).status;
    expect(await statusFor('{ "token": "made-up" }')).toBeLessThan(413);
    expect(await statusFor("x".repeat(40_000))).toBe(413);
  },
);

describe("workflows", () => {
  test("the catalog says why each thing is seen, and the pickers offer no more", async () => {
    await alice.post("workflows", { text: text("mine") });
    const reasons = async (client) =>
      Object.fromEntries((await client.get("catalog")).map((item) => [item.name, item.reasons]));
    expect(await reasons(alice)).toMatchObject({
      mine: ["Yours"],
      "for-all": ["Shared with acme"],
      "for-hr": ["Shared with the group hr"],
    });
    const pickable = await bob.get("pickable");
    expect(JSON.stringify([await reasons(bob), pickable])).not.toMatch(/"mine"|for-hr|globex/);
    expect(pickable.find(({ name }) => name === "tickets").members.map(({ name }) => name)).toEqual([
      "getTicket",
      "closeTicket",
    ]);
  });

  test("a save on an old version stores nothing and brings back the newer text", async () => {
    const { saved } = await alice.post("workflows", { text: text("raced") });
    const edit = (comment) =>
      alice.post("workflows", {
        text: `# ${comment}\n${text("raced")}`,
        edits: { id: saved.id, version: saved.version },
      });
    expect((await edit("first")).saved).toBeDefined();
    expect((await edit("second")).theirs.text).toMatch("# first");
    expect((await alice.send("DELETE", `workflows/${saved.id}`)).status).toBe(200);
    expect((await alice.get(`workflows/${saved.id}`)).error).toBe("That no longer exists here.");
  });

  test("a fault comes with its path, and a secret, typed in or asked for, works and is never sent back", async () => {
    const { faults } = await alice.post("workflows/check", { text: text("bad", "[{ id: a, type: HUMAN }]") });
    expect(faults).toMatchObject([{ path: ["nodes", 0, "prompt"] }]);
    const hooked = (name, secret) => `${text(name)}triggers: [{ webhook: "${secret}" }]\n`;
    const [secret, placeholder] = ["a-long-enough-secret-value", placeholderFor("webhook")];
    expect((await alice.post("workflows", { text: hooked("asked", placeholder) })).missing).toMatchObject([
      { name: "webhook" },
    ]);
    await alice.post("workflows", { text: hooked("asked", placeholder), secrets: { webhook: secret } });
    await alice.post("workflows", { text: hooked("typed", secret) });
    for (const name of ["asked", "typed"]) {
      expect((await alice.get(`workflows/${await alice.idOf(name)}`)).manifest.text).toMatch(placeholder);
      const delivery = { method: "POST", headers: { authorization: `Bearer ${secret}` } };
      expect((await fetch(`${world.url}/hooks/acme/${name}`, delivery)).status).toBe(202);
    }
  });

  test("the operator's workflow is read-only for an admin, without its secrets, and only runnable for a member", async () => {
    const id = await olivia.idOf("fetch");
    const { readOnly, manifest } = await olivia.get(`workflows/${id}`);
    expect(readOnly).toMatch("operator");
    expect(manifest.text).toMatch("Bearer [secret]");
    expect(
      (await olivia.post("workflows", { text: text("fetch"), edits: { id, version: manifest.version } })).error,
    ).toBe(readOnly);
    expect((await alice.get(`workflows/${id}`)).manifest).toBeUndefined();
  });
});

describe("runs", () => {
  test("a run speaks in its starter's DM, asks its approver in theirs, and shows each node's data", async () => {
    const id = await alice.start("ship", { version: "1.0" }, "once");
    expect(await alice.start("ship", { version: "1.0" }, "once")).toBe(id);
    const card = await world.card("ship 1.0?", "bob");
    const waiting = await reaches(alice, id, "waiting");
    expect(statusesIn(waiting)).toEqual({ prepare: "succeeded", gate: "waiting" });
    expect(waiting).toMatchObject({ approvals: [], othersAsked: 1 });

    await world.chat.click("bob", card, "Approve");
    const run = await reaches(alice, id, "succeeded", "node=done");
    expect(statusesIn(run)).toEqual({ prepare: "succeeded", gate: "succeeded", done: "succeeded", undone: "skipped" });
    expect(run.nodes.gate.note).toMatch(/^[\d.]+m?s$/);
    expect(run.data.output).toBe("NOTE-1.0 by bob");
    expect(run.data.inputs.map(({ name }) => name)).toEqual(["nodes.prepare.note", "nodes.gate.approvedBy"]);
    await world.privately("alice", "succeeded");
    expect(world.all("ship")).toEqual([]);
  });

  test("with the owner's rights, neither the starter nor the approver sees a node's data", async () => {
    const id = await alice.start("as-owner", { version: "2.0" });
    for (const client of [alice, bob]) {
      await world.card("as-owner 2.0?", "bob");
      const run = await reaches(client, id, "waiting", "node=prepare");
      expect(JSON.stringify(run)).not.toContain("NOTE-");
    }
    expect((await olivia.get(`runs/${id}?node=prepare`)).data.output).toContain("NOTE-2.0");
    expect((await bob.post(`runs/${id}/cancel`)).error).toMatch("Only a run's starter");
    await alice.post(`runs/${id}/cancel`);
    expect(statusesIn(await reaches(alice, id, "cancelled"))).toMatchObject({ gate: "cancelled", done: "skipped" });
  });

  test("an approval is decided here with its form or a reason, by an approver alone, and its card follows", async () => {
    async function asked(version) {
      const id = await alice.start("with-form", { version });
      const card = await world.card(`with-form ${version}?`, "bob");
      return { id, card, path: `approvals/${(await bob.get(`runs/${id}`)).approvals[0].id}` };
    }
    const first = await asked("3.0");
    expect((await alice.post(first.path, { verdict: "approve" })).error).toBe("This is not yours to decide.");
    expect(await bob.post(first.path, { verdict: "approve", answers: { count: "many" } })).toMatchObject({
      field: "count",
    });
    await bob.post(first.path, { verdict: "approve", answers: { count: "7" } });
    expect(JSON.parse((await reaches(alice, first.id, "succeeded", "node=gate")).data.output)).toMatchObject({
      count: 7,
    });
    await world.edited(first.card, "Approved", "bob");

    const second = await asked("4.0");
    await bob.post(second.path, { verdict: "reject", reason: " too soon " });
    expect((await reaches(alice, second.id, "rejected")).reason).toBe("gate: too soon");
  });

  test("a failed node shows its error and no secret, and a retry goes on from it", async () => {
    const { handle } = world.tickets;
    world.tickets.handle = (_, response) => void response.writeHead(404).end("no such ticket");
    const id = await alice.start("fetch", { id: "42" });
    const failed = await reaches(alice, id, "failed", "node=get");
    expect(failed.data).toMatchObject({
      error: expect.stringContaining("404"),
      inputs: [{ name: "inputs.id", text: "42" }],
    });
    expect(JSON.stringify(failed)).not.toContain("SECRET-TOKEN");
    world.tickets.handle = handle;
    const retry = await alice.post(`runs/${id}/retry`);
    expect((await reaches(alice, retry.id, "succeeded")).retryOf).toBe(id);
    expect((await alice.get(`runs/${id}`)).retriedAs).toBe(retry.id);
  });

  test("a credential that passes through a run is hidden, even before the node that sends it has been reached", async () => {
    const { handle } = world.tickets;
    world.tickets.handle = () => ({ access_token: "SECRET-FOUR", key: "PLAIN" });
    const id = await alice.start("login");
    for (const node of ["keys", "grant"]) {
      const { output } = (await reaches(alice, id, "waiting", `node=${node}`)).data;
      expect(output).toContain("PLAIN");
      expect(output).not.toContain("SECRET-");
    }
    world.tickets.handle = handle;
  });

  test("a loop shows its last pass, or the one that is asked for", async () => {
    const id = await alice.start("each");
    const run = await reaches(alice, id, "succeeded", "node=loop/say");
    expect([run.nodes.loop.passes, run.data.output]).toEqual([{ count: 5, shown: 4 }, "e!"]);
    const { data } = await alice.get(`runs/${id}?node=loop/say&pass=loop:1`);
    expect(data).toMatchObject({ inputs: [{ name: "item", text: "b" }], output: "b!" });
  });
});

test("only an admin gets the chart and the audit log, which can be filtered and exported", async () => {
  await alice.post("workflows", { text: text("audited") });
  expect((await alice.get("usage")).days).toBeUndefined();
  expect((await olivia.get("usage")).days).toHaveLength(30);
  for (const path of ["audit", "audit/export"])
    expect((await alice.get(path)).error).toBe("Only an admin can do that.");
  expect((await olivia.get("audit?target=audited&since=1h")).entries).toMatchObject([
    { who: "alice", action: "create" },
  ]);
  expect((await olivia.get("audit/export?target=audited")).csv).toMatch(
    /^time,.*\n.*,alice,,create,Workflow alice\/audited,ok\n$/,
  );
  expect((await olivia.get("audit?since=soon")).error).toMatch("since: expected a date");
});

test("one org's owner gets nothing of another org, under either's name", async () => {
  const [id, workflowId] = [await alice.start("ship", { version: "9.0" }), await alice.idOf("ship")];
  await world.card("ship 9.0?", "bob");
  const [approval] = (await bob.get(`runs/${id}`)).approvals;
  const attempts = [
    ...[`workflows/${workflowId}`, `workflows/${workflowId}/start`, `runs/${id}`].map((path) => ["GET", path]),
    ...[`workflows/${workflowId}/start`, `runs/${id}/cancel`, `runs/${id}/retry`].map((path) => ["POST", path, {}]),
    ["POST", `approvals/${approval.id}`, { verdict: "approve" }],
    ["DELETE", `workflows/${workflowId}`],
  ];
  const lists = ["catalog", "pickable", "runs", "usage", "audit", "audit/export"];
  for (const attempt of attempts) expect((await mallory.in("globex").send(...attempt)).status).toBe(400);
  for (const path of lists)
    expect(JSON.stringify(await mallory.in("globex").get(path))).not.toMatch(/acme|alice|ship|tickets/);
  for (const attempt of [...attempts, ...lists.map((path) => ["GET", path])])
    expect((await mallory.send(...attempt)).body).toEqual(await mallory.in("nowhere").get("catalog"));
});

test("a person who is over their rate is told to wait", async () => {
  const minute = Math.floor(Date.now() / 60_000);
  const events = Array.from({ length: 601 }, (_, at) => `${at}`);
  for (const at of [minute, minute + 1])
    await collection("rates").updateOne(
      { _id: `console ${world.chat.account("mallory")} ${at}` },
      { $set: { events } },
      { upsert: true },
    );
  expect((await mallory.send("GET", "/session")).status).toBe(429);
});
