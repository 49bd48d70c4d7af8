// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are manifests' placeholders
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { personAsViewer } from "../../src/catalog/visibility.ts";
import { identifier } from "../../src/identity/asker.ts";
import { openAuthoring } from "../../src/operations/authoring/authoring.ts";
import { exportCatalog } from "../../src/operations/export/export.ts";
import { writeExport } from "../../src/operations/export/write.ts";
import { departures } from "../../src/operations/sharing/departures.ts";
import { subscribersProof } from "../../src/tools/connector/market.ts";
import { openSite } from "../apply/site.ts";
import { newDatabase } from "../support/database.ts";
import { until } from "../support/http.ts";
import { acme, agent, marker, onPlatforms, skill, ticketsConnector, workflow } from "../support/world.ts";

const USES = "Connectors, databases and knowledge bases";
const API_TOKEN = "a-token-that-is-only-for-these-tests";
const ACTIONS = [{ name: "getTicket", path: "/tickets/{id}" }];

const orgs = ({ chat, chats }) => [
  acme({ chats }, { spaces: [], channels: [{ id: chat.channels[0] }], groups: { hr: ["carol"] } }),
  {
    kind: "Org",
    name: "globex",
    channels: [{ id: chat.channels[1] }],
    members: ["gina", "dave", "erin"].map((name) => ({
      name,
      role: name === "gina" ? "owner" : "member",
      accounts: [chat.account(name)],
    })),
  },
];
const manifests = (world) => [
  ...orgs(world),
  ticketsConnector(world, { org: "acme", name: "payroll", allow: ["alice"] }),
];

/** What the tests of both kinds do. Commands are said by DM, so that they come from either org. */
function stage(world) {
  const say = (name, words, reply) => world.told(name, reply, () => world.chat.dm(name, `agent ${words}`));
  const pressed = async (name, card, button, reply) => {
    const before = world.all(reply, name).length;
    world.chat.click(name, card, button);
    return until(`"${reply}" for ${name}`, () => world.all(reply, name)[before]);
  };
  const identify = (account, place) =>
    identifier(world.core.directory, { profile: async () => undefined, home: async () => undefined })(account, place);
  const askerNamed = async (name) => (await identify(world.chat.account(name), { direct: true, channel: "" })).asker;
  const stored = async (name) => (await world.core.catalog.find({ name }))[0];
  const visible = async (name, how?) =>
    world.core.catalog.visible({ ...personAsViewer(await askerNamed(name)), ...how });

  /** Asks for a review, and gives the admin's card. */
  async function ask(name, words) {
    const preview = await say(name, `publish ${words}`, "An admin will read");
    const before = new Set(world.chat.privateMessages("olivia").map(({ id }) => id));
    world.chat.click(name, preview, "Ask for a review");
    const fresh = () => world.chat.privateMessages("olivia").filter(({ id }) => !before.has(id));
    const card = await until("the review", () => fresh().find(({ buttons }) => buttons.includes("Approve")));
    return Object.assign(card, {
      preview,
      shown: fresh()
        .map(({ text }) => text)
        .join("\n"),
    });
  }
  const decide = async (owner, card, reply = "Published the") => {
    const news = await world.told(owner, reply, () => world.chat.click("olivia", card, "Approve"));
    await world.core.runner.idle();
    return news;
  };

  return {
    ...{ say, pressed, identify, stored, visible, ask, decide },
    names: async (name, how?) => (await visible(name, how)).map((stub) => stub.name),
    async specFor(person, name) {
      return world.core.catalog.revisions.read((await visible(person)).find((stub) => stub.name === name).revision);
    },
    publish: async (name, words) => decide(name, await ask(name, words)),
    async subscribe(name, words) {
      const card = await say(name, `market ${words}`, words);
      await pressed(name, card, "Subscribe", "Subscribed");
      return card;
    },
    /** Creates or edits, as the forms do. */
    async save(name, manifest, more = {}) {
      const { core } = world;
      const authoring = await openAuthoring({ ...core, kinds: core.kits.kinds, outbound: core.kits.forNodes.outbound });
      const [asker, earlier] = [await askerNamed(name), await stored(manifest.name)];
      const edits = earlier && (await authoring.read(asker, earlier._id));
      expect(await authoring.save(asker, { manifest, edits, ...more })).toMatchObject({ faults: [], missing: [] });
      await core.kits.knowledge.settled({ small: false });
    },
  };
}

onPlatforms("publishing", manifests, (world) => {
  const { say, pressed, ask, decide, names, publish, subscribe, save } = stage(world);

  test("a member's agent on their own documents is reviewed, delegated to, subscribed to and withdrawn", async () => {
    const [fact, persona] = [marker(), marker()];
    async function create(kind, values, options?) {
      await world.chat.command("alice", "create", kind);
      await world.form("alice");
      await world.told("alice", "Created the", () => world.chat.submit("alice", values, options));
    }
    await create(
      "a knowledge base",
      { Name: "handbook" },
      { files: [{ name: "leave.md", bytes: `Parental leave is ${fact}.` }] },
    );
    await create("agent leave", { Name: "leave", Instructions: persona, [USES]: "handbook" });
    await world.core.kits.knowledge.settled({ small: false });

    /** Auto hands the question on, and each model repeats what it was last told. */
    async function delegated(name, dm) {
      const done = marker();
      world.model.script = ({ body: { messages } }) => {
        if (messages.at(-1).role === "tool") return { text: `${messages.at(-1).content} ${done}` };
        return JSON.stringify(messages).includes(persona)
          ? { calls: [["kb_retrieve", { query: "parental leave" }]] }
          : { calls: [["call_agent", { agent_id: "leave", task: "How long is parental leave?" }]] };
      };
      world.chat[dm ? "dm" : "mention"](name, "how long is parental leave?");
      await (dm ? world.privately(name, done) : world.publicly(done));
      await world.core.runner.idle();
      return world.all(done, dm ? name : undefined)[0].text;
    }

    const review = await ask("alice", "leave");
    for (const part of [persona, "handbook", "leave.md", "everyone in acme"]) expect(review.shown).toContain(part);
    expect(await names("bob")).toEqual([]);
    await world.press("olivia", review, "Send me its files", "in your DMs");
    expect(world.chat.files("olivia").map(({ name }) => name)).toContain("leave.md");
    await decide("alice", review);
    expect(await delegated("bob", false)).toContain(fact);

    await say("dave", "market", "The Market is empty");
    const listing = await ask("alice", "leave market");
    expect(listing.preview.text).toContain("a model can still recite them");
    await decide("alice", listing);
    const list = await say("dave", "market", "In the Market");
    expect(list.choices).toHaveLength(1);
    const details = await world.told("dave", "It brings", () => world.chat.pick("dave", list, list.choices[0]));
    expect(details.text).toContain("handbook");
    await pressed("dave", details, "Subscribe", "Subscribed");
    expect(await delegated("dave", true)).toContain(fact);
    expect(await names("erin")).toEqual([]);
    await say("dave", "edit leave", "Only its owner");
    await say("dave", "list", "leave");
    expect(world.all(persona, "dave")).toEqual([]);

    await say("dave", "withdraw leave", "Only its owner");
    const gone = await pressed(
      "alice",
      await say("alice", "withdraw leave", "Withdraw the agent"),
      "Withdraw",
      "Withdrew",
    );
    expect(gone.text).toContain("handbook");
    expect(String((await world.turn("dave", [], { dm: true })).first.tools)).not.toMatch(/kb_retrieve|call_agent/);
    expect(await names("bob")).toEqual(["handbook"]);

    await publish("alice", "leave market");
    expect(await names("dave")).toEqual([]);
    const deeds = await world.core.storage.db.collection("audit").distinct("action");
    expect(deeds).toEqual(expect.arrayContaining(["request review", "approve", "publish", "subscribe", "withdraw"]));
  });

  test("a subscriber whom their org removes loses the listing on the next turn, and does not get it back with a return", async () => {
    await save("bob", skill("origami"));
    await publish("bob", "origami market");
    await subscribe("erin", "origami");
    expect(JSON.stringify((await world.turn("erin", [], { dm: true })).first)).toContain("origami");
    await say("gina", "members remove erin", "erin");
    const asked = world.model.requests.length;
    await world.privateReply("erin", () => world.chat.dm("erin", "fold a crane"));
    expect(world.model.requests).toHaveLength(asked);
    await say("gina", "members admit erin", "erin");
    expect(await names("erin")).toEqual([]);
  });
});

onPlatforms(
  "reviews and listings",
  manifests,
  (world) => {
    const { say, pressed, identify, ask, decide, names, specFor, stored, publish, subscribe, save } = stage(world);
    const base = (name, file, text) => [
      { kind: "KnowledgeBase", name, sources: [file] },
      { files: [{ name: file, bytes: Buffer.from(text) }] },
    ];

    test("what is approved is what was shown, with its documents, though its owner has edited it since", async () => {
      await save("alice", ...base("policy", "policy.md", "The limit is REVIEWED."));
      const review = await ask("alice", "policy hr");
      await save("alice", ...base("policy", "policy.md", "The limit is DRAFT."));
      await decide("alice", review);
      await world.core.kits.knowledge.settled({ small: false });
      expect((await say("carol", "search limit", "limit")).text).toMatch(/^(?!.*DRAFT).*REVIEWED/s);
      expect((await say("alice", "search limit", "limit")).text).toMatch(/^(?!.*REVIEWED).*DRAFT/s);
      expect((await say("carol", "list knowledge", "policy")).text).toContain("1 document");
      expect(await names("bob")).not.toContain("policy");
    });

    test("a newer request closes the older card, a long text comes whole as a file, and a deleted part voids the approval", async () => {
      await save("bob", skill("essay"));
      const older = await ask("bob", "essay");
      await save("bob", skill("essay", { content: `${"word ".repeat(2000)}\u202eEND` }));
      const newer = await ask("bob", "essay");
      await world.press("olivia", older, "Approve", "too late");
      expect(String(world.chat.files("olivia").at(-1).bytes)).toContain("\\u202eEND");
      await pressed("bob", await say("bob", "delete essay", "Delete the skill"), "Delete", "Deleted");
      await decide("bob", newer, "has been deleted");
    });

    test("a dependency that the audience cannot see and the owner cannot share stops it, by name", async () => {
      await save("alice", agent("pay", { connectors: ["payroll"] }));
      expect((await say("alice", "publish pay", "Nothing was published")).text).toMatch(/payroll.*Only the operator/);
      await say("alice", "publish pay finance", "has no group");
      await say("alice", "publish payroll", "only the operator");
    });

    test("a workflow with its owner's rights reaches the reviewed version of what it needs, which nobody else gets", async () => {
      const inner = (text) =>
        workflow("inner", [{ id: "a", type: "SET", values: { text } }], { outputs: { text: "{{ nodes.a.text }}" } });
      const nodes = [
        { id: "a", type: "SUB_WORKFLOW", workflow: "inner" },
        { id: "b", type: "MESSAGE", needs: ["a"], text: "Said {{ nodes.a.text }}" },
      ];
      await save("alice", inner("REVIEWED"));
      await save("alice", workflow("outer", nodes, { runAs: "owner" }));
      const review = await ask("alice", "outer");
      expect(review.shown).toContain("runs with its owner's rights");
      await decide("alice", review);
      await save("alice", inner("DRAFT"));
      await say("bob", "run outer", "Said REVIEWED");
      expect(await names("bob")).not.toContain("inner");
      const asOperator = { method: "POST", headers: { authorization: `Bearer ${API_TOKEN}` }, body: "{}" };
      const triggered = await fetch(`${world.url}/api/orgs/acme/workflows/inner/runs?wait=true`, asOperator);
      expect(await triggered.json()).toMatchObject({ outputs: { text: "REVIEWED" } });
      await say("alice", "publish outer market", "runs with its owner's rights");
    });

    test("a subscriber gets a connector with none of the publisher's secrets or approvers, and is asked for their own", async () => {
      const auth = { type: "bearer", token: "${secret:token}" };
      const keys = {
        baseUrl: world.tickets.url,
        actions: ACTIONS,
        auth,
        headers: { "X-Key": "${secret:key}" },
        approvers: ["hr"],
      };
      await save("carol", { kind: "Connector", name: "crm", ...keys }, { secrets: { token: "HUSH-1", key: "HUSH-2" } });
      const review = await ask("carol", "crm market");
      expect(review.shown).toMatch(/127\.0\.0\.1.*stored secrets are used/s);
      expect(review.shown).not.toContain("HUSH");
      await decide("carol", review);
      expect((await subscribe("dave", "crm")).text).toContain("You connect your own account");
      expect((await specFor("bob", "crm")).auth.token).toBe("HUSH-1");
      const theirs = await specFor("dave", "crm");
      expect(theirs).toMatchObject({ auth: { type: "bearer", perUser: true }, approvers: [] });
      expect(JSON.stringify(theirs)).not.toContain("HUSH");
      world.model.script = () => ({
        calls: [
          ["connector", { subcommand: "execute", connector: "crm", action: "getTicket", parameters: { id: "1" } }],
        ],
      });
      world.chat.dm("dave", "get ticket 1");
      await until("a prompt to connect", () =>
        world.all("crm", "dave").find(({ text }) => /connect/i.test(text) && !/brings|subscribe|reaches/i.test(text)),
      );

      await say("olivia", "members remove carol", "carol");
      expect([await names("dave"), await names("bob")].flat()).not.toContain("crm");
    });

    test.each([
      ["a database", { kind: "Database", url: "postgres://u:${secret:s}@HOST/x" }, "publisher's credentials"],
      ["a key in a URL", { kind: "McpServer", url: "http://HOST/?key=${secret:s}" }, "url holds a secret"],
      [
        "a request with a secret",
        workflow("", [{ id: "a", type: "HTTP", url: "http://HOST", headers: { "X-Key": "${secret:s}" } }]),
        "holds a secret",
      ],
      [
        "a secret under a key that is named like one that stays behind",
        workflow("", [
          { id: "a", type: "HTTP", method: "POST", url: "http://HOST", body: { approvers: ["${secret:s}"] } },
        ]),
        "holds a secret",
      ],
    ])("%s cannot be listed", async (_, manifest, reason) => {
      const name = marker();
      await save(
        "bob",
        { ...JSON.parse(JSON.stringify(manifest).replace("HOST", new URL(world.tickets.url).host)), name },
        { secrets: { s: "HUSH" } },
      );
      await say("bob", `publish ${name} market`, reason);
    });

    test("a new version brings its new needs, but an MCP server waits to be accepted, and leaving keeps what another listing needs", async () => {
      const search = { id: "a", type: "KB_RETRIEVAL", kb: "atlas", query: "x" };
      const gate = { id: "g", type: "HUMAN", prompt: "Sail?", approvers: ["alice"] };
      await save("alice", ...base("atlas", "a.md", "Maps."));
      await save("alice", { kind: "McpServer", name: "tides", url: `${world.tickets.url}/mcp` });
      await save("alice", agent("navigator", { knowledgeBases: ["atlas"] }));
      await save("alice", workflow("voyage", [gate]));
      await publish("alice", "navigator market");
      await publish("alice", "voyage market");
      await subscribe("gina", "voyage");
      const card = await say("gina", "run voyage", "Sail?");
      await world.press("gina", card, "Approve", "Approved");
      expect(world.all("Sail?", "alice")).toEqual([]);

      await save("alice", workflow("voyage", [search, { id: "b", type: "MCP", server: "tides", tool: "high" }]));
      await publish("alice", "voyage");
      const news = await world.privately("gina", "also needs");
      expect(await names("gina")).toEqual(["atlas", "voyage"]);
      const details = await world.press("gina", news, "Show the listing", "not accepted yet");
      const joined = await pressed("gina", details, "Accept", "Subscribed");
      expect(await names("gina")).toEqual(["atlas", "tides", "voyage"]);
      expect(await names("gina", { lent: true })).toEqual(["atlas", "voyage"]);
      await subscribe("gina", "navigator");
      await pressed("gina", joined, "Leave", "You have left");
      expect(await names("gina")).toEqual(["atlas", "navigator"]);

      await pressed(
        "olivia",
        await say("olivia", "withdraw navigator", "Withdraw the"),
        "Only from the Market",
        "Withdrew",
      );
      await world.privately("alice", "olivia has withdrawn");
      expect(await names("gina")).toEqual([]);
      expect(await names("bob")).toContain("navigator");
    });

    test("a webhook has the reviewed secret, whatever a draft or someone's namesake says", async () => {
      const hook = (secret) => [
        workflow("hook", [{ id: "a", type: "SET", values: { a: 1 } }], { triggers: [{ webhook: "${secret:s}" }] }),
        { secrets: { s: secret.repeat(4) } },
      ];
      const status = async (secret) => {
        const headers = { authorization: `Bearer ${secret.repeat(4)}` };
        return (await fetch(`${world.url}/hooks/acme/hook`, { method: "POST", headers, body: "{}" })).status;
      };
      await save("alice", ...hook("REVIEWED"));
      await publish("alice", "hook");
      await save("alice", ...hook("DRAFT"));
      await save("bob", hook("")[0], { ...hook("NAMESAKE")[1], edits: undefined });
      expect(await Promise.all(["REVIEWED", "DRAFT", "NAMESAKE"].map(status))).toEqual([202, 401, 401]);
    });

    test("a secret that a server echoes from a path or a body reaches nobody who runs the workflow", async () => {
      world.tickets.handle = ({ path }) => ({ echo: `${path} HUSH-BODY` });
      const url = `${world.tickets.url}/bot\${secret:path}`;
      const nodes = [
        { id: "a", type: "HTTP", method: "POST", url, body: { login: "${secret:body}" } },
        { id: "b", type: "DOCUMENT", url },
        {
          id: "c",
          type: "MESSAGE",
          needs: ["a", "b"],
          text: "Heard {{ nodes.a.body.echo }} {{ nodes.b.text | slice: 0, 25 }}",
        },
      ];
      await save("bob", workflow("echo", nodes), { secrets: { path: "HUSH-PATH", body: "HUSH-BODY" } });
      expect((await say("bob", "run echo", "Heard")).text).toMatch(/^(?!.*HUSH).*secret/s);
    });

    test("of two reviews that share a part, the first to pass voids the other, across a restart too", async () => {
      await save("alice", ...base("ship log", "log.md", "One."));
      await save("alice", agent("first mate", { knowledgeBases: ["ship log"] }));
      const older = await ask("alice", "first mate hr");
      await save("alice", ...base("ship log", "log.md", "Two."));
      const newer = await ask("alice", "knowledge base ship log");
      await world.halt();
      await world.start();
      await decide("alice", newer);
      await decide("alice", older, "has since changed");
      expect(await stored("first mate")).toMatchObject({ sharedWith: [] });
      const { text } = await say("alice", "publish first mate", "An admin will read");
      expect(text).toMatch(/It uses the knowledge base.*alice\/ship log.*everyone/);
    });

    test("an org's only admin approves their own, and otherwise another admin must", async () => {
      await save("olivia", skill("mine"));
      await publish("olivia", "mine");
      const [first, ...rest] = manifests(world);
      const members = first.members.map((each) => (each.name === "bob" ? { ...each, role: "admin" } : each));
      await world.apply([{ ...first, members }, ...rest]);
      await save("olivia", skill("mine", { content: "Changed" }));
      const preview = await say("olivia", "publish mine", "An admin will read");
      const card = await world.told("bob", "asks to publish", () =>
        world.chat.click("olivia", preview, "Ask for a review"),
      );
      await say("olivia", "approvals", "Nothing waits");
      await world.told("olivia", "bob rejected it", () => world.chat.click("bob", card, "Reject"));
      expect([(await specFor("alice", "mine")).content, (await stored("mine")).pending]).toEqual([
        "BODY-mine",
        undefined,
      ]);
    });

    test("an operator's listing leaves variables, private addresses and unlisted needs behind, and outlasts an apply", async () => {
      const api = (fields) => ({
        kind: "Connector",
        org: "acme",
        name: "weather",
        visibility: "market",
        baseUrl: world.tickets.url,
        actions: ACTIONS,
        ...fields,
      });
      const apply = (...more) => world.apply([...manifests(world), ...more]);
      await expect(apply(api({ baseUrl: world.tickets.url.replace("127.0.0.1", "127.0.0.2") }))).rejects.toThrow(
        "private address",
      );
      await expect(apply(api({ headers: { "Api-Version": "${env:HUSH}" } }))).rejects.toThrow("value of a variable");
      await expect(
        apply(api({ visibility: "org" }), agent("sky", { org: "acme", visibility: "market", connectors: ["weather"] })),
      ).rejects.toThrow("would lack");
      const listed = api({ headers: { "X-Key": "${env:HUSH}" } });
      await apply(listed);
      await subscribe("erin", "weather");
      expect((await apply(listed)).changes.filter(({ what }) => what !== "unchanged")).toEqual([]);
      const { auth, headers, declared } = await specFor("erin", "weather");
      expect({ auth, headers, declared }).toEqual({
        auth: { type: "apiKey", perUser: true, in: "header", name: "x-key" },
        headers: {},
        declared: [],
      });
    });

    test("an export changes nothing here, and elsewhere restores who gets what, whatever one member's resource lacks", async () => {
      await publish("alice", "navigator market");
      await subscribe("dave", "navigator");
      await save("dave", agent("borrower", { knowledgeBases: ["atlas"] }));
      const [folder, site] = [join(world.folder, ".export"), await openSite({ ...world.env, ...newDatabase() })];
      onTestFinished(() => site.close());
      await writeExport(folder, await exportCatalog(world.core.directory, world.core.catalog));
      const standing = async ({ catalog }) =>
        (await catalog.find({ name: { $in: ["navigator", "atlas", "voyage", "tides", "outer", "inner", "policy"] } }))
          .map(({ name, listing, market, reviewed }) => [name, ...[listing, market, reviewed].map(Boolean)].join())
          .sort();

      const { warnings } = await site.core.apply([folder]);
      expect(await standing(site.core)).toEqual(await standing(world.core));
      expect(warnings.join()).toMatch(/borrower\.yaml.*no knowledge base "atlas"/);
      const { changes } = await world.core.apply([folder], { dryRun: true });
      expect(changes.filter(({ what }) => what !== "unchanged")).toEqual([]);
    });

    test("someone whom the manifest drops publishes nothing more, and what leans on them goes", async () => {
      await save("alice", skill("farewell"));
      const [review, [first, ...rest]] = [await ask("alice", "farewell"), manifests(world)];
      const members = first.members.filter(({ name }) => name !== "alice");
      // Her own agent names the connector that is pruned.
      const { warnings } = await world.apply([{ ...first, members }, rest[0]]);
      expect(warnings.join()).toContain('will lack "payroll"');
      await world.told("olivia", "its owner has left", () => world.chat.click("olivia", review, "Approve"));

      const sweep = (connected) => departures({ ...world.core, identify, messenger: { find: () => connected } })();
      await sweep(false);
      expect(await names("bob")).toContain("tides");
      await sweep(true);
      expect(await names("bob")).toEqual(expect.arrayContaining(["navigator", "atlas"]));
      expect([await names("bob"), await names("dave")].flat()).not.toContain("tides");
      expect(await names("dave")).not.toContain("navigator");
    });
  },
  { platforms: ["slack"], env: { HUSH: "HUSH-3", DEPUTY_API_TOKEN: API_TOKEN, DEPUTY_ALLOWED_HOSTS: "127.0.0.1" } },
);

test("a subscriber signs in through the publisher's OAuth client only if that has no secret", () => {
  const client = { type: "oauth2", clientId: "id", tokenUrl: "https://one.invalid" };
  const theirs = (keys) => subscribersProof({ auth: { ...client, ...keys }, headers: {} }).auth;
  expect(theirs({ perUser: true })).toEqual({ ...client, perUser: true });
  for (const keys of [{ clientSecret: "HUSH" }, { privateKey: "HUSH" }, { perUser: true, clientSecret: "HUSH" }])
    expect(theirs(keys)).toEqual({ type: "bearer", perUser: true });
});
