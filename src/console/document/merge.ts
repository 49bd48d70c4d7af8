import { diff3Merge } from "node-diff3";
import { edited } from "./edit.ts";
import { read } from "./read.ts";

/** As an edit would print it, so that spacing alone is no difference. */
const linesOf = (text: string): string[] => (read(text).error ? text : edited(text, () => {})).split("\n");

/** Both people's changes to `base`. Where they touch the same lines both are kept, between markers as in git. */
export function merged(base: string, mine: string, theirs: string): { text: string; clashes: number } {
  const regions = diff3Merge(linesOf(mine), linesOf(base), linesOf(theirs));
  const lines = regions.flatMap(({ ok = [], conflict }) =>
    conflict ? ["<<<<<<< yours", ...conflict.a, "=======", ...conflict.b, ">>>>>>> theirs"] : ok,
  );
  return { text: lines.join("\n"), clashes: regions.filter(({ conflict }) => conflict).length };
}
