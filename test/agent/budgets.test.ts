import fc from "fast-check";
import { expect, test } from "vitest";
import { LEAST_RESULT, tokensOf, withinBudget } from "../../src/agent/context.ts";
import { fitting, MOST_SHRINKS } from "../../src/agent/fitting.ts";
import { agentKind } from "../../src/agent/kind.ts";
import { MOST_STEPS, mend } from "../../src/agent/plan/mend.ts";
import { readPlan } from "../../src/agent/plan/read.ts";
import { ContextTooLong } from "../../src/model/model.ts";
import { PAGE_SIZE, pager } from "../../src/tools/pages.ts";

const sized = (size, unit = "x") => unit.repeat(size);
const [system, question] = [
  { role: "system", content: "rules" },
  { role: "user", content: "QUESTION" },
];
const round = (results) => [
  { role: "assistant", content: "calling" },
  ...results.map((content, at) => ({ role: "tool", tool_call_id: `${at}`, content })),
];

test("a transcript is made to fit, and keeps its instructions, its question and a message for each call", () => {
  const text = fc
    .tuple(fc.integer({ min: 100, max: 3000 }), fc.constantFrom("x", "漢", "😀"))
    .map((each) => sized(...each));
  const steps = fc.array(fc.array(text, { minLength: 1, maxLength: 3 }), { maxLength: 4 });
  const property = fc.property(fc.array(text, { maxLength: 4 }), steps, fc.nat(8000), (earlier, results, spare) => {
    const history = earlier.flatMap((content) => [{ role: "user", content }, ...round([content])]);
    const work = results.flatMap(round);
    const tokens = 4 * LEAST_RESULT + 300 + spare;
    const fitted = withinBudget([system, ...history, question, ...work], tokens);
    expect(tokensOf(fitted)).toBeLessThanOrEqual(tokens);
    expect(fitted.slice(0, 2)).toMatchObject([system, { role: "user" }]);
    const [asked, ...rest] = fitted.slice(-work.length - 1);
    expect(asked.content).toMatch(/QUESTION$/);
    expect(rest.map(({ tool_call_id }) => tool_call_id)).toEqual(work.map(({ tool_call_id }) => tool_call_id));
    expect(fitted.every(({ content }) => content.isWellFormed())).toBe(true);
  });
  fc.assert(property, { seed: 5 });
});

test("old results give way first, to tool definitions and images too", () => {
  const work = [...round([sized(3500)]), ...round([sized(3500)])];
  const lengths = (...args) =>
    withinBudget(...args).flatMap(({ role, content }) => (role === "tool" ? content.length : []));
  const tool = { name: "wordy", description: sized(3500), parameters: {} };
  const pictured = { ...question, images: [{ mediaType: "image/png", base64: "" }] };
  expect(lengths([system, question, ...work], 2800)).toEqual([3500, 3500]);
  expect(lengths([system, question, ...work], 2800, [tool])).toEqual([67, 3500]);
  expect(lengths([system, pictured, ...work], 2800)).toEqual([67, 3500]);
});

test("a prompt that the server finds too long is halved, a bounded number of times, and stays small", async () => {
  const sent = [];
  const asking = (limit) =>
    fitting({
      contextTokens: 100_000,
      async complete({ messages }) {
        if (sent[sent.push(tokensOf(messages)) - 1] > limit) throw new ContextTooLong("too long");
      },
    });
  const request = { messages: [system, question, ...round([sized(35_000)])], tools: [] };
  const ask = asking(3000);
  await ask(request);
  await ask(request);
  expect(sent.splice(0).map((size) => Math.round(size / 500) * 500)).toEqual([10_000, 5000, 2500, 2500]);
  await expect(asking(0)(request)).rejects.toThrow("too long");
  expect(sent.splice(0)).toHaveLength(1 + MOST_SHRINKS);
  await expect(asking(0)({ messages: [system, question], tools: [] })).rejects.toThrow("too long");
  expect(sent).toHaveLength(1);
});

test("any steps are mended into a graph that can be run, and none is lost", () => {
  const id = fc.constantFrom(..."abcdefgh", "a-2", "__proto__");
  const drafts = fc.array(fc.record({ id, needs: fc.array(id, { maxLength: 4 }) }), { minLength: 1, maxLength: 20 });
  const worded = (list, word) => list.map((draft, at) => ({ ...draft, title: word + at, task: word + at }));
  const property = fc.property(drafts, drafts, (first, second) => {
    const earlier = mend(worded(first, "first")).steps.map((step) => ({ ...step, status: "done" }));
    const { steps, leftOut } = mend(worded(second, "second"), earlier);
    const ids = [...earlier, ...steps].map((step) => step.id);
    expect(new Set(ids).size).toBe(ids.length);
    expect(steps).toHaveLength(Math.min(second.length, MOST_STEPS));
    expect(new Set([...steps, ...leftOut].map(({ task }) => task)).size).toBe(second.length);
    for (const step of steps) expect(ids.slice(0, ids.indexOf(step.id))).toEqual(expect.arrayContaining(step.needs));
  });
  fc.assert(property, { seed: 5 });
});

test.each([
  ["broken JSON", '{steps: [{id: 1, task: "x",}, {id: 2, task: "y", needs: [1]', { 1: [], 2: ["1"] }],
  ["a list inside a string", JSON.stringify({ steps: '["x", "y"]' }), { 1: [], 2: [] }],
  [
    "a need that comes later",
    '[{id: "a", task: "x", depends_on: "B, nobody"}, {id: "b", task: "y"}]',
    { b: [], a: ["b"] },
  ],
  ["a cycle", '[{id: "a", task: "x", needs: ["a", "b"]}, {id: "b", task: "y", needs: ["a"]}]', { a: [], b: ["a"] }],
  [
    "one id twice",
    '[{id: "a", task: "x"}, {id: "a", task: "y"}, {task: "z", needs: "a"}]',
    { a: [], "a-2": [], 3: ["a", "a-2"] },
  ],
])("a plan with %s is mended", (_, json, graph) => {
  expect(Object.fromEntries(mend(readPlan(json)).steps.map(({ id, needs }) => [id, needs]))).toEqual(graph);
});

test("a result's pages add up to the result, and none splits a character", async () => {
  const run = fc.tuple(fc.constantFrom("a", "😀", "\n"), fc.integer({ min: 1, max: PAGE_SIZE }));
  const texts = fc.array(run, { maxLength: 5 }).map((runs) => runs.map(([unit, count]) => unit.repeat(count)).join(""));
  const property = fc.asyncProperty(texts, async (text) => {
    const pages = pager();
    const read = [pages.cut("connector", "r", text)];
    while (read.at(-1).includes("For more")) {
      read.push(await (await pages.tools()[0].prepare({ result: "r", page: read.length + 1 })).run());
    }
    const bodies = read.map((page) => page.replace(/\n\[Page .*\]$/, ""));
    return bodies.join("") === text && bodies.every((body) => body.isWellFormed() && body.length <= PAGE_SIZE + 1);
  });
  await fc.assert(property, { seed: 6 });
});

test.each([
  [true, "costly", []],
  [false, "fast", []],
  [false, "costly", [["model"]]],
])("only the operator chooses what an agent costs: operator %s, model %s", async (operator, model, faulty) => {
  const paths = [];
  const manifest = agentKind.keys.parse({ instructions: "Help.", model });
  await agentKind.compile(manifest, { operator, fault: (_, path) => paths.push(path) });
  expect(paths).toEqual(faulty);
});
