import { BOOKMARK } from "../durable/bookmark.ts";
import type { Journal } from "../durable/journal.ts";

/** A resumed loop replays at most this many finished passes, however many it has made. */
const STRIDE = 20;

interface Mark<Carried> {
  /** The first pass that had not begun, and those before it that had not ended. */
  next: number;
  unfinished: number[];
  carried?: Carried;
}

const numbers = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, at) => from + at);

/** The passes of a loop of `count`, from its newest bookmark on. Each is to be `ended` once it has been run. */
export function passesOf<Carried>(journal: Journal, count: number) {
  const { next, unfinished, carried } = journal.peek<Mark<Carried>>(BOOKMARK) ?? { next: 0, unfinished: [] };
  const going = new Set(unfinished);
  return {
    carried,
    /** Those that had ended by then. Their entries are there only after `journal.recall()`. */
    spared: () => numbers(0, next).filter((index) => !unfinished.includes(index)),
    ended: (index: number) => void going.delete(index),
    /** `carry` gives what the pass that is about to begin needs from those before it. */
    *remaining(carry?: () => Carried): Generator<number> {
      yield* unfinished;
      for (let index = next; index < count; index++) {
        if (index > next && index % STRIDE === 0) {
          const mark: Mark<Carried> = { next: index, unfinished: [...going], carried: carry?.() };
          journal.bookmark(index, [...going, ...numbers(index, index + STRIDE)], mark);
        }
        going.add(index);
        yield index;
      }
    },
  };
}
