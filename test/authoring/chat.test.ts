// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are manifests' placeholders
import { expect, test } from "vitest";
import { until } from "../support/http.ts";
import { acme, marker, onPlatforms, skill, ticketsConnector } from "../support/world.ts";

const MANIFEST = "Manifest, in YAML or JSON";
const USES = "Connectors, databases and knowledge bases";

const manifests = (world) => [
  acme(world),
  ticketsConnector(world),
  skill("refunds"),
  ticketsConnector(world, { name: "payroll", allow: ["olivia"] }),
];

onPlatforms(
  "authoring",
  manifests,
  (world) => {
    const opened = async (name, act) => {
      await act();
      return world.form(name);
    };
    const start = (name, ...words) => opened(name, () => world.chat.command(name, ...words));
    const reopen = (name, card, button) => opened(name, () => world.chat.click(name, card, button));
    const submit = (name, values, reply, options?) =>
      world.told(name, reply, () => world.chat.submit(name, values, options));
    const stored = async (name) => (await world.core.catalog.find({ name }))[0];
    const specOf = async (name) => world.core.catalog.revisions.read((await stored(name)).latest.revision);

    test("a member builds an agent on their own uploaded file, alone sees it, and is told of it before deleting the file", async () => {
      const fact = marker();
      await start("alice", "create", "knowledge");
      const files = [{ name: "leave.md", bytes: `\uFEFF# Leave\r\n\r\nParental leave is ${fact}.` }];
      await submit("alice", { Name: "notes" }, "Created the knowledge base", { files });
      await world.core.kits.knowledge.settled({ small: false });

      await start("alice", "create", "agent");
      const typed = { Name: "hr", Instructions: "PERSONA ${env:HOME}", [USES]: "notes, payrol" };
      const fault = await submit("alice", typed, "Nothing was saved");
      expect(fault.text).not.toContain("payroll");
      await reopen("alice", fault, "Correct it");
      await submit("alice", { [USES]: "Notes; tickets" }, "Created the agent");
      expect(await specOf("hr")).toMatchObject({ instructions: "PERSONA ${env:HOME}", bindings: { length: 2 } });

      const steps = [{ calls: [["kb_retrieve", { query: "parental leave" }]] }];
      expect(JSON.stringify((await world.turn("alice", steps, { dm: true })).last)).toContain(fact);
      await world.say("bob", "delete notes", "There is nothing named");

      const card = await world.say("alice", "delete notes", "It is in use by");
      expect(card.text).toContain("alice/hr");
      await world.chat.click("alice", card, "Delete anyway");
      await world.privately("alice", "Deleted the knowledge base");
      await world.core.kits.knowledge.settled({ small: false });
      for (const name of ["uploads.files", "uploads.chunks", "knowledgePassages"])
        expect(await world.core.storage.db.collection(name).countDocuments()).toBe(0);
    });

    test("a secret in an uploaded manifest is taken out, asked for by form, and never stored in clear", async () => {
      const text = `kind: Connector # mine\nname: crm\nbaseUrl: https://crm.invalid\nactions: [{ name: a, path: /a }]\nauth: { type: bearer, token: SECRET-IN-FILE }`;
      const files = [{ name: "crm.yaml", bytes: text }];
      const card = await world.told("bob", "Type its secrets", () => world.chat.dm("bob", "agent create", { files }));
      expect((await reopen("bob", card, "Type the secrets")).labels).toEqual(["token for crm.invalid"]);
      await submit("bob", { "token for crm.invalid": "SECRET-TYPED" }, "Created the connector");

      await reopen("bob", await world.say("bob", "edit crm", "Editing"), "Open the form");
      await submit("bob", {}, "Saved the connector");
      expect((await specOf("crm")).auth.token).toBe("SECRET-TYPED");
      const renewing = await world.press(
        "bob",
        await world.say("bob", "edit crm", "Editing"),
        "Replace its secrets",
        "Type its",
      );
      await reopen("bob", renewing, "Type the secrets");
      await submit("bob", { "token for crm.invalid": "SECRET-NEW" }, "Saved the connector");
      expect((await specOf("crm")).auth.token).toBe("SECRET-NEW");

      await start("bob", "create", "manifest");
      await reopen("bob", await submit("bob", { [MANIFEST]: "token: [SECRET-BROKEN" }, "line 1"), "Correct it");
      await submit("bob", {}, "line 1");
      await world.core.runner.idle();
      const collections = await world.core.storage.db.collections();
      const all = await Promise.all(collections.map((each) => each.find().toArray()));
      expect(JSON.stringify([all, world.chat.privateMessages("bob"), world.logged])).not.toContain("SECRET-");
    });

    test("a text too long for a form is handed over as a file, and is never cut", async () => {
      const content = `${"Step. ".repeat(1000)}END`;
      const files = [{ name: "long.json", bytes: JSON.stringify(skill("long", { content })) }];
      await world.told("carol", "Created the skill", () => world.chat.dm("carol", "agent create", { files }));
      await reopen("carol", await world.say("carol", "edit long", "too long for a form"), "Open the form");
      expect(String((await until("the file", () => world.chat.files("carol").at(-1))).bytes)).toContain(content);
      await submit("carol", {}, "Saved the skill");
      expect((await specOf("long")).content).toBe(content);
    });

    test("an edit that was overtaken says so and keeps its text, and a second try replaces the other", async () => {
      await start("carol", "create", "skill");
      await submit("carol", { Name: "tips", "The procedure": "First" }, "Created the skill");
      await start("carol", "edit", "tips");
      const overtaken = await submit("carol", { Name: "a/b", "The procedure": "Mine" }, "Nothing was saved");
      await start("carol", "edit", "TIPS");
      await submit("carol", { "The procedure": "Other" }, "Saved the skill");

      await reopen("carol", overtaken, "Correct it");
      const told = await submit("carol", { Name: "tips" }, "changed since this edit began");
      expect((await specOf("tips")).content).toBe("Other");
      await reopen("carol", told, "Correct it");
      await submit("carol", {}, "Saved the skill");
      expect((await specOf("tips")).content).toBe("Mine");
    });

    test("what the operator manages is read-only, for an admin too", async () => {
      await world.say("olivia", "edit refunds", "only the operator can change it");
      await world.say("olivia", "delete refunds", "only the operator can change it");
      expect(await stored("refunds")).toBeDefined();
    });
  },
  { env: { DEPUTY_LIMITS: "off" } },
);
