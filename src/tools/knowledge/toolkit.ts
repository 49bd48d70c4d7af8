import { z } from "zod";
import type { Stub } from "../../catalog/stub.ts";
import { toolOf } from "../tool.ts";
import type { Findings, Offer, Shelf, Toolkit } from "../toolkit.ts";
import { checkCitations, numbered } from "./citations.ts";
import { type KnowledgeSpec, knowledgeKind } from "./kind.ts";
import type { IndexReport } from "./report.ts";
import type { Search } from "./search.ts";

export interface Library {
  search: Search;
  reports(ids?: string[]): Promise<IndexReport[]>;
}

export const USUAL_HITS = 5;
const MOST_HITS = 20;
const MOST_NAMED = 20;
const GROUNDED = "grounded_retrieve";

const GROUNDING = `Answer only from the passages that ${GROUNDED} returns in this turn, so search before you answer.
End each claim with the number of the passage that supports it, such as [2], and keep close to that passage's wording.
If no passage supports an answer, say so. Do not list your sources: they are added for you.`;

const parameters = z.object({
  query: z.string().trim().min(1).describe("Words that the passage is likely to hold, in the documents' language"),
  kb: z.string().nullish().describe("Searches only this knowledge base"),
  top_k: z.coerce.number().int().min(1).nullish().describe(`How many passages. Default ${USUAL_HITS}`),
});
const retrieve = { plain: toolOf("kb_retrieve", parameters), grounded: toolOf(GROUNDED, parameters) };

const namesOf = (things: { name: string }[]) =>
  [...things.slice(0, MOST_NAMED).map(({ name }) => name), ...(things.length > MOST_NAMED ? ["…"] : [])].join(", ");

/** A private knowledge base would take the answer out of the channel, so it waits to be named, unless all are private. */
function scopeOf(shelf: Shelf<KnowledgeSpec>, kb?: string | null): { searched: Stub[]; passedOver: Stub[] } {
  if (kb) return { searched: [shelf.find(kb)], passedOver: [] };
  const open = shelf.stubs.filter((stub) => !stub.private);
  if (open.length === 0) return { searched: shelf.stubs, passedOver: [] };
  return { searched: open, passedOver: shelf.stubs.filter((stub) => stub.private) };
}

const review: Offer["review"] = (answer, results) => {
  const retrieved = results.filter(({ tool }) => tool === GROUNDED).map(({ text }) => text);
  // With no search made it may be a greeting, and with other tools used it may tell of work done. Neither is withheld.
  const searchedOnly = retrieved.length > 0 && results.every(({ tool }) => [GROUNDED, "read_result"].includes(tool));
  return checkCitations(answer, retrieved, { strict: searchedOnly });
};

/** Gives each passage the `next` number, and has the answer's citations follow. One of no passage is removed. */
function renumbered({ answer, results }: Findings, next: () => number): Findings {
  const marks = new Map<string, string>();
  const mark = (_: string, old: string) => marks.set(old, `[${next()}]`).get(old) ?? "";
  const follow = (cited: string) => (cited.match(/\d+/g) ?? []).map((old) => marks.get(old) ?? "").join("");
  return {
    results: results.map(({ tool, text }) => ({
      tool,
      text: tool === GROUNDED ? text.replace(/^\[(\d+)\]/gm, mark) : text,
    })),
    answer: answer.replace(/\[\d{1,3}(?: ?[,;] ?\d{1,3})*\](?!\()/g, follow),
  };
}

/** For a grounded agent whose knowledge bases are all hidden from the asker. Its answers must not pass for checked. */
export const NOTHING_TO_CITE: Offer = { tools: [], review };

export const knowledgeToolkit = ({ search, reports }: Library): Toolkit<KnowledgeSpec> => ({
  kind: knowledgeKind,
  bound: true,
  async offer(shelf, { grounded }) {
    let nextNumber = 1;
    const description = `Searches the team's documents, and gives passages with their sources.\n${shelf.listing()}`;

    async function nothingIn(searched: Stub[]): Promise<string> {
      const busy = (await reports(searched.map(({ id }) => id))).filter(({ progress }) => progress);
      return `No passage matches. Try other words.${busy.length > 0 ? ` Still being indexed: ${namesOf(busy)}.` : ""}`;
    }

    const tool = retrieve[grounded ? "grounded" : "plain"](description, async ({ query, kb, top_k }) => {
      // Calls are prepared in the model's order, again when a turn resumes, and run in any. So numbers are set aside here.
      const [first, limit] = [nextNumber, Math.min(top_k ?? USUAL_HITS, MOST_HITS)];
      nextNumber += limit;
      const { searched, passedOver } = scopeOf(shelf, kb);
      await Promise.all(searched.map((stub) => shelf.open(stub)));
      return {
        activity: `Searching ${searched.length > 3 ? "the knowledge bases" : namesOf(searched)}`,
        on: { resources: searched },
        async run({ signal }) {
          const hits = await search(searched, query, limit, signal);
          const parts =
            hits.length > 0 ? hits.map((hit, at) => numbered(hit, first + at)) : [await nothingIn(searched)];
          if (passedOver.length > 0)
            parts.push(`Not searched, being private: ${namesOf(passedOver)}. To search one, give it as "kb".`);
          return parts.join("\n\n");
        },
      };
    });
    const adopt = (findings: Findings) => renumbered(findings, () => nextNumber++);
    return { tools: [{ ...tool, quotes: true }], ...(grounded && { instructions: GROUNDING, review, adopt }) };
  },
});
