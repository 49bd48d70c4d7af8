import fc from "fast-check";
import { expect, test } from "vitest";
import { mended } from "../../src/model/arguments.ts";
import { readReply } from "../../src/model/stream.ts";
import { thoughtFilter } from "../../src/model/thoughts.ts";

const event = (delta, finish_reason = null) => `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;
const read = (...parts) =>
  readReply(
    new Response(ReadableStream.from(parts.map((part) => Buffer.from(part)))),
    { reported: 0, written: "" },
    () => {},
  );
const END = event({}, "stop");

test("any chunking of deltas and of bytes gives the same message", async () => {
  const pieces = fc.array(fc.string({ unit: "grapheme" }), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(pieces, pieces, pieces, fc.array(fc.nat()), async (words, one, two, cuts) => {
    const opening = [0, 1].map((index) => ({ index, id: `c${index}`, function: { name: `tool${index}` } }));
    const args = [one, two]
      .flatMap((list, index) => list.map((text, at) => ({ at, index, text })))
      .sort((a, b) => a.at - b.at);
    const deltas = [
      ...words.map((content) => ({ content })),
      { tool_calls: opening },
      ...args.map(({ index, text }) => ({ tool_calls: [{ index, function: { arguments: text } }] })),
    ];
    const bytes = Buffer.from(deltas.map((delta) => event(delta)).join("") + END);
    const starts = [0, ...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b)];
    const reply = await read(...starts.map((start, at) => bytes.subarray(start, starts[at + 1])));
    expect(reply).toMatchObject({
      text: words.join(""),
      calls: [one, two].map((list, at) => ({
        id: `c${at}`,
        type: "function",
        function: { name: `tool${at}`, arguments: list.join("") },
      })),
    });
  });
  await fc.assert(property, { seed: 7 });
});

test("a provider's list that arrives in pieces is kept whole, and keep-alives are ignored", async () => {
  const pieces = [1, 2].map((each) => event({ reasoning_details: [each] }));
  expect((await read(": ping\n\ndata: \n\n", ...pieces, END)).extra).toEqual({ reasoning_details: [1, 2] });
});

// vLLM, "Reasoning Outputs": without a parser, the reasoning stays in the content.
test.each([
  ["<think>a < b </thin </think>\n\nYes", "Yes"],
  ["\n<think></think> <think>more</think>Yes <think>quoted</think>", "Yes <think>quoted</think>"],
  ["<think>cut off by the limit", ""],
  ["  <thinker> is no tag", "  <thinker> is no tag"],
  ["<thi", "<thi"],
])("%j shows as %j wherever it is cut", (whole, shown) => {
  const property = fc.property(fc.array(fc.nat(whole.length), { maxLength: 30, size: "max" }), (cuts) => {
    const [starts, filter] = [[0, ...cuts.sort((a, b) => a - b)], thoughtFilter()];
    const pieces = starts.map((start, at) => filter.take(whole.slice(start, starts[at + 1])));
    expect(pieces.join("") + filter.rest()).toBe(shown);
  });
  fc.assert(property, { seed: 7 });
});

test.each([
  ["{'id': 7, done: True,}", { id: 7, done: true }],
  ['```json\n{"id": 7}\n```', { id: 7 }],
  ['{"text": "it\'s two\nlines"}', { text: "it's two\nlines" }],
  ['{"id": 7}}', { id: 7 }],
  [JSON.stringify('{"id": 7}'), { id: 7 }],
  ["", {}],
])("the arguments %j are mended", async (text, meant) => {
  expect(JSON.parse(await mended(text, false))).toEqual(meant);
});

test("arguments that are cut short anywhere stay broken, whatever the finish reason", async () => {
  const args = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { minKeys: 1 });
  const property = fc.asyncProperty(args, fc.nat(), fc.boolean(), async (value, at, admitted) => {
    const whole = JSON.stringify(value);
    const cut = whole.slice(0, 1 + (at % (whole.length - 1)));
    expect(await mended(cut, admitted)).toBe(cut);
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});
