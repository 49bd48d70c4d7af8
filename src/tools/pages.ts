import { z } from "zod";
import { literal } from "../runtime/literal.ts";
import { Problem } from "../runtime/problem.ts";
import { type Tool, toolOf } from "./tool.ts";

/** Characters of a result that the model gets at once. */
export const PAGE_SIZE = 12_000;
const [MOST_MATCHES, AROUND_MATCH] = [20, 250];

const readResult = toolOf(
  "read_result",
  z.object({
    result: z.string(),
    page: z.coerce.number().int().min(1).nullish(),
    find: z.string().nullish().describe("Shows the places where this text occurs, instead of a page"),
  }),
);

/** Moves a cut back by one where it would split a surrogate pair. */
const whole = (text: string, at: number) => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at);
const between = (text: string, from: number, to: number) => text.slice(whole(text, Math.max(0, from)), whole(text, to));

/** Holds one conversation's long results, so that the model can page through them without repeating a call. */
export function pager() {
  const results = new Map<string, string>();

  function page(id: string, text: string, number: number): string {
    const pages = Math.ceil(text.length / PAGE_SIZE);
    if (number > pages) throw new Problem(`Result ${id} has only ${pages} pages.`);
    const next =
      number < pages ? ` For more, call read_result with result "${id}" and page ${number + 1}, or with find.` : "";
    return `${between(text, (number - 1) * PAGE_SIZE, number * PAGE_SIZE)}\n[Page ${number} of ${pages}.${next}]`;
  }

  function find(text: string, wanted: string): string {
    const pattern = new RegExp(literal(wanted), "gi");
    const places = Array.from(text.matchAll(pattern), ({ index }) => index);
    const shown = places.slice(0, MOST_MATCHES).map((at) => {
      return `[page ${Math.floor(at / PAGE_SIZE) + 1}] ${between(text, at - AROUND_MATCH, at + AROUND_MATCH)}`;
    });
    return [`${places.length} matches, ${shown.length} shown.`, ...shown].join("\n");
  }

  const tool = readResult("Reads more of a result that was cut.", async (args) => {
    const text = results.get(args.result);
    if (text === undefined)
      throw new Problem(`There is no result "${args.result}". There are: ${[...results.keys()]}.`);
    const found = args.find ? find(text, args.find) : page(args.result, text, args.page ?? 1);
    return { activity: "Reading on", run: async () => found };
  });

  return {
    /** A tool's result as the model should see it. */
    cut(toolName: string, id: string, text: string): string {
      if (text.length <= PAGE_SIZE || toolName === tool.name) return text;
      results.set(id, text);
      return page(id, text, 1);
    },
    tools: (): Tool[] => (results.size > 0 ? [tool] : []),
  };
}
