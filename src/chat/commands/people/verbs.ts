import type { Choice } from "../../../messaging/card.ts";
import { inlineCode, shorten } from "../../../messaging/markdown/escape.ts";
import { nameKey } from "../../../runtime/ids.ts";
import { Problem } from "../../../runtime/problem.ts";

/** What a command's `action` can be, each with what it does. */
export function verbs<Verb extends string>(all: [verb: Verb, description: string][]) {
  return {
    choices: all.map(([verb, description]): Choice => ({ label: verb, value: verb, description })),
    /** Left out, it is the first. */
    read(typed: string | undefined): Verb {
      const found = all.find(([verb]) => typed === undefined || verb === nameKey(typed));
      if (found) return found[0];
      throw new Problem(
        `I can't ${inlineCode(shorten(typed ?? "", 50))}. Try ${all.map(([verb]) => verb).join(", ")}.`,
      );
    },
  };
}
