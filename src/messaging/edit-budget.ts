import type { Pace } from "./port.ts";

/**
 * A platform's allowance of edits, over a sliding window. Finishing an answer outranks animating one: a draft may
 * open only if its last edit can be reserved, and edits along the way may use only half of the allowance.
 * `share` is the part of it that this process may use just now, from 0 to 1.
 */
export function editBudget({ edits, perMs }: Pace, share = () => 1) {
  const spent: number[] = [];
  let reserved = 0;

  /** How much of this process's allowance is gone, where 1 is all. */
  function used(): number {
    const now = Date.now();
    while ((spent[0] ?? now) < now - perMs) spent.shift();
    const allowance = Math.floor(edits * share());
    return allowance > 0 ? (spent.length + reserved) / allowance : 1;
  }

  return {
    /** Returns what to call once the last edit is made or given up, or nothing if the answer must be posted whole. */
    reserve(): (() => void) | undefined {
      if (used() >= 1) return undefined;
      reserved++;
      let held = true;
      return () => {
        if (held) reserved--;
        held = false;
      };
    },
    mayAnimate: () => used() < 0.5,
    /** Drafts slow down as the allowance runs low, so that a long answer still moves at its end. */
    slowdown: () => 1 + Math.min(used(), 0.5) * 8,
    spend: () => void spent.push(Date.now()),
  };
}

export type EditBudget = ReturnType<typeof editBudget>;
