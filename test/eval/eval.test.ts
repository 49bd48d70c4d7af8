import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { runEval } from "../../src/cli/eval.ts";
import { configFrom } from "../../src/runtime/config.ts";
import { callAgent, execute } from "../support/model.ts";
import { acme, agent, onPlatforms, ticketsConnector } from "../support/world.ts";

const folder = mkdtempSync(join(tmpdir(), "deputy-eval-"));
const file = join(folder, "questions.yaml");
afterAll(() => rmSync(folder, { recursive: true }));

const manifests = (world) => [
  acme(world),
  ticketsConnector(world, { allow: ["alice"] }),
  agent("support", { connectors: ["tickets"], model: "own" }),
];

onPlatforms(
  "deputy eval",
  manifests,
  (world) => {
    async function run(path, options = {}) {
      const print = vi.spyOn(console, "log").mockImplementation(() => {});
      try {
        const passed = await runEval(configFrom({ ...world.env, DEPUTY_LOG_LEVEL: "silent" }), path, options);
        return { passed, printed: print.mock.calls.join("\n") };
      } finally {
        print.mockRestore();
      }
    }
    const evaluate = (text, options) => writeFileSync(file, text) ?? run(file, options);

    test("it asks as the member, holds writes back, posts nothing and says what was not as expected", async () => {
      world.model.script = ({ system, results }) => {
        if (results[0]) return { text: `Told: ${results[0]}` };
        return system.includes("PERSONA") ? execute("tickets", "closeTicket", { id: "7" }) : callAgent("support");
      };
      const questions = `\ufeffas: Alice
questions:
  - ask: Close 7
    expect: &closed
      delegates: support
      calls: { tool: connector, with: { action: /^close/, parameters: { id: 7 } } }
      neverCalls: { tool: connector, with: { parameters: { id: 8 } } }
      writes: 1
      says: ACCEPTED
  - ask: Close 7
    as: bob
    expect: { <<: *closed, delegates: [], neverCalls: call_agent, calls: mcp, neverSays: /no tool/, maxTokens: 5 }
`.replaceAll("\n", "\r\n");
      const { passed, printed } = await evaluate(questions, { json: true, model: "trial" });
      const { questions: verdicts, ...totals } = JSON.parse(printed);
      expect(verdicts[0]).toMatchObject({ failures: [], writes: [{ action: "tickets: closeTicket" }] });
      expect(verdicts[1].where).toBe(`${file}:10`);
      expect(verdicts[1].failures).toEqual([
        "did not call mcp",
        "called call_agent",
        "delegated to support, not to nobody",
        "writes: expected 1, got 0",
        'did not say "ACCEPTED"',
        'said "/no tool/"',
        expect.stringMatching(/tokens, over 5/),
      ]);
      const tokens = world.model.requests.reduce((sum, { raw }) => sum + Math.ceil(raw.length / 4), 0);
      expect({ passed, totals }).toMatchObject({ passed: false, totals: { passed: 1, failed: 1, tokens } });
      expect(new Set(world.model.requests.map(({ body }) => body.model))).toEqual(new Set(["trial"]));
      expect([world.tickets.hits, world.chat.publicMessages(), world.chat.privateMessages("alice")]).toEqual([
        [],
        [],
        [],
      ]);
    });

    test.each([
      ["questions:\n  - ask: hi\n    expect:\n      say: x", /:4 questions\[0\]\.expect\.say: unknown key/],
      [
        "questions:\n  - ask: hi\n    expect:\n      says: /(/",
        /:4 questions\[0\]\.expect\.says\[0\]: Invalid regular/,
      ],
      ["questions:\n  - ask: hi\n  - ask: hi\n    as: alise", /:4 questions\[1\]\.as: no member .* "alice"/],
      ["as: bob\nagent: suport\nquestions: [{ ask: hi }]", /:2 agent: bob sees no agent .* "support"/],
      ["# nothing", /no questions/],
    ])("a fault in %j is located, at no model call", async (text, message) => {
      const before = world.model.requests.length;
      await expect(evaluate(text)).rejects.toThrow(message);
      expect(world.model.requests).toHaveLength(before);
    });

    test("the examples' questions can be passed, in a database that is gone afterwards", async () => {
      world.model.script = ({ asked, system, results: [result] }) => {
        if (result) return { text: asked.includes("hotel") ? "A hotel may cost up to $180 a night [1]." : result };
        if (system.includes("HR specialist")) return execute("payroll", "listSalaryBands", {});
        if (asked.startsWith("What is ticket")) return execute("tickets", "getTicket", { id: 101 });
        if (asked.startsWith("Close")) return execute("tickets", "closeTicket", { id: 102 });
        if (asked.includes("hotel")) return { calls: [["grounded_retrieve", { query: "hotel" }]] };
        return asked.includes("senior") ? callAgent("people") : { text: "Hello" };
      };
      const { passed, printed } = await run("manifests/evals/examples.yaml", { manifests: "manifests/examples" });
      expect(printed).toMatch(/held back: tickets: closeTicket.*6 passed, 0 failed\. [\d,]+ tokens/s);
      expect(passed).toBe(true);
      const { db } = world.core.storage;
      const { databases } = await db.admin().listDatabases({ nameOnly: true });
      expect(databases.filter(({ name }) => name.startsWith(`${db.databaseName}-eval`))).toEqual([]);
      expect((await world.core.catalog.all()).map(({ name }) => name).sort()).toEqual(["support", "tickets"]);
    });
  },
  { platforms: ["slack"] },
);
