import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { afterEach, expect, test } from "vitest";
import { tokensTyped } from "../../src/chat/commands/usage.ts";
import { dayOf, TOTALS, usageId } from "../../src/ledger/budgets.ts";
import { close, scripted, written } from "../approval/writing.ts";
import { until } from "../support/http.ts";
import { execute } from "../support/model.ts";
import {
  acme,
  agent,
  earlyInMinute,
  gate,
  marker,
  onPlatforms,
  skill,
  ticketsConnector,
  workflow,
} from "../support/world.ts";

const summary = { id: "sum", type: "LLM", prompt: "Sum it up" };

function manifests(world) {
  const [first, open] = world.chat.channels;
  return [
    acme(world, {
      channels: [{ id: open, agent: "docs", open: true }],
      budget: { tokensPerDay: 1_000_000, tokensPerPersonPerDay: 100_000 },
    }),
    ticketsConnector(world),
    ticketsConnector(world, { name: "payroll", allow: ["alice"] }),
    ticketsConnector(world, { name: "unbound" }),
    ticketsConnector(world, { name: "mail", auth: { type: "bearer", perUser: true } }),
    workflow("nap", [{ id: "nap", type: "WAIT", for: "1h" }]),
    workflow("doomed", [{ id: "get", type: "HTTP", url: `${world.tickets.url}/{{ inputs.none }}` }], {
      inputs: { none: { type: "string" } },
    }),
    skill("refunds"),
    agent("docs", { connectors: ["tickets", "payroll"], toolCategories: ["general", "web", "files"] }),
    workflow("digest", [summary], { channel: first, triggers: [{ cron: "0 9 1 1 *" }] }),
    workflow("chores", [
      { id: "ask", type: "AGENT", agent: "docs", task: "Look" },
      {
        id: "close",
        type: "CONNECTOR",
        needs: ["ask"],
        connector: "tickets",
        action: "closeTicket",
        parameters: { id: "9" },
      },
    ]),
  ];
}

onPlatforms(
  "the ledger",
  manifests,
  (world) => {
    const collection = (name) => world.core.storage.db.collection(name);
    const spent = async () =>
      Object.fromEntries((await collection("usage").find().toArray()).map((row) => [row.personId, row.tokens]));
    async function spend(personId, tokens) {
      const { _id: orgId } = await world.core.directory.orgNamed("acme");
      await collection("usage").insertOne({
        _id: usageId(dayOf(), orgId, personId),
        orgId,
        personId,
        day: dayOf(),
        tokens,
      });
    }
    const idOf = async (name) => (await world.core.directory.personOf(world.chat.account(name)))._id;
    const costing = (tokens, reply) => ({ ...reply, usage: { total_tokens: tokens } });
    const inOpen = () => ({ channel: world.chat.channels[1] });
    /** Slack's guests are visitors, and on Discord anyone who is not listed is. */
    const visitor = "guest";
    afterEach(async () => {
      await world.core.runner.idle();
      await Promise.all(["usage", "budgets", "rates", "audit"].map((name) => collection(name).deleteMany()));
    });

    test("a turn, its delegate and a workflow all count toward the person and the org", async () => {
      const replies = [
        costing(100, { calls: [["call_agent", { agent_id: "docs", task: "Look" }]] }),
        costing(20, { text: "Seen" }),
      ];
      await world.ask("alice", () => replies.shift() ?? costing(3, { text: "Done" }));
      await world.chat.command("alice", "run", "digest");
      await world.publicly("succeeded");
      await world.ask("bob", () => costing(1000, { text: "Hello" }));
      expect((await world.command("alice", "usage")).text).toMatch(
        /You: 126 of 100,000\n.*Everyone: 1,126 of 1,000,000\n\nA day/,
      );
      expect((await world.command("olivia", "usage")).text).toContain("The most: bob 1,000 · alice 126");
    });

    test("once the day's budget is spent, a mention and a cron run get the reason and no model call", async () => {
      await spend(TOTALS.org, 1_000_000);
      const from = world.model.requests.length;
      expect(await world.ask("alice", () => ({ text: "never" }))).toEqual([
        expect.stringContaining("budget for today is spent"),
      ]);
      await collection("schedules").updateMany({}, { $set: { nextAt: new Date() } });
      const { text } = await world.publicly("started by its schedule");
      expect([text, world.model.requests.length]).toEqual([expect.stringContaining("budget for today is spent"), from]);
    });

    test("one person's spent budget stops their turn at its next call, and nobody else's", async () => {
      await spend(await idOf("alice"), 99_999);
      const said = await world.ask("alice", () => costing(5, execute("tickets", "getTicket", { id: "1" })));
      expect([said, world.tickets.hits.length]).toEqual([[expect.stringContaining("own token budget")], 1]);
      expect(await world.ask("bob", () => ({ text: "Hello" }))).toEqual(["Hello"]);
    });

    test("calls that start at once cannot together overrun a budget", async () => {
      await spend(await idOf("bob"), 99_900);
      const from = world.model.requests.length;
      world.model.script = () => costing(100, { text: "LAST-ANSWER", gapMs: 30 });
      for (let at = 0; at < 5; at++) world.chat.mention("bob", "all at once");
      await world.publicly("LAST-ANSWER");
      await world.settle();
      expect(world.model.requests.length - from).toBe(1);
    });

    test("an admin can lower a limit and take that back, but not raise it", async () => {
      await world.say("olivia", "budget 2M", "at most 1,000,000");
      await world.say("olivia", "budget - 0", "1,000,000 for everyone together, and 0 for each");
      expect(await world.ask("bob", () => ({ text: "never" }))).toEqual([expect.stringContaining("own token budget")]);
      await world.say("olivia", "budget 500k reset", "500,000 for everyone together, and 100,000 for each");
      await world.say("olivia", "audit action=budget", "tokensPerDay: 500000");
    });

    test("a flood gets twenty answers and one notice, however often it is delivered", async () => {
      await earlyInMinute();
      const from = world.model.requests.length;
      world.model.script = () => ({ text: "ok" });
      for (let at = 0; at < 23; at++) world.chat.mention("carol", `flood ${at}`).redeliver();
      await world.privately("carol", "more than 20 messages");
      await world.settle();
      expect([world.model.requests.length - from, world.all("more than 20", "carol").length]).toEqual([20, 1]);
    });

    test("a visitor in an open channel reaches its agent's public bindings, and can change nothing", async () => {
      const calls = [
        execute("tickets", "getTicket", { id: "1" }),
        execute("payroll", "getTicket", { id: "2" }),
        execute("unbound", "getTicket", { id: "3" }),
        close("4"),
      ].flatMap((reply) => reply.calls);
      const { first, last, answer } = await world.turn(visitor, [{ calls }], inOpen());
      expect(first.system).toContain("PERSONA-docs");
      expect(first.tools).toEqual(["current_time", "connector"]);
      expect(last.results).toEqual(
        ["TICKET-BODY", "no connector", "no connector", "Nothing can be changed"].map((text) =>
          expect.stringContaining(text),
        ),
      );
      expect([world.tickets.hits.length, answer.buttons, world.chat.privateMessages(visitor)]).toEqual([1, [], []]);
    });

    test("a visitor can stop their own turn", async () => {
      world.model.script = () => ({ text: "ENDLESS", beforeEnd: gate() });
      const { thread } = world.chat.mention(visitor, "write", inOpen());
      const draft = await world.publicly("ENDLESS");
      world.chat.say(visitor, "stop", { thread, ...inOpen() });
      expect((await world.edited(draft, "Stopped.")).buttons).toEqual([]);
    });

    test("a visitor gets nothing in other channels, in DMs or by command", async () => {
      const from = world.model.requests.length;
      await world.told(visitor, "only work for members", () => world.chat.mention(visitor, "hello"));
      await world.told(visitor, "only work for members", () => world.chat.dm(visitor, "hello"));
      await world.told(visitor, "only work for members", () => world.chat.mention(visitor, "agent list", inOpen()));
      expect(world.model.requests).toHaveLength(from);
    });

    test("visitors together cannot spend what the members need", async () => {
      await world.turn(visitor, [], inOpen());
      expect(Object.keys(await spent()).sort()).toEqual([TOTALS.org, TOTALS.visitors, world.chat.account(visitor)]);
      await collection("usage").updateOne({ personId: TOTALS.visitors }, { $set: { tokens: 250_000 } });
      world.chat.mention(visitor, "more", inOpen());
      await world.publicly("budget for visitors is spent");
      await world.turn("bob", [], inOpen());
    });

    test("the audit log has who connected or revoked an account, and who cancelled or retried a run", async () => {
      const done = scripted(world, execute("mail", "getTicket", { id: "1" }));
      world.chat.mention("bob", "my mail");
      world.chat.click("bob", await world.card("mail", "bob", "Connect"), "Connect");
      const [label] = (await world.form("bob")).labels;
      world.chat.submit("bob", { [label]: "bobs-token" });
      await world.privately("bob", done);
      const list = await world.command("bob", "connections");
      await world.told("bob", "Disconnected", () => world.chat.pick("bob", list, "mail"));
      const inputs = (await collection("runs").distinct("input", { kind: "interaction" })).map((json) =>
        JSON.parse(json),
      );
      expect(
        inputs.filter((sealed) => sealed && world.core.storage.secrets.open(sealed).includes("bobs-token")),
      ).toEqual([]);
      for (const [name, button] of Object.entries({ nap: "Cancel", doomed: "Retry" })) {
        await world.chat.command("bob", "run", name);
        const card = await world.card(name, undefined, button);
        await world.privateReply("bob", () => world.chat.click("bob", card, button));
      }
      const { text } = await world.command("olivia", "audit", "who=bob");
      for (const deed of ["`connect` mail", "`disconnect` mail", "`cancel` Workflow nap", "`retry` Workflow doomed"])
        expect(text).toContain(deed);
      expect(text).toMatch(/`HTTP` GET 127.*failed/);
    });

    test("a node's write that got no answer stays an unknown outcome in the audit log when it is given up", async () => {
      world.tickets.handle = (_, response) => void response.destroy();
      world.model.script = () => ({ text: "Nothing" });
      await world.chat.command("carol", "run", "chores");
      await world.press("carol", await world.card("Outcome unknown", undefined, "Give up"), "Give up", "Rejected");
      await world.settle();
      await world.say("olivia", "audit action=CONNECTOR", "outcome unknown");
    });

    test("the audit log has each call and decision, with who, as which agent, on what and how it went", async () => {
      const [kept, refused] = [marker(), marker()];
      const delegated = [
        { calls: [["call_agent", { agent_id: "docs", task: "Look" }]] },
        execute("tickets", "getTicket", { id: "SECRET-ARGUMENT" }),
        { text: "Seen" },
      ];
      await world.turn("alice", delegated);
      for (const [id, button] of [
        [kept, "Approve"],
        [refused, "Reject"],
      ]) {
        const done = scripted(world, close(id));
        world.chat.mention("bob", "close it");
        world.chat.click("bob", await world.card(id), button);
        await world.publicly(done);
      }
      world.model.script = () => ({ text: "Nothing" });
      await world.chat.command("carol", "run", "chores");
      await until("the write", () => written(world).includes("9"));
      await world.settle();

      const list = await world.command("olivia", "audit");
      await world.press("olivia", list, "Export", "by DM");
      const csv = world.chat.files("olivia").at(-1).bytes.toString();
      expect(
        parse(csv)
          .slice(1)
          .map((row) => row.slice(1).join("|"))
          .sort(),
      ).toEqual([
        "decision|bob||approve|tickets: closeTicket|approved",
        "decision|bob||reject|tickets: closeTicket|rejected",
        "tool|alice|Auto|call_agent|docs|ok",
        "tool|alice|docs|connector|tickets: getTicket|ok",
        "tool|bob|Auto|connector|tickets: closeTicket|ok",
        "tool|bob|Auto|connector|tickets: closeTicket|rejected",
        "tool|carol|workflow chores|CONNECTOR|tickets: closeTicket|ok",
      ]);
      const { text } = await world.command("olivia", "audit", "Who=BOB category=Tool result=rejected since=1h");
      expect(text.split("\n").slice(1)).toEqual([expect.stringContaining("closeTicket")]);
      await world.say("olivia", "audit target=.*", "nothing like that");
      await world.say("olivia", "audit whom=bob", "whom: unknown key");
    });
  },
  { env: { DEPUTY_LIMITS: "on" } },
);

test("a number of tokens reads the same however it is grouped, and one that could mean two things is refused", () => {
  const property = fc.property(fc.nat(), fc.constantFrom(",", "_", " ", ""), (tokens, gap) => {
    expect(tokensTyped(tokens.toLocaleString("en").replaceAll(",", gap))).toBe(tokens);
  });
  fc.assert(property, { seed: 5 });
  expect(["200K", "1.5m", " Reset", "-"].map((typed) => tokensTyped(typed))).toEqual([
    200_000,
    1_500_000,
    null,
    undefined,
  ]);
  for (const typed of ["1.500", "1,5m", "-5", "1e9", "lots", "9".repeat(30)])
    expect(() => tokensTyped(typed)).toThrow("not a number");
});
