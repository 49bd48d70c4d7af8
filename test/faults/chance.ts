import { createHash } from "node:crypto";

/** Seeded draws. Each `stream` has its own sequence, so that the timing of one does not change another's. */
export function chance(seed, stream) {
  let drawn = 0;
  const next = () => createHash("sha256").update(`${seed} ${stream} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    odds: (share) => next() < share,
    between: (least, most) => least + next() * (most - least),
    pick: (list) => list[Math.floor(next() * list.length)],
    shuffled: (list) =>
      list
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
