// A loop keeps each pass under its number. A bookmark beside them says which passes a resumed run still has to read.
import { z } from "zod";

/** Where a resumed run finds the newest bookmark. It sorts before every digit. */
export const BOOKMARK = "#";
const LAST_PLACE = 999_999_999;

const openPasses = z.object({ open: z.array(z.int()) });

/** Places count down, so that the newest bookmark is the first that a reader meets. */
export const bookmarkEntry = (place: number, open: number[], value: unknown): [key: string, json: string] => [
  BOOKMARK + (LAST_PLACE - place),
  JSON.stringify({ open, value }),
];

/** Told by its JSON, which for any other entry begins with "value". A key may hold a model's words. */
export function bookmarkIn(key: string, json: string): { prefix: string; open: number[] } | undefined {
  if (!json.startsWith('{"open"')) return undefined;
  return { prefix: key.slice(0, key.lastIndexOf(BOOKMARK)), ...openPasses.parse(JSON.parse(json)) };
}
