import fc from "fast-check";
import { expect, test } from "vitest";
import { historyOf } from "../../src/chat/history.ts";
import { tokensIn } from "../../src/model/model.ts";

const event = { id: "question", at: 1000, place: { channel: "slack:C1", thread: "0" } };
const run = fc.tuple(fc.constantFrom("a", "猫", "😀"), fc.nat(600)).map(([unit, count]) => unit.repeat(count));
const said = fc.record({
  from: fc.constantFrom("self", "person", "bot"),
  text: fc.array(run, { maxLength: 2 }).map((runs) => runs.join("")),
  private: fc.boolean(),
});
const threads = fc
  .array(said, { minLength: 1, maxLength: 12 })
  .map((lines) => lines.map((line, at) => ({ ...line, id: `${at}`, at, account: "bob", text: `#${at} ${line.text}` })));

test("history fits its budget with the root and then the newest, and is private if any of those is", () => {
  const property = fc.property(threads, fc.integer({ min: 50, max: 2000 }), (lines, tokens) => {
    const history = historyOf({ lines, summaries: [], hasMore: false }, event, tokens);
    const kept = history.messages.filter(({ content }) => content.includes("#"));
    const numbers = kept.map(({ content }) => Number(content.match(/#(\d+)/)[1]));
    const left = lines.length - kept.length;
    expect(numbers).toEqual([0, ...lines.slice(left + 1).map(({ at }) => at)]);
    expect(kept.reduce((sum, { content }) => sum + tokensIn(content), 0)).toBeLessThanOrEqual(tokens);
    expect(history.messages.length - kept.length).toBe(Number(left > 0));
    expect(history.private).toBe(numbers.some((at) => lines[at].private));
  });
  fc.assert(property, { seed: 3 });
});

test("the question and later questions are left out, but not a later answer to an earlier one", () => {
  const line = (id, at, from) => ({ id, at, from, account: "bob", text: id });
  const lines = [
    line("root", 1, "person"),
    line("question", 1000, "person"),
    line("later", 1001, "person"),
    line("answer", 1002, "self"),
  ];
  expect(
    historyOf({ lines, summaries: [], hasMore: false }, event, 1000).messages.map(({ content }) => content),
  ).toEqual(["bob: root", "answer"]);
});
