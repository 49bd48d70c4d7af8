import { expect, test } from "vitest";
import { LONGEST_QUESTION } from "../../src/chat/think.ts";
import { MOST_CALLS } from "../../src/tools/invoke.ts";
import { PAGE_SIZE } from "../../src/tools/pages.ts";
import { execute } from "../support/model.ts";
import { acme, agent, gate, onPlatforms, ticketsConnector } from "../support/world.ts";

const manifests = (world) => [
  acme(world, { auto: { maxSteps: 3 } }),
  ticketsConnector(world),
  agent("hasty", { timeout: "1s", connectors: ["tickets"] }),
];
const get = (id) => execute("tickets", "getTicket", { id });
const clock = ["current_time", { timezone: "Asia/Tokyo" }];

onPlatforms(
  "the loop",
  manifests,
  (world) => {
    const resultsOf = async (...steps) => (await world.turn("bob", steps)).last.results;

    test("the calls of one step run at once, keep their order and fail alone", async () => {
      const both = gate();
      world.tickets.handle = async ({ path }, response) => {
        if (world.tickets.hits.length === 2) both.open();
        await both;
        if (path.endsWith("gone")) response.statusCode = 404;
        return { path };
      };
      expect(await resultsOf({ calls: [...get("gone").calls, ...get("2").calls] })).toEqual([
        expect.stringMatching(/^Error: .*404/s),
        expect.stringContaining("/tickets/2"),
      ]);
    });

    test.each([
      ["broken JSON", ["connector", '{"subcommand": '], "not valid JSON"],
      ["arguments that are no object", ["current_time", "null"], "Bad arguments"],
      ["a wrong argument", ["connector", { subcommand: "explode" }], "subcommand"],
      ["a missing parameter", execute("tickets", "getTicket", {}).calls[0], "id"],
      ["an unknown tool", ["conector", {}], "The closest: connector"],
      ["an unknown time zone", ["current_time", { timezone: "Mars" }], "not a time zone"],
    ])("%s goes back to the model as an error, and nothing is called", async (_, call, hint) => {
      expect(await resultsOf({ calls: [call] })).toEqual([expect.stringMatching(`^Error: .*${hint}`)]);
      expect(world.tickets.hits).toEqual([]);
    });

    test('a call runs though it ends with "stop"', async () => {
      expect(await resultsOf({ calls: [clock], finish: "stop" })).toEqual([expect.stringContaining("GMT+9")]);
    });

    test("calls past the limit of a step are answered but not made", async () => {
      const results = await resultsOf({ calls: Array(MOST_CALLS + 1).fill(get("1").calls[0]) });
      expect(world.tickets.hits).toHaveLength(MOST_CALLS);
      expect(results.at(-1)).toContain("Make this one again");
    });

    test("a provider's extra fields are sent back unchanged", async () => {
      const call = {
        id: "c1",
        type: "function",
        function: { name: "current_time", arguments: "{}" },
        extra_content: { sig: "S" },
      };
      const deltas = [{ reasoning_content: "hm" }, { reasoning_content: "m" }, { tool_calls: [{ index: 0, ...call }] }];
      const { last } = await world.turn("bob", [{ deltas }]);
      expect(last.body.messages.at(-2)).toEqual({
        role: "assistant",
        content: null,
        reasoning_content: "hmm",
        tool_calls: [call],
      });
    });

    test("a large result is cut, and can be paged and searched without a second request", async () => {
      world.tickets.handle = () => ({ text: `${"x".repeat(PAGE_SIZE * 2)} NEEDLE` });
      const more = [{ page: 3 }, { find: "needle" }, { page: 4 }].map((args) => [
        "read_result",
        { result: "r0.0", ...args },
      ]);
      const [cut, page, found, beyond] = await resultsOf(get("1"), { calls: more });
      expect(cut).toMatch(/x\n\[Page 1 of 3\. .*"r0\.0"/);
      for (const text of [page, found]) expect(text).toContain("NEEDLE");
      expect(beyond).toContain("only 3 pages");
      expect(world.tickets.hits).toHaveLength(1);
    });

    test("at the step limit the model must answer, and is stopped if it will not", async () => {
      const obedient = ({ body, results }) =>
        body.tool_choice === "none" ? { text: `after ${results.length}` } : get("1");
      expect(await world.ask("bob", obedient)).toEqual(["after 3"]);
      expect(await world.ask("bob", () => get("1"))).toEqual([expect.stringContaining("stopped after 3 steps")]);
      expect(world.tickets.hits).toHaveLength(6);
    });

    test("the same call failing three times ends the loop, and the asker is told why", async () => {
      world.tickets.handle = (_, response) => Object.assign(response, { statusCode: 404 }) && { why: "GONE" };
      expect(await world.ask("bob", () => get("1"))).toEqual([expect.stringMatching(/connector.* 3 times: .*GONE/s)]);
      expect(world.tickets.hits).toHaveLength(3);
      expect(await resultsOf(get("1"), get("2"), get("1"))).toHaveLength(3);
    });

    test("a prompt that the server refuses for its length is shortened and sent again", async () => {
      world.tickets.handle = () => ({ text: "x".repeat(PAGE_SIZE - 100) });
      const tooLong = { status: 400, error: { code: "context_length_exceeded", message: "maximum context length" } };
      expect(await resultsOf(get("1"), tooLong)).toEqual([expect.stringContaining("does not fit")]);
    });

    test("at the time limit the turn stops, even in the middle of a call", async () => {
      await world.command("carol", "select", "hasty");
      world.tickets.handle = gate;
      expect(await world.ask("carol", () => get("1"))).toEqual([expect.stringContaining("stopped after 1 s")]);
    });

    test("an answer that is cut short or empty says so", async () => {
      expect(await world.ask("bob", () => ({ text: "Once", finish: "length" }))).toEqual([
        expect.stringMatching(/^Once.*length limit/s),
      ]);
      expect(await world.ask("bob", () => ({ text: " " }))).toEqual([expect.stringContaining("empty answer")]);
    });

    test("an over-long message is refused with the limit, at no model call", async () => {
      const calls = world.model.requests.length;
      const thread = await world.ask("bob", () => ({ text: "read" }), "x".repeat(LONGEST_QUESTION + 1));
      expect(thread).toEqual([expect.stringContaining("up to 20,000 characters")]);
      expect(world.model.requests).toHaveLength(calls);
    });
  },
  { platforms: ["slack"] },
);
