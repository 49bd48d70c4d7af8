import { LRUCache } from "lru-cache";
import type { Line } from "./run.ts";

/** A tenant may hold this many seats for each one that is free. Alone it gets three quarters, and never the last. */
const GREED = 3;

export const lineKey = ({ kind, tenant }: Line): string => `${kind} ${tenant}`;

/** Adds to a count, and forgets one that is back at zero. */
export function add(counts: Map<string, number>, key: string, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count > 0) counts.set(key, count);
  else counts.delete(key);
}

/**
 * Room for executions in one process. Each kind has its own, so that clicks never wait behind turns. Runs without a
 * tenant need none: they are the ones that other work may wait for.
 */
export function seatsFor(most: number) {
  const [byKind, byLine] = [new Map<string, number>(), new Map<string, number>()];
  const lastTurns = new LRUCache<string, number>({ max: 10_000 });
  let turn = 0;
  const lastTurnOf = (line: Line) => lastTurns.get(lineKey(line)) ?? 0;
  const heldBy = (line: Line) => byLine.get(lineKey(line)) ?? 0;

  function change(line: Line, by: number) {
    if (!line.tenant) return;
    add(byKind, line.kind, by);
    add(byLine, lineKey(line), by);
  }

  return {
    heldBy,
    freeFor: (line: Line) => !line.tenant || heldBy(line) < GREED * (most - (byKind.get(line.kind) ?? 0)),
    /** Orders lines by who is next: whoever holds the fewest, and of those whoever has gone longest without a new one. */
    fairly: (a: Line, b: Line) => heldBy(a) - heldBy(b) || lastTurnOf(a) - lastTurnOf(b),
    take(line: Line) {
      change(line, 1);
      lastTurns.set(lineKey(line), ++turn);
    },
    leave: (line: Line) => change(line, -1),
  };
}
