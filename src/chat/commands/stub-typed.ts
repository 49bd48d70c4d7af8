import type { Stub } from "../../catalog/stub.ts";
import { inlineCode, plain, shorten } from "../../messaging/markdown/escape.ts";
import { didYouMean, Problem } from "../../runtime/problem.ts";
import { stubNamed } from "../../tools/shelf.ts";

const LISTS = { agent: "/agent list", workflow: "/agent list workflows" };

/** The one of `stubs` that someone named in a command. A hidden one and a missing one give the same `Problem`. */
export function stubTyped(noun: keyof typeof LISTS, stubs: Stub[], typed: string): Stub {
  const found = stubNamed(stubs, typed);
  if (found) return found;
  const names = stubs.map(({ name }) => name);
  const hint = plain(didYouMean(typed, names)) || `${inlineCode(LISTS[noun])} shows yours.`;
  throw new Problem(`There is no ${noun} ${inlineCode(shorten(typed, 100))} here. ${hint}`);
}
