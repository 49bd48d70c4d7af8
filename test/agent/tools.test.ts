import { expect, test } from "vitest";
import { STUB_BUDGET } from "../../src/tools/shelf.ts";
import { callAgent, execute, readSkill } from "../support/model.ts";
import { acme, agent, gate, onPlatforms, skill, ticketsConnector } from "../support/world.ts";

const manifests = (world) =>
  [
    acme(world),
    ticketsConnector(world),
    ticketsConnector(world, { name: "billing" }),
    ticketsConnector(world, { name: "payroll", allow: ["alice"] }),
    skill("refunds"),
    agent("support", { connectors: ["tickets", "payroll"] }),
    agent("finance", { connectors: ["billing"], toolMode: "direct", toolCategories: [] }),
    agent("retired", { active: false }),
    agent("coach", { owner: "alice", visibility: "private" }),
    { kind: "Org", name: "rival", members: [{ name: "bob", accounts: [world.chat.account("bob")] }] },
    ticketsConnector(world, { name: "rival-crm", org: "rival" }),
  ].map((each) => (each.kind === "Org" ? each : { org: "acme", ...each }));
const BUILT_IN = ["current_time", "run_javascript", "fetch_page", "attach_file", "attach_chart"];
const getFrom = (name) => execute(name, "getTicket", { id: "1" });
const described = ({ body }, name) => body.tools.find((tool) => tool.function.name === name).function.description;
const listed = (request, tool) => described(request, tool).match(/(?<=^- )[\w-]+(?=:|$)/gm);

onPlatforms(
  "tools",
  manifests,
  (world) => {
    async function turnAs(name, steps) {
      await world.command("carol", "select", name);
      return world.turn("carol", steps);
    }

    test("Auto offers all that the asker sees in the place's org, as stubs", async () => {
      const { first } = await world.turn("bob");
      expect(first.tools).toEqual([...BUILT_IN, "connector", "read_skill", "call_agent"]);
      expect(listed(first, "connector")).toEqual(["billing", "tickets"]);
      expect(listed(first, "call_agent")).toEqual(["finance", "support"]);
      expect(first.raw).not.toMatch(/BODY-|PERSONA-/);
    });

    test("in a DM, all of the asker's orgs count", async () => {
      expect(listed((await world.turn("bob", [], { dm: true })).first, "connector")).toContain("rival-crm");
    });

    test("naming what is hidden reaches nothing, and reads as though it did not exist", async () => {
      const steps = [getFrom("payroll"), getFrom("rival-crm"), callAgent("coach"), callAgent("retired")];
      const { last } = await world.turn("bob", steps);
      expect(last.results).toEqual(steps.map(() => expect.stringMatching(/^Error: There is no (connector|agent) /)));
      expect(world.tickets.hits).toEqual([]);
    });

    test("an agent gets every skill, only the connectors that are bound and visible, and no delegates", async () => {
      const { first, last } = await turnAs("support", [getFrom("billing"), getFrom("payroll"), readSkill("refunds")]);
      expect(first.tools).toEqual(["current_time", "run_javascript", "connector", "read_skill"]);
      expect(first.system).toMatch(/^PERSONA-support/);
      expect(listed(first, "connector")).toEqual(["tickets"]);
      expect(world.tickets.hits).toEqual([]);
      expect(last.results[2]).toBe("BODY-refunds");
    });

    test("direct mode has a tool for each action, and `toolCategories` decides the built-in ones", async () => {
      const { first, last } = await turnAs("finance", [{ calls: [["billing__getTicket", { id: "7" }]] }]);
      expect(first.tools).toEqual(["billing__getTicket", "billing__closeTicket", "read_skill"]);
      expect(last.results[0]).toContain("TICKET-BODY");
    });

    test("delegates run at once with their own tools, one level deep, and only their answers return", async () => {
      const [started, both] = [new Map(), gate()];
      await world.ask(
        "bob",
        async (request) => {
          const name = request.system.match(/PERSONA-(\w+)/)?.[1];
          if (request.results[0]) return { text: name ? `${name} says: ${request.results[0].slice(0, 23)}` : "done" };
          if (!name) return { calls: [...callAgent("support").calls, ...callAgent("finance").calls] };
          if (started.set(name, request).size === 2) both.open();
          await both;
          return { text: "THINKING-ALOUD", ...callAgent("support") };
        },
        "ORIGINAL-QUESTION",
      );
      const last = world.model.requests.at(-1);
      expect(last.results).toEqual([
        expect.stringMatching(/^support says: Error: There is no tool\n\n_Some of .* not available to you.*_$/),
        "finance says: Error: There is no tool",
      ]);
      expect(last.raw).not.toMatch(/PERSONA-|THINKING-ALOUD/);
      expect(started.get("finance").tools).toContain("billing__getTicket");
      expect(started.get("support").raw).not.toMatch(/ORIGINAL-QUESTION|billing/);
    });

    test("a delegate whose model fails fails that call alone", async () => {
      const { last } = await world.turn("bob", [callAgent("support"), { status: 400, error: {} }]);
      expect(last.results).toEqual([expect.stringMatching(/^Error: The model server refused/)]);
    });

    test("rights that are withdrawn are gone on the thread's next turn", async () => {
      const { thread } = await world.turn("bob", [getFrom("billing")]);
      await world.apply(
        manifests(world).map((each) => (each.name === "billing" ? { ...each, allow: ["alice"] } : each)),
      );
      const { first } = await world.turn("bob", [getFrom("billing")], { thread });
      expect(listed(first, "connector")).toEqual(["tickets"]);
      expect(world.tickets.hits).toHaveLength(1);
    });

    test("with nothing to reach, no tool is offered for it", async () => {
      await world.apply(manifests(world).filter(({ kind }) => kind === "Org"));
      expect((await world.turn("bob")).first.tools).toEqual(BUILT_IN);
    });

    test("hundreds of skills and agents keep to the stub budget, with the best matches listed and the rest in reach", async () => {
      const many = Array.from({ length: 300 }, (_, at) => [skill(`skill-${at}`), agent(`agent-${at}`)]).flat();
      const rare = [skill("zoo", { description: "Feeding a zebra" }), agent("zvet", { description: "Heals a zebra" })];
      await world.apply([acme(world), ...many, ...rare]);
      const { first } = await world.turn("bob", [], { text: "my zebra is ill" });
      expect([listed(first, "read_skill")[0], listed(first, "call_agent")[0]]).toEqual(["zoo", "zvet"]);
      for (const tool of ["read_skill", "call_agent"])
        expect(described(first, tool).length).toBeLessThan(STUB_BUDGET + 200);

      const other = await world.turn("bob", [readSkill("feeding zebras"), readSkill("zoo")]);
      expect(listed(other.first, "read_skill")).not.toContain("zoo");
      expect(other.last.results).toEqual([expect.stringContaining("The closest: zoo"), "BODY-zoo"]);
    });
  },
  { platforms: ["slack"] },
);
