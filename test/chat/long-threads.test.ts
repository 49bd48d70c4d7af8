import fc from "fast-check";
import { expect, test } from "vitest";
import { stretchesOf } from "../../src/chat/long-thread.ts";
import { tokensIn } from "../../src/model/model.ts";
import { until } from "../support/http.ts";
import { acme, marker, onPlatforms } from "../support/world.ts";

const CONTEXT = 32_000;
const isSummary = ({ system }) => system.startsWith("Summarise this part");

onPlatforms(
  "a long conversation",
  (world) => [acme(world)],
  (world) => {
    /** Asks, with a model whose summaries name the first and last numbers and every FACT that they were given. */
    async function ask(name, text, { steps = [], dm, ...options } = {}) {
      const [from, done] = [world.model.requests.length, marker()];
      world.model.script = (request) => {
        if (!isSummary(request)) return steps.shift() ?? { text: done };
        return { text: `SUMMARY ${request.asked.match(/^.*FACT-\w+/gm) ?? ""}` };
      };
      const sent = dm ? world.chat.dm(name, text) : world.chat.mention(name, text, options);
      await (dm ? world.privately(name, done) : world.publicly(done));
      await world.core.runner.idle();
      const requests = world.model.requests.slice(from);
      return {
        sent,
        requests,
        answers: requests.filter((request) => !isSummary(request)),
        summaries: requests.filter(isSummary),
      };
    }
    const stored = (word) => world.core.storage.db.collection("summaries").countDocuments({ text: new RegExp(word) });

    test("of 2,000 messages is answered within the budget before anything is summarised, and follows edits", async () => {
      const { thread } = world.chat.say("bob", "THE-ROOT");
      function fill(from, to) {
        for (let at = from; at < to; at++)
          world.chat.say("bob", `Message ${at} says little of use.`, { thread, bot: true });
      }
      fill(0, 100);
      const fact = world.chat.say("carol", "the code is FACT-old", { thread });
      fill(100, 2000);

      const first = await ask("alice", "what now?", { thread });
      expect(first.requests[0].raw).toMatch(/THE-ROOT.*left out here.*Message 1999 /);
      expect(Math.max(...first.requests.map(({ raw }) => tokensIn(raw)))).toBeLessThan(CONTEXT);
      expect([first.answers.length, first.summaries.length > 1]).toEqual([1, true]);

      const second = await ask("alice", "and the code?", {
        thread,
        steps: [{ calls: [["earlier_messages", { find: "Message 77" }]] }],
      });
      expect(second.answers[0].raw).toMatch(/THE-ROOT.*SUMMARY carol: the code is FACT-old.*Message 1999 /);
      expect([second.summaries, second.answers[0].raw.includes("left out here")]).toEqual([[], false]);
      expect(second.answers[1].results[0]).toContain(": Message 77 ");

      world.chat.edit(fact, "the code is FACT-new");
      await until("the summary's end", async () => (await stored("FACT-old")) === 0);
      const third = await ask("alice", "sum it up", { thread, steps: [{ calls: [["earlier_messages", {}]] }] });
      expect(third.requests.some(({ raw }) => raw.includes("FACT-old"))).toBe(false);
      expect([third.summaries.length, third.answers[1].results[0]]).toEqual([1, expect.stringContaining("FACT-new")]);
    });

    test("in a DM is summarised as it grows, so that it never has a gap", async () => {
      await ask("bob", "my desk is FACT-desk", { dm: true });
      const turns = [];
      for (let at = 0; at < 6; at++) turns.push(await ask("bob", "Some more words. ".repeat(400), { dm: true }));
      expect(turns.some(({ answers }) => answers[0].raw.includes("left out here"))).toBe(false);
      expect(turns.at(-1).answers[0].raw).toContain("SUMMARY bob: my desk is FACT-desk");
    });

    test("in a DM follows an edit and a deletion", async () => {
      const [edited, deleted] = [await ask("carol", "TYPO", { dm: true }), await ask("carol", "OOPS", { dm: true })];
      world.chat.edit(edited.sent, "MENDED");
      world.chat.erase(deleted.sent);
      const turns = world.core.storage.db.collection("turns");
      await until(
        "both changes",
        async () => (await turns.countDocuments({ question: { $in: ["MENDED", ""] } })) === 2,
      );
      const { raw } = (await ask("carol", "so?", { dm: true })).answers[0];
      expect(["MENDED", "TYPO", "OOPS"].map((word) => raw.includes(word))).toEqual([true, false, false]);
    });
  },
);

test("stretches keep every line in order, end at each seam, and never part two lines of one time", () => {
  const said = fc.record({ text: fc.string({ maxLength: 300, size: "max" }), later: fc.boolean(), seam: fc.boolean() });
  const property = fc.property(fc.array(said), (all) => {
    const lines = all.map((each, at) => ({
      ...each,
      id: `${at}`,
      account: "bob",
      at: all.slice(0, at + 1).filter(({ later }) => later).length,
    }));
    const stretches = stretchesOf(lines, 100, new Set(lines.filter(({ seam }) => seam).map(({ id }) => id)));
    expect(stretches.flat()).toEqual(lines);
    const starts = stretches.slice(1).map(([first]) => first);
    expect(starts.every(({ later }) => later)).toBe(true);
    expect(starts).toEqual(expect.arrayContaining(lines.filter(({ later }, at) => later && lines[at - 1]?.seam)));
  });
  fc.assert(property, { seed: 6 });
});
