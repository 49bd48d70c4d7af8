import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { editBudget } from "../../src/messaging/edit-budget.ts";

const pace = { edits: 6, perMs: 1000 };
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("however drafts open, move and finish, no window holds more edits than the allowance", () => {
  const moves = fc.array(fc.tuple(fc.constantFrom("open", "animate", "finish"), fc.nat(120)), {
    maxLength: 200,
    size: "max",
  });
  const property = fc.property(moves, (list) => {
    const [budget, drafts, edits] = [editBudget(pace), [], []];
    for (const [move, pause] of list) {
      vi.advanceTimersByTime(pause);
      if (move === "open") drafts.push(...[budget.reserve()].filter(Boolean));
      else if (drafts[0] && (move === "finish" || budget.mayAnimate())) {
        budget.spend();
        edits.push(Date.now());
        if (move === "finish") drafts.pop()();
      }
    }
    return edits.slice(pace.edits).every((time, at) => time - edits[at] >= pace.perMs);
  });
  fc.assert(property, { seed: 4 });
});

test("a process opens only its share of the drafts, and none while it has no share", () => {
  let share = 1 / 3;
  const budget = editBudget(pace, () => share);
  expect([budget.reserve(), budget.reserve(), budget.reserve()].map(Boolean)).toEqual([true, true, false]);
  share = 1;
  expect(budget.mayAnimate()).toBe(true);
  share = 0;
  expect([budget.reserve(), budget.mayAnimate()]).toEqual([undefined, false]);
});
