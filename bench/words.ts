const VOCABULARY = 100_000;
const SYLLABLES = [..."bdfgklmnprtvz"].flatMap((consonant) => [..."aiou"].map((vowel) => consonant + vowel));

let seed = 1;
/** Park and Miller's generator, so that every run has the same corpus. */
export function random(): number {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}

const spell = (rank: number): string =>
  rank === 0 ? "" : SYLLABLES[rank % SYLLABLES.length] + spell(Math.floor(rank / SYLLABLES.length));
/** By Zipf's law, and none of them a stop word, so most queries hold a word that most passages have. */
export const words = (count: number) =>
  Array.from({ length: count }, () => spell(Math.floor(VOCABULARY ** random()))).join(" ");
