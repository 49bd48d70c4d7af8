import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openEntries } from "../../src/durable/entries.ts";
import { LIMITS } from "../../src/workflow/limits.ts";
import { until } from "../support/http.ts";
import { chain, failing, human, read, set, sharedRig, write } from "../support/workflow.ts";
import { gate } from "../support/world.ts";

const rig = sharedRig();
const each = (items, nodes, fields = {}) => ({ id: "each", type: "FOR_EACH", items, nodes, ...fields });
const loop = (nodes, fields = {}) => ({ id: "loop", type: "LOOP", nodes, ...fields });
const sub = (workflow, fields = {}) => ({ id: "sub", type: "SUB_WORKFLOW", workflow, ...fields });
const workflow = (name, nodes, fields = {}) => ({ kind: "Workflow", name, nodes, ...fields });
const askItem = human("gate", [], { prompt: "ASK {{ item }}?" });

describe("FOR_EACH", () => {
  test.each([[[]], [["a", "b"]]])("over %j runs its body for each, and the node after it once", async (items) => {
    await rig.run([each(items, [write("w", [], "{{ item }}")], { concurrency: 1 }), write("later", ["each"])]);
    expect(rig.api.writes()).toEqual([...items, "later"]);
  });

  test("runs as many at once as it is told, and gives results in the items' order", async () => {
    const held = { "/a": gate(), "/b": gate(), "/c": gate() };
    rig.api.handle = ({ path }) => held[path].then(() => path);
    const node = each(["a", "b", "c"], [read("r", [], "{{ item }}")], {
      concurrency: 2,
      output: "{{ index }}{{ nodes.r }}",
    });
    const id = await rig.start(await rig.define([node]));
    await until("two items", () => rig.api.hits.length >= 2);
    await rig.get(id);
    expect(rig.api.hits).toHaveLength(2);
    held["/b"].open();
    await until("the third item", () => rig.api.hits.length === 3);
    for (const path of ["/c", "/a"]) held[path].open();
    expect((await rig.rested(id)).nodes.each.output.results).toEqual(["0/a", "1/b", "2/c"]);
  });

  test("goes on with the others when an item is rejected, and withdraws only that item's other card", async () => {
    const also = human("also", ["s20"], { prompt: "ALSO {{ item }}?" });
    const body = [askItem, ...chain(20), also, write("w", ["gate", "also"], "{{ item }}")];
    const { id } = await rig.run([each(["a", "b"], body, { output: "{{ item }}" })]);
    await rig.click("ASK a", "Reject");
    expect(["ALSO a", "ALSO b"].map((text) => rig.cards(text).length)).toEqual([0, 1]);
    for (const card of ["ASK b", "ALSO b"]) await rig.click(card, "Approve");
    const rejected = [{ index: 0, reason: "gate: olivia rejected it" }];
    expect((await rig.get(id)).nodes.each.output).toEqual({ results: [null, "b"], rejected, failed: [] });
    expect(rig.api.writes()).toEqual(["b"]);
  });

  const dates = ["2020-01-01T00:00:00Z", "never", "2020-01-02T00:00:00Z"];
  const dated = [{ id: "date", type: "WAIT", until: "{{ item }}" }, write("w", ["date"], "w{{ index }}")];

  test("starts no more items after one fails", async () => {
    expect((await rig.run([each(dates, dated, { concurrency: 1 })])).error).toMatch(/^each: item 1: date: /);
    expect(rig.api.writes()).toEqual(["w0"]);
  });

  test("with onError: Continue lists the failures and goes on", async () => {
    const run = await rig.run([each(dates, dated, { onError: "Continue", output: "{{ index }}" })]);
    expect(run.nodes.each.output).toMatchObject({ results: [0, null, 2], failed: [{ index: 1 }] });
  });

  test("within another sees both items and the nodes before them, and END ends only its item", async () => {
    const body = [
      set("pair", [], { is: "{{ nodes.top.id }}{{ row }}{{ item }}" }),
      { id: "end", type: "END", needs: ["pair"] },
    ];
    const inner = each([1, 2], body, { id: "inner", output: "{{ nodes.pair.is }}" });
    const run = await rig.run([
      set("top"),
      each(["a", "b"], [inner], { needs: ["top"], as: "row", output: "{{ nodes.inner.results }}" }),
    ]);
    expect(run.nodes.each.output.results.flat()).toEqual(["topa1", "topa2", "topb1", "topb2"]);
  });

  test.each([
    ["text", "`items` is not a list"],
    [Array(LIMITS.iterations + 1).fill(0), "more than the limit of 10000"],
  ])("refuses what is not a list or is too long (%#)", async (items, error) => {
    expect((await rig.run([each(items, [write("w")])])).error).toContain(error);
    expect(rig.api.hits).toEqual([]);
  });
});

describe("LOOP", () => {
  const double = set("next", [], { n: "{{ previous | default: 1 | times: 2 }}" });
  const doubling = (fields) => loop([double], { output: "{{ nodes.next.n }}", ...fields });

  test.each([
    [{ times: 3 }, 8],
    [{ until: "nodes.next.n > 10" }, 16],
    [{ times: 2, until: "nodes.next.n > 10" }, { error: "`until` still did not hold after 2 passes" }],
  ])("with %j gives %j", async (fields, output) => {
    expect((await rig.run([doubling(fields)])).nodes.loop.output).toEqual(output);
  });

  test("asks afresh in each pass, and leaves by rejected", async () => {
    await rig.run([loop([human("gate"), write("w", ["gate"], "w{{ index }}")]), write("no", ["loop.rejected"])]);
    for (const answer of ["Approve", "Approve", "Reject"]) await rig.click("ASK", answer);
    expect(rig.api.writes()).toEqual(["w0", "w1", "no"]);
  });

  test("goes on after a brief wait with no sweep", async () => {
    const { id } = await rig.run([loop([{ id: "pause", type: "WAIT", for: "100ms" }], { times: 2 })]);
    const ended = await until("the end", () => rig.get(id).then((run) => run.outputs && run));
    expect(ended.status).toBe("succeeded");
  });

  test("fails with the pass that fails", async () => {
    expect((await rig.run([loop([failing("bad")])])).error).toMatch(/^loop: pass 0: bad: /);
  });
});

describe("a long loop that is resumed", () => {
  /** These nodes ask in the passes that `when` holds for. */
  const asking = (when) => [
    { id: "now", type: "CONDITION", if: when },
    human("gate", ["now.true"], { prompt: "ASK {{ index }}?" }),
  ];
  const upTo = (length) => Array.from({ length }, (_, at) => at);

  test("reads only its latest passes, also inside another, and goes on from what they carried", async () => {
    const sum = set("sum", [], { n: "{{ previous | default: 0 | plus: index }}" });
    const inner = loop([sum, ...asking("index == 205")], { id: "inner", times: 210, output: "{{ nodes.sum.n }}" });
    const { id } = await rig.run([loop([inner], { times: 2, output: "{{ nodes.inner }}" }), human("zz")]);
    const resumed = await (await openEntries(rig.core.storage)).toResume(id);
    const passes = [...resumed.keys()].flatMap((key) => /inner\/(\d+)\/sum$/.exec(key)?.[1] ?? []);
    expect(passes).toEqual(["200", "201", "202", "203", "204", "205"]);
    for (const card of ["ASK 205", "ASK zz", "ASK 205"]) await rig.click(card, "Approve");
    expect((await rig.get(id)).nodes.loop.output).toBe((209 * 210) / 2);
  });

  test("comes back to items that it left waiting, repeats no write, and gives every result", async () => {
    const body = [write("w", [], "{{ item }}"), ...asking("index == 1 or index == 19 or index == 41")];
    const { id } = await rig.run([each(upTo(65), body, { concurrency: 3, output: "{{ nodes.w.what }}" })]);
    await rig.click("ASK 19", "Reject");
    await rig.restart();
    for (const card of ["ASK 1?", "ASK 41"]) await rig.click(card, "Approve");
    const results = upTo(65).map((at) => (at === 19 ? null : `${at}`));
    expect((await rig.get(id)).nodes.each.output).toMatchObject({ results, rejected: [{ index: 19 }] });
    expect(rig.api.writes().sort()).toEqual(upTo(65).map(String).sort());
  });

  test("still tells of an early pass's write that nobody answered for", async () => {
    rig.api.handle = (_, response) => void response.destroy();
    const first = [
      { id: "first", type: "CONDITION", if: "index == 0" },
      write("w", ["first.true"]),
      human("stop", ["first.true"]),
      { id: "end", type: "END", needs: ["stop"] },
    ];
    await rig.run([loop([...first, ...asking("index == 21")], { times: 22 })]);
    for (const card of ["ASK stop", "ASK 21"]) await rig.click(card, "Approve");
    expect(rig.said("has ended")).toMatchObject([{ text: expect.stringContaining("loop/0/w") }]);
  });
});

describe("SUB_WORKFLOW", () => {
  const passing = { inputs: { n: { type: "number", required: true } } };
  const nested = [
    workflow("middle", [sub("leaf", { inputs: { n: "{{ inputs.n | plus: 1 }}" } })], {
      ...passing,
      outputs: "{{ nodes.sub }}",
    }),
    workflow("leaf", [human("gate")], { ...passing, outputs: { n: "{{ inputs.n }}" } }),
  ];

  test.each([
    ["Approve", { status: "succeeded", nodes: { sub: { output: { n: 2 } } } }],
    ["Reject", { status: "rejected", error: "sub: middle: sub: leaf: gate: olivia rejected it" }],
  ])("two deep waits on a HUMAN node through a restart, and follows %s", async (answer, ending) => {
    const { id, status } = await rig.run([sub("middle", { inputs: { n: 1 } })], ...nested);
    await rig.restart();
    await rig.click("ASK", answer);
    expect([status, await rig.get(id)]).toMatchObject(["waiting", ending]);
  });

  test("fails on an input of the wrong type", async () => {
    expect((await rig.run([sub("leaf", { inputs: { n: "one" } })], ...nested)).error).toContain('"n" must be a number');
  });

  test("that calls itself stops at the limit of depth", async () => {
    const run = await rig.run({ name: "again", nodes: [read("r"), sub("again", { needs: ["r"] })] });
    expect(run.error).toContain("nest more than 16 deep");
    expect(rig.api.hits).toHaveLength(LIMITS.depth + 1);
  });
});

test.each([
  ["steps", 50, /the run took more than 50 steps/],
  ["allOutputs", 500, /the run's outputs exceed/],
])("a run past the limit of %s fails", async (name, limit, error) => {
  const lowered = vi.spyOn(LIMITS, name, "get").mockReturnValue(limit);
  onTestFinished(() => lowered.mockRestore());
  expect((await rig.run([loop([set("a")], { times: 100 })])).error).toMatch(error);
});

test("an output past the limit fails its node, and is never cut", async () => {
  rig.api.handle = () => "x".repeat(2 * 1024 * 1024);
  const run = await rig.run([read("r"), set("big", ["r"], { copies: Array(9).fill("{{ nodes.r }}") })]);
  expect(run.error).toBe("big: its output cannot be larger than 16 MB");
});
