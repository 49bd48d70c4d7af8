import { expect, test } from "vitest";
import { together } from "../approval/writing.ts";
import { callAgent } from "../support/model.ts";
import { acme, agent, onPlatforms } from "../support/world.ts";
import { ALICES, calling, database, knowledgeBase, mcpCall, mcpServer, notesIn, query, savedBy } from "./estate.ts";

const manifests = (world) => [
  acme(world),
  database(world, "shop", { writable: true }),
  mcpServer(world, "shop"),
  knowledgeBase(world, "handbook", "Staff get 25 days of leave."),
  knowledgeBase(world, "salaries", "Leave is paid at SECRET rates.", ALICES),
  agent("librarian", { knowledgeBases: ["handbook"], grounded: true }),
  agent("paymaster", { knowledgeBases: ["salaries"], grounded: true }),
  agent("clerk", { toolMode: "direct", databases: ["shop"] }),
];
const retrieval = calling("grounded_retrieve", { query: "leave" });
const claims = { text: "Staff get 25 days [1]. Dogs are welcome [9]." };
const CHECKED = /25 days \[1\]\. Dogs are welcome\.\s+Sources:\s+1\. handbook\.md/;

onPlatforms(
  "an agent",
  manifests,
  (world) => {
    test("writes to a database and an MCP server once, after a yes that outlasts a restart", async () => {
      const insert = query("shop", "INSERT INTO notes VALUES (1, 'row')");
      const turn = world.turn("bob", [together(insert, mcpCall("shop", "save", { text: "memo" }))]);
      const card = await world.card("INSERT INTO notes");
      await world.halt();
      await world.start();
      expect([notesIn(world, "shop"), savedBy(world, "shop")]).toEqual([[], []]);
      world.chat.click("bob", card, "Approve");
      expect((await turn).last.results).toEqual(["Done. 1 row changed.", "SAID-BY-shop"]);
      expect([notesIn(world, "shop"), savedBy(world, "shop")]).toEqual([["row"], ["memo"]]);
    });

    test("that is grounded gives its caller a checked answer", async () => {
      const { last } = await world.turn("bob", [callAgent("librarian"), retrieval, claims]);
      expect(last.results[0]).toMatch(CHECKED);
    });

    test("that is grounded cites what it found before a pause, and shows nothing unchecked", async () => {
      await world.command("carol", "select", "librarian");
      const steps = [retrieval, { ...mcpCall("shop", "save", { text: "ASKED" }), text: "UNCHECKED" }, claims];
      world.model.script = () => steps.shift();
      world.chat.mention("carol", "How much leave?");
      const card = await world.card("ASKED");
      await world.core.runner.idle();
      world.chat.click("carol", card, "Approve");
      expect((await world.publicly("25 days")).text).toMatch(CHECKED);
      expect(JSON.stringify(world.chat.calls)).not.toContain("UNCHECKED");
    });

    test("that is grounded says that nothing supports it when the asker sees none of its knowledge bases", async () => {
      await world.command("carol", "select", "paymaster");
      const [answer] = await world.ask("carol", () => ({ text: "You get 90 days [1]." }));
      expect(answer).toMatch(/Nothing that I found.*You get 90 days\..*not available to you/s);
    });

    test("in direct mode tells a database's tool from an MCP server's of the same name", async () => {
      await world.command("olivia", "select", "clerk");
      const { tools } = (await world.turn("olivia")).first;
      const namesakes = tools.filter((name) => /shop_+query/.test(name));
      expect(namesakes).toEqual(["shop__query", expect.stringMatching(/^McpServer__/)]);
      expect((await world.turn("olivia", [calling(namesakes[1], {})])).last.results).toEqual(["SAID-BY-shop"]);
    });
  },
  { platforms: ["slack"] },
);

onPlatforms(
  "with no model, a question",
  (world) => manifests(world).filter(({ kind }) => kind !== "McpServer"),
  (world) => {
    test("gets passages and the settings to add, and in private if a passage is", async () => {
      const [open] = await world.ask("bob", undefined, "how is leave paid?");
      expect(open).toMatch(/25 days.*DEPUTY_MODEL/s);
      await world.ask("alice", undefined, "how is leave paid?");
      expect([world.all("SECRET").length, world.all("SECRET", "alice").length]).toEqual([0, 1]);
    });

    test("that matches nothing gets only the settings", async () => {
      const [answer] = await world.ask("bob", undefined, "zebras");
      expect(answer).toContain("DEPUTY_MODEL");
      expect(answer).not.toContain("handbook");
    });
  },
  { platforms: ["slack"], env: { DEPUTY_MODEL: "" } },
);
