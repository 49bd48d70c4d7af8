import fc from "fast-check";
import { expect, test } from "vitest";
import { stretchesOf } from "../../src/chat/condense.ts";
import { tokensIn } from "../../src/model/model.ts";
import { sleep, until } from "../support/http.ts";
import { acme, gate, marker, onPlatforms } from "../support/world.ts";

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

    test("is answered while it is being summarised, and a message with nothing to read hides no gap", async () => {
      const { thread } = world.chat.say("bob", "the root");
      for (let at = 0; at < 250; at++) world.chat.say("bob", at === 240 ? "" : `m${at}`, { thread, bot: true });
      const summarising = gate();
      world.model.script = (request) =>
        isSummary(request) ? summarising.then(() => ({ text: "SUMMARY" })) : { text: `RE-${request.asked}` };
      world.chat.mention("alice", "one", { thread });
      await until("the summary's call", () => world.all("RE-one")[0] && isSummary(world.model.requests.at(-1)));
      world.chat.mention("alice", "two", { thread });
      await world.publicly("RE-two");
      summarising.open();
      await world.core.runner.idle();
    });

    test("of any length is summarised without a gap, and an edit costs only its own summary", async () => {
      const { thread } = world.chat.say("bob", "the root");
      const said = [];
      for (let at = 0; at < 130; at++) {
        said.push(world.chat.say("bob", `FACT-${at} ${"word ".repeat(780)}`, { thread, bot: at !== 3 }));
        // Messages of one millisecond stay in one stretch.
        if (at % 5 === 0) await sleep(2);
      }
      for (const text of ["one", "two"]) await ask("alice", text, { thread });
      world.chat.edit(said[3], "FACT-edited");
      await until("the summary's end", async () => (await stored("FACT-3,")) === 0);
      const { summaries, answers } = await ask("alice", "three", {
        thread,
        steps: [{ calls: [["earlier_messages", {}]] }],
      });
      expect(summaries).toHaveLength(1);
      for (const fact of ["0", "edited", "15", "60", "115"]) expect(answers[1].results[0]).toContain(`FACT-${fact}`);
    });

    test("in a DM is summarised as it grows, so that it never has a gap", async () => {
      await ask("bob", "my desk is FACT-desk", { dm: true });
      const turns = [];
      for (let at = 0; at < 6; at++) turns.push(await ask("bob", "Some more words. ".repeat(400), { dm: true }));
      expect(turns.some(({ answers }) => answers[0].raw.includes("left out here"))).toBe(false);
      expect(turns.at(-1).answers[0].raw).toContain("SUMMARY bob: my desk is FACT-desk");
      const steps = [{ calls: [["earlier_messages", { find: "desk" }]] }];
      expect((await ask("bob", "where?", { dm: true, steps })).answers[1].results[0]).toContain("bob: my desk");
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
