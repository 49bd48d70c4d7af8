import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../support/http.ts";
import { callAgent, execute } from "../support/model.ts";
import { acme, agent, gate, marker, onPlatforms, ticketsConnector } from "../support/world.ts";

function manifests(world) {
  writeFileSync(join(world.folder, "leave.md"), "Staff get 25 days of leave.");
  writeFileSync(join(world.folder, "hotel.md"), "A hotel may cost 180 dollars.");
  return [
    acme(world, { auto: { engine: "dag", maxReplans: 1, model: "big" } }),
    ticketsConnector(world),
    ticketsConnector(world, { name: "secrets", allow: ["alice"] }),
    { kind: "KnowledgeBase", name: "handbook", sources: ["./leave.md", "./hotel.md"] },
    agent("librarian", { engine: "dag", knowledgeBases: ["handbook"], grounded: true }),
    agent("closer", { connectors: ["tickets"], model: "small" }),
  ];
}

const step = (id, ...needs) => ({ id, title: `TITLE-${id}`, task: `do ${id}`, needs });
const plan = (...steps) => ({ calls: [["plan", { steps }]] });
const stepOf = ({ asked }) => /Your step: do (\w+)/.exec(JSON.stringify(asked))?.[1];
const close = (id) => execute("tickets", "closeTicket", { id });
/** Makes one call, and reports its result. */
const once = (call) => (request) => (request.results[0] ? { text: request.results[0] } : call);

onPlatforms(
  "a plan",
  manifests,
  (world) => {
    /** The model makes `plans` in turn and then answers. A step is run by its worker, or reports at once. */
    function begin(name, plans, workers = {}, options = {}) {
      const [from, done] = [world.model.requests.length, marker()];
      world.model.script = (request) => {
        const id = request.system.includes("PERSONA-closer") ? "closer" : stepOf(request);
        if (id) return workers[id]?.(request) ?? { text: `FOUND-${id}` };
        return plans[request.results.length] ?? { text: done };
      };
      const { thread } = world.chat.mention(name, "please help", options);
      const requests = () => world.model.requests.slice(from);
      async function end() {
        await until("the answer", () => [...world.all(done), ...world.all(done, name)][0]);
        await world.core.runner.idle();
        return requests().at(-1);
      }
      return { thread, done, requests, end, of: (id) => requests().filter((request) => stepOf(request) === id) };
    }

    test("a question that needs none takes one call, to the model that Auto names", async () => {
      const turn = begin("bob", []);
      await turn.end();
      expect(turn.requests()).toMatchObject([{ body: { model: "big" }, tools: expect.arrayContaining(["plan"]) }]);
    });

    test("five independent steps overlap, under a live checklist, and the write-up has all their results", async () => {
      const [ids, release] = [["a", "b", "c", "d", "e"], gate()];
      const workers = Object.fromEntries(ids.map((id) => [id, () => release.then(() => ({ text: `FOUND-${id}` }))]));
      const turn = begin("bob", [plan(...ids.map((id) => step(id)))], workers);
      await until("five steps at work", () => ids.every((id) => turn.of(id).length === 1));
      await world.publicly("TITLE-e");
      release.open();
      const { results } = await turn.end();
      for (const id of ids) expect(results[0]).toContain(`FOUND-${id}`);
      expect(turn.requests()).toHaveLength(7);
      expect(turn.of("a")[0].tools).not.toContain("plan");
    });

    test("a step starts when its own needs are done, and a restart repeats none that had finished", async () => {
      let held = true;
      const workers = {
        a: once(execute("tickets", "getTicket", { id: "1" })),
        slow: () => (held ? gate() : undefined),
      };
      const steps = [step("a"), step("slow"), step("b", "a"), step("c", "b"), step("last", "c", "slow")];
      const turn = begin("bob", [plan(...steps)], { ...workers, c: workers.slow });
      await until("the third of a chain", () => turn.of("c")[0]);
      await world.halt();
      held = false;
      await world.start();
      await world.core.runner.sweep();
      await turn.end();
      expect(steps.map(({ id }) => turn.of(id).length)).toEqual([2, 2, 1, 2, 1]);
      expect(world.tickets.hits).toHaveLength(1);
      expect(turn.of("b")[0].asked).toContain("TICKET-BODY");
      expect(turn.of("last")[0].asked).toMatch(/FOUND-slow.*FOUND-c/s);
    });

    test("a failure skips what needs it, a replan keeps what is done, and replans are bounded", async () => {
      const workers = {
        a: () => ({ text: "FAILED: no luck" }),
        down: () => ({ status: 400, error: { message: "no" } }),
      };
      const first = plan(step("a"), step("b", "a"), step("c"), step("down"));
      const turn = begin("bob", [first, plan(step("c"), step("d", "c")), plan(step("e"))], workers);
      const { results, tools } = await turn.end();
      expect(results).toEqual([
        expect.stringContaining("a failed, b skipped, c done, down failed"),
        expect.stringMatching(/No further plan.*d done/s),
        expect.stringContaining("was not run"),
      ]);
      expect(["b", "c", "e"].map((id) => turn.of(id).length)).toEqual([0, 1, 0]);
      expect(turn.of("d")[0].asked).toContain("FOUND-c");
      expect(tools).not.toContain("plan");
    });

    test("a step sees the question's images and documents", async () => {
      const bytes = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
      const turn = begin(
        "bob",
        [plan(step("a"))],
        {},
        {
          files: [
            { name: "shot.png", bytes },
            { name: "a.txt", bytes: "IN-THE-FILE" },
          ],
        },
      );
      await turn.end();
      for (const text of [bytes.toString("base64"), "IN-THE-FILE"]) expect(turn.of("a")[0].raw).toContain(text);
    });

    test("the checklist marks each step as it goes, and gives way to the answer", async () => {
      const release = gate();
      const steps = [step("a"), step("b"), step("c", "b"), step("d"), step("e", "d")];
      const turn = begin("bob", [plan(...steps)], { b: () => ({ text: "FAILED: no" }), d: () => release });
      const draft = await world.publicly("- ✓ TITLE-a\n- ✗ TITLE-b\n- – TITLE-c\n- ◔ TITLE-d\n- ○ TITLE-e");
      release.open({ text: "FOUND-d" });
      await turn.end();
      expect(world.inThread(turn.thread)).toMatchObject([{ id: draft.id, text: turn.done }]);
    });

    test("an unusable plan gives way to plain calls", async () => {
      const turn = begin("bob", [{ calls: [["plan", { steps: 7 }]] }, execute("tickets", "getTicket", { id: "1" })]);
      const { results, tools } = await turn.end();
      expect(results).toEqual([expect.stringContaining("Go on without"), expect.stringContaining("TICKET-BODY")]);
      expect(tools).not.toContain("plan");
    });

    test("writes wait for a yes with the run let go, and a replan neither repeats one nor retries a rejected one", async () => {
      const [yes, no] = [marker(), marker()];
      const workers = {
        a: once(close(yes)),
        b: once(close(no)),
        again: once(callAgent("closer")),
        closer: once(close(yes)),
      };
      const plans = [plan(step("a"), step("b"), step("tell", "b")), plan(step("again"), step("retry"))];
      const turn = begin("bob", plans, { ...workers, retry: workers.b });
      const cards = await Promise.all([world.card(yes), world.card(no)]);
      await world.core.runner.idle();
      expect(world.tickets.hits).toEqual([]);
      await world.chat.click("bob", cards[0], "Approve");
      await world.chat.click("bob", cards[1], "Reject");
      const { results } = await turn.end();
      expect(world.tickets.hits.map(({ path }) => path)).toEqual([`/tickets/${yes}/close`]);
      expect(results[0]).toContain("a done, b failed, tell skipped");
      expect(results[1]).toMatch(/not repeated.*TICKET-BODY.*not repeated.*bob rejected/s);
      expect(turn.requests().find(({ system }) => system.includes("PERSONA-closer")).body.model).toBe("small");
    });

    test("a URL in a step's task is the model's own, and is not fetched unasked", async () => {
      const url = `${world.tickets.url}/${marker()}`;
      const workers = { a: once({ calls: [["fetch_page", { url }]] }) };
      const turn = begin("bob", [plan({ ...step("a"), task: `do a at ${url}` })], workers);
      await world.chat.click("bob", await world.card(url), "Reject");
      await turn.end();
      expect(world.tickets.hits).toEqual([]);
    });

    test("a private source takes the answer out of the channel from inside a step, and the titles that follow it", async () => {
      const [title, release, secret] = [marker(), gate(), execute("secrets", "getTicket", { id: "1" })];
      const inStep = begin("alice", [plan(step("a"))], { a: once(secret) });
      await inStep.end();
      const before = begin("alice", [secret, plan({ ...step("b"), title })], { b: () => release });
      await world.privately("alice", title);
      release.open({ text: "FOUND-b" });
      await before.end();
      for (const text of [inStep.done, title, before.done]) expect(world.all(text)).toEqual([]);
    });

    test("a grounded write-up is checked against the passages of each step", async () => {
      await world.command("carol", "select", "librarian");
      const claims = { leave: "Staff get 25 days [1].", hotel: "A hotel may cost 180 dollars [1]." };
      const [answer] = await world.ask("carol", (request) => {
        const [id, [result]] = [stepOf(request), request.results];
        if (id) return result ? { text: claims[id] } : { calls: [["grounded_retrieve", { query: id }]] };
        return result ? { text: result.match(/^.*\[\d+\]\.$/gm).join(" ") } : plan(step("leave"), step("hotel"));
      });
      expect(answer).toMatch(/25 days \[1\]\. .*dollars \[2\]\.\s+Sources:\s+1\. leave\.md.*2\. hotel\.md[^?]*$/s);
    });

    test("Stop ends every step and delegate, and starts no other", async () => {
      const workers = { a: gate, b: once(callAgent("closer")), closer: gate };
      const turn = begin("bob", [plan(step("a"), step("b"), step("c", "a"))], workers);
      await until("a step and a delegate at work", () => turn.requests().length === 4);
      world.chat.say("bob", "stop", { thread: turn.thread });
      await world.publicly("Stopped");
      await world.core.runner.idle();
      expect(turn.requests()).toHaveLength(4);
    });
  },
  { platforms: ["slack"] },
);
