// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are manifests' placeholders
import { afterAll, expect, test } from "vitest";
import { HIDDEN, withoutPasted } from "../../src/operations/builder/pasted.ts";
import { PRIMERS } from "../../src/operations/builder/primers.ts";
import { serve } from "../support/http.ts";
import { acme, agent, marker, onPlatforms, ticketsConnector, workflow } from "../support/world.ts";

const call = (tool, args) => ({ calls: [[tool, args]] });
const check = (manifest, replaces?) => call("check_draft", { manifest, replaces });
const save = (manifest, replaces?) => call("save_draft", { manifest, replaces });
const skillText = (name, content = "Be kind.") => `kind: Skill\nname: ${name}\ncontent: ${content}\n`;

const manifests = (world) => [
  acme(world),
  ticketsConnector(world),
  ticketsConnector(world, { name: "payroll", allow: ["olivia"] }),
  agent("support", { connectors: ["tickets"] }),
  agent("clerk", { connectors: ["tickets", "payroll"] }),
];

const documents = { hits: [] };
const server = await serve(({ path }) => {
  documents.hits.push(path);
  return {
    openapi: "3.1.0",
    servers: [{ url: "https://api.invalid" }],
    paths: { "/a": { get: { operationId: "a" } } },
  };
});
afterAll(server.close);

onPlatforms(
  "the builder",
  manifests,
  (world) => {
    const stored = async (name) => (await world.core.catalog.find({ name }))[0];
    const specOf = async (name) => world.core.catalog.revisions.read((await stored(name)).latest.revision);
    const textOf = async (name) => (await world.core.catalog.revisions.read((await stored(name)).latest.written)).text;
    const results = async (steps, options?) => (await world.turn("alice", steps, options)).last.results;
    const nextCard = (act) => world.told("alice", "May I make", act);

    /** A turn with one card. `steps` may be functions of the tools' results so far. */
    async function decide(button, steps, { text = "make it", meanwhile = async () => {} } = {}) {
      const [done, pending] = [marker(), [...steps]];
      world.model.script = ({ results }) => {
        const step = pending.shift() ?? { text: done };
        return typeof step === "function" ? step(results) : step;
      };
      const card = await nextCard(() => world.chat.mention("alice", text));
      await meanwhile();
      await world.chat.click("alice", card, button);
      await world.privately("alice", done);
      await world.core.runner.idle();
      return { card, result: world.model.requests.at(-1).results.at(-1) };
    }

    test("a member finds it and talks to it in private, and it follows them to their DMs", async () => {
      expect((await world.command("alice", "list")).text).toContain("builder");
      expect((await world.command("alice", "select")).choices).toContain("builder");
      expect((await world.command("alice", "select", "Builder")).text).toContain("by DM");
      const { done, first } = await world.turn("alice");
      expect(first.tools).toEqual(expect.arrayContaining(["check_draft", "save_draft"]));
      expect(first.tools).not.toContain("connector");
      expect(world.all(done)).toEqual([]);
      const next = await world.turn("alice", [], { dm: true });
      expect(next.first.tools).toContain("save_draft");
      expect(next.first.raw).toContain(done);
      await world.command("alice", "select", "auto");
      expect((await world.turn("alice", [], { dm: true })).first.tools).not.toContain("save_draft");
      await world.told("alice", "Tell it what", () => world.chat.dm("alice", "agent select builder"));
      await world.command("alice", "select", "builder");
    });

    test("Auto knows of it and cannot call it, and no manifest can name it or take its name", async () => {
      const { first, last } = await world.turn("bob", [call("call_agent", { agent_id: "builder", task: "build" })]);
      expect(first.system).toContain("/agent select builder");
      expect(JSON.stringify(first.body.tools)).not.toMatch(/builder|save_draft/);
      expect(last.results[0]).toContain('There is no agent "builder"');
      const drafts = [agent("Builder"), workflow("w", [{ id: "a", type: "AGENT", agent: "builder", task: "build" }])];
      const [named, run] = await results(drafts.map((each) => check(JSON.stringify(each))));
      expect([named, run]).toEqual([
        expect.stringContaining("reserved"),
        expect.stringContaining('no agent "builder"'),
      ]);
      const channels = [{ id: world.chat.channels[1], agent: "builder" }];
      const applying = world.apply([acme(world, { channels }), ...manifests(world).slice(1)]);
      await expect(applying).rejects.toThrow('no agent "builder"');
    });

    test("it looks up keys, and only what the person can see", async () => {
      const [connector, flow, node, listed, actions, hidden, others] = await results([
        {
          calls: [
            ...["connector", "Workflow", "AGENT"].map((topic) => ["manifest_reference", { topic }]),
            ["list_resources", {}],
            ...["tickets", "payroll"].map((connector) => ["connector_actions", { connector }]),
            ["read_manifest", { kind: "Agent", name: "support" }],
          ],
        },
      ]);
      expect(connector).toMatch(/baseUrl\?: string[\s\S]*type: "bearer", token: string/);
      expect(connector).not.toContain("visibility");
      expect(flow).toContain("- KB_RETRIEVAL: ");
      expect(node).toContain("task: template");
      expect(listed).toContain("tickets: The ticket tracker");
      expect(listed).not.toContain("payroll");
      expect(actions).toContain("closeTicket");
      expect(hidden).toContain('There is no connector "payroll"');
      expect(others).toContain("only the operator can change it");
    });

    test.each(["Agent", "Skill", "Workflow"])(
      "the example %s is shown line by line, and saved as shown",
      async (kind) => {
        const { example } = PRIMERS.get(kind);
        const name = /name: (\w+)/.exec(example)[1];
        const meanwhile = async () => expect(await stored(name)).toBeUndefined();
        const { card, result } = await decide("Approve", [save(example)], { meanwhile });
        expect(card.text).toContain(example.trimEnd());
        expect(result).toContain("Saved the");
        expect(await stored(name)).toMatchObject({ kind, ownerName: "alice", sharedWith: [] });
        expect(await textOf(name)).toBe(example);
      },
    );

    test("a connector's secret comes from a form, and one that was pasted is neither shown nor kept", async () => {
      const draft = PRIMERS.get("Connector")
        .example.replace("name: tickets", "name: crm")
        .replace("${secret:token}", "PASTED-1");
      const [repeated, shaped] = await results([
        save(`${draft}# The token is PASTED-1`),
        save(skillText("leak", `Use ghp_${"a1".repeat(18)}`)),
      ]);
      expect([repeated, shaped]).toEqual(Array(2).fill(expect.stringContaining("holds a secret")));

      const text = `use PASTED-1, or the token is ${"k9".repeat(10)}`;
      const { card, result } = await decide("Approve", [save(draft)], { text });
      expect(world.model.requests.at(-1).asked).toContain(`the token is ${HIDDEN}`);
      expect(card.text).toContain("${secret:token}");
      expect(card.text).not.toContain("PASTED-1");
      expect([result, await stored("crm")]).toEqual([expect.stringContaining("Not saved yet"), undefined]);

      await world.chat.click(
        "alice",
        await world.card("Type its secrets", "alice", "Type the secrets"),
        "Type the secrets",
      );
      await world.form("alice");
      await world.told("alice", "Created the connector", () =>
        world.chat.submit("alice", { "token for tickets.example.com": "TYPED-2" }),
      );
      expect((await specOf("crm")).auth.token).toBe("TYPED-2");
      expect(await textOf("crm")).not.toContain("PASTED-1");
      const [read] = await results([call("read_manifest", { kind: "Connector", name: "crm" })]);
      expect(read).toContain("${secret:token}");
      expect(JSON.stringify([world.model.requests, world.chat.privateMessages("alice")])).not.toContain("TYPED-2");
    });

    test("a faulty draft, or one with what only the operator may write, goes back to the model with no card", async () => {
      const api = "kind: Connector\nname: api\n";
      const refusals = {
        "line 4 connectors[0]": "kind: Agent\nname: a\ninstructions: Help\nconnectors: [payroll]",
        "line 1": "kind: [Skill",
        "only the operator can read a variable": skillText("s", "${env:DEPUTY_TEST_UNSET}"),
        "only the operator can name a path": `${api}openapi: ./api.yaml`,
        private: `${api}baseUrl: ${world.tickets.url}\nactions: [{ name: a, path: /a }]`,
        "starts private": `${skillText("s")}visibility: org`,
        "must be one of": "kind: McpServer\nname: m\ncommand: none",
      };
      const calls = Object.values(refusals).map((manifest) => ["save_draft", { manifest }]);
      expect(await results([{ calls }])).toEqual(Object.keys(refusals).map((words) => expect.stringContaining(words)));
    });

    test("a rejected draft is not saved, and its card spells out what would not be seen", async () => {
      const { card, result } = await decide("Reject", [save(skillText("nope", "Be\u202Ekind."))]);
      expect(card.text).toContain("Be\\u202ekind.");
      expect([result, await stored("nope")]).toEqual([expect.stringContaining("alice rejected it"), undefined]);
    });

    test("it changes a resource, but never over an edit that was made while its card waited", async () => {
      const change = (content) => [
        call("read_manifest", { kind: "Skill", name: "refunds" }),
        ([read]) => save(skillText("refunds", content), /: (\S+)/.exec(read)[1]),
      ];
      expect((await decide("Approve", change("SECOND"))).card.text).toContain("Replace your skill refunds");
      expect((await specOf("refunds")).content).toBe("SECOND");
      const files = [{ name: "refunds.yaml", bytes: skillText("refunds", "BY-HAND") }];
      const meanwhile = () =>
        world.told("alice", "Saved the skill", () => world.chat.dm("alice", "agent edit refunds", { files }));
      expect((await decide("Approve", change("THIRD"), { meanwhile })).result).toContain("has been changed");
      expect((await specOf("refunds")).content).toBe("BY-HAND");
    });

    test("a document is fetched at once if the person gave its URL, and otherwise only after a yes", async () => {
      const at = (path) => `kind: Connector\nname: docs\nopenapi: ${server.url}${path}`;
      documents.hits = [];
      await decide("Reject", [check(at("/composed"))]);
      await decide("Reject", [save(at("/composed"))]);
      expect(documents.hits).toEqual([]);
      expect((await results([check(at("/given"))], { text: `see ${server.url}/given` }))[0]).toContain("is sound");
      const { card, result } = await decide("Approve", [check(at("/composed")), check(at("/composed"))]);
      expect([card.text, result]).toEqual([expect.stringContaining("/composed"), expect.stringContaining("is sound")]);
      expect(documents.hits).toEqual(["/given", "/composed", "/composed"]);
    });

    test("with DMs closed, the button for secrets is in the thread and nothing of the draft is", async () => {
      world.chat.closeDms("bob");
      await world.command("bob", "select", "builder");
      const pending = [save(PRIMERS.get("Connector").example.replace("name: tickets", "name: HUSH"))];
      world.model.script = () => pending.shift() ?? { text: "HUSH is ready" };
      world.chat.mention("bob", "make it");
      const note = await world.card("DM", undefined, "Show me");
      await world.chat.click("bob", await world.press("bob", note, "Show me", "May I make"), "Approve");
      const button = await world.card("I need a secret", undefined, "Type the secrets");
      await world.press("carol", button, "Type the secrets", "not yours");
      await world.core.runner.idle();
      expect(world.all("HUSH")).toEqual([]);
      await world.command("bob", "select", "auto");
    });

    test("an agent that lacks a binding for its asker says so without naming it, as a delegate too", async () => {
      const LACKS = "not available to you";
      for (const name of ["carol", "olivia"]) await world.command(name, "select", "clerk");
      const { first, answer } = await world.turn("carol");
      expect(first.system).toContain("1 of the resources");
      expect(first.raw + answer.text).not.toContain("payroll");
      expect(answer.text).toContain(LACKS);
      expect((await world.turn("olivia")).answer.text).not.toContain(LACKS);
      const asking = [call("call_agent", { agent_id: "clerk", task: "look" }), { text: "Nothing found." }];
      expect((await world.turn("bob", asking)).last.results[0]).toContain(LACKS);
    });
  },
  { env: { DEPUTY_ALLOWED_HOSTS: new URL(server.url).host } },
);

test.each([
  [`here: xoxb-${"12ab".repeat(6)}.`, `here: ${HIDDEN}.`],
  [`api_key="${"f0".repeat(8)}" ok`, `api_key="${HIDDEN}" ok`],
  ["the password is hunter2", `the password is ${HIDDEN}`],
  ["-----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY----- ok", `${HIDDEN} ok`],
  ["the key PROJ-1234, token: ${secret:a_long_name_number_2}, task-2027-quarterly-planning"],
])("a pasted secret is hidden, and ordinary words are not: %j", (text, shown = text) => {
  expect(withoutPasted(text)).toBe(shown);
});
