import fc from "fast-check";
import { expect, test } from "vitest";
import { openAiEmbedder } from "../../src/model/embeddings.ts";
import { indexOf, search } from "../../src/search/bm25.ts";
import { fuse } from "../../src/search/fusion.ts";
import { rankByWords } from "../../src/tools/knowledge/rank.ts";
import { packSegment, unpackSegment } from "../../src/tools/knowledge/segment.ts";
import { recordingLog } from "../support/database.ts";
import { signal, useLibrary } from "./rig.ts";

const rig = useLibrary();

test("words are found in English, Chinese and Korean, with their source and heading", async () => {
  await rig.write({
    "docs/en.md": "# Travel\n\nFlights are booked by the office.",
    "docs/zh.md": "# 费用\n\n请在飞书提交报销单。",
    "docs/ko.md": "# 휴가\n\n연차휴가는 인사팀에서 승인합니다.",
  });
  const kb = await rig.define("kb", { sources: ["docs"] });
  await rig.bot.index();
  expect(await rig.bot.search([kb], "booking a flight", 5, signal)).toEqual([
    { kb: "kb", source: "en.md", locator: "Travel", text: expect.stringContaining("Flights are booked") },
  ]);
  expect(await rig.bot.sources(kb, "飞书")).toEqual(["zh.md"]);
  expect(await rig.bot.sources(kb, "인사팀 승인")).toEqual(["ko.md"]);
  for (const query of ["", "the", "?!", "$where"]) expect(await rig.bot.sources(kb, query)).toEqual([]);
});

test("several knowledge bases rank as one corpus, and words side by side beat words apart", async () => {
  await rig.write({ "one/a.md": "leave policy parental", "two/b.md": "policy parental leave", "two/c.md": "leave" });
  const both = [await rig.define("one", { sources: ["one"] }), await rig.define("two", { sources: ["two"] })];
  await rig.bot.index();
  expect(await rig.bot.sources(both, "parental leave")).toEqual(["b.md", "a.md", "c.md"]);
  expect(await rig.bot.sources(both[0], "parental leave")).toEqual(["a.md"]);
});

test("however passages are split into segments, they score as plain BM25 scores them", async () => {
  const word = fc.constantFrom("walrus", "heron", "otter", "报销单", "휴가", "𠮷野", "x9");
  const text = fc.array(word, { maxLength: 12 }).map((words) => words.join(" "));
  const property = fc.asyncProperty(fc.array(text, { maxLength: 20 }), fc.nat(20), text, async (texts, cut, query) => {
    const passages = texts.map((text, at) => ({ _id: `${at}`, edition: `${at}`, name: "", locator: "", text }));
    async function* corpus() {
      for (const part of [passages.slice(0, cut), passages.slice(cut)])
        yield unpackSegment(await packSegment("kb", part, false));
    }
    const expected = search([indexOf(passages, ({ text }) => text)], query, 5);
    const { best } = await rankByWords(corpus, query, 5);
    expect(best.map(({ score }) => score)).toEqual(expected.map(({ score }) => expect.closeTo(score, 9)));
  });
  await fc.assert(property, { numRuns: 40 });
});

test("fusion puts what both rankings hold above what leads only one", () => {
  const rankings = [
    ["a", "both"],
    ["b", "both"],
  ];
  expect(fuse(rankings).map(({ item }) => item)).toEqual(["both", "a", "b"]);
});

/** A server whose vectors say which of a few topics a text is about. It answers in reverse order, as one may. */
async function startEmbeddings() {
  const topics = [/holiday|vacation/, /money|salary/, /laptop|computer/];
  const server = { texts: [], dead: false };
  const { url } = await rig.serve(({ raw }, response) => {
    if (server.dead) {
      response.statusCode = 401;
      return { error: { message: "bad key sk-SECRET" } };
    }
    const { input } = JSON.parse(raw);
    if (input.some((text) => text.length > 600)) {
      response.statusCode = 413;
      return { error: { message: "too long" } };
    }
    server.texts.push(...input);
    const vectorOf = (text) => topics.map((topic) => Number(topic.test(text)));
    return { data: input.map((text, index) => ({ index, embedding: vectorOf(text) })).reverse() };
  });
  const { log, lines } = recordingLog();
  const model = (name) => openAiEmbedder({ baseUrl: url, apiKey: "sk-SECRET", silenceMs: 5000 }, name, log);
  return Object.assign(server, { model, logged: lines });
}

test("a text that the server finds too long is embedded by its beginning", async () => {
  const { embed } = (await startEmbeddings()).model("small");
  const vectors = await embed([`salary ${"and so on ".repeat(200)}laptop`, "vacation"], signal);
  expect(vectors).toEqual([Float32Array.of(0, 1, 0), Float32Array.of(1, 0, 0)]);
});

const HANDBOOK = { "docs/a.md": "# One\n\nvacation days\n\n# Two\n\nlaptop rules", "docs/b.md": "salary bands" };

test("meaning finds what words miss, and only a changed passage or a changed model is embedded again", async () => {
  const server = await startEmbeddings();
  await rig.write(HANDBOOK);
  const [kb, bot] = await Promise.all([rig.define("kb", { sources: ["docs"] }), rig.start(server.model("small"))]);
  await bot.index();
  expect(await bot.sources(kb, "money")).toEqual(["b.md"]);
  expect(await bot.sources(kb, "holiday bands")).toEqual(["b.md", "a.md"]);

  server.texts = [];
  await rig.write({ "docs/a.md": "# One\n\nvacation days\n\n# Two\n\nnew laptop rules" });
  await bot.index();
  expect(server.texts).toEqual([expect.stringContaining("new laptop")]);

  server.texts = [];
  const changed = await rig.start(server.model("large"));
  expect(await changed.sources(kb, "money")).toEqual([]);
  await changed.tick();
  await changed.settled({ small: false });
  expect(server.texts).toHaveLength(3);
  expect(await changed.sources(kb, "money")).toEqual(["b.md"]);
});

test("a dead embedding server leaves search by words, is reported, and is tried again later", async () => {
  const server = Object.assign(await startEmbeddings(), { dead: true });
  await rig.write(HANDBOOK);
  const [kb, bot] = await Promise.all([rig.define("kb", { sources: ["docs"] }), rig.start(server.model("small"))]);
  await bot.index();
  expect(await bot.sources(kb, "salary")).toEqual(["b.md"]);
  expect((await bot.reports())[0].troubles).toMatchObject([{ name: "the embedding model small" }]);

  server.dead = false;
  await bot.tick(new Date(Date.now() + 10 * 60_000));
  await bot.settled({ small: false });
  expect(await bot.sources(kb, "money")).toEqual(["b.md"]);

  server.dead = true;
  expect([await bot.sources(kb, "salary"), await bot.sources(kb, "salary")]).toEqual([["b.md"], ["b.md"]]);
  expect(server.logged.map(({ detail }) => detail)).toEqual(["HTTP 401", "HTTP 401"]);
});
