import { plain, shorten } from "../../messaging/markdown/escape.ts";
import { tokenize } from "../../search/tokenize.ts";
import { originOf } from "../../tools/knowledge/citations.ts";
import { KNOWLEDGE_BASE } from "../../tools/knowledge/kind.ts";
import { reportLine } from "../../tools/knowledge/report.ts";
import type { Hit } from "../../tools/knowledge/search.ts";
import { USUAL_HITS } from "../../tools/knowledge/toolkit.ts";
import type { Command } from "./command.ts";

const EXCERPT = 280;
const MOST_REPORTS = 5;
const MOST_TROUBLES = 3;
/** Where an excerpt may begin: at a sentence, or every so often within a long one. */
const OPENINGS = /\S.{0,120}?(?:[.!?](?=\s)|[。！？]|$)|\S.{0,120}\s|\S.{0,60}/gu;

/** The stretch of a passage that has most of the query's words, and that starts with as many as it can. */
function excerptOf(passage: string, query: string): string {
  // Its opening headings are in the hit's title already.
  const text = passage
    .replace(/^(?:#{1,6} .*\n+)+(?=.)/, "")
    .replace(/\s+/g, " ")
    .trim();
  if (text.length <= EXCERPT) return text;
  const wanted = new Set(tokenize(query));
  const matches = (part: string) => new Set(tokenize(part).filter((term) => wanted.has(term))).size;
  const openings = Array.from(text.matchAll(OPENINGS), ({ 0: opening, index }) => {
    return { index, inAll: matches(text.slice(index, index + EXCERPT)), atFirst: matches(opening) };
  });
  const start = openings.sort((a, b) => b.inAll - a.inAll || b.atFirst - a.atFirst)[0]?.index ?? 0;
  return `${start > 0 ? "…" : ""}${shorten(text.slice(start), EXCERPT)}`;
}

/** Hits as a person reads them: where each is, and the part of it that matches `query`. */
export function hitsInWords(hits: Hit[], query: string): string {
  if (hits.length === 0) return "I found nothing for that in the knowledge bases. Try other words.";
  const worded = hits.map((hit) => `**${plain(shorten(originOf(hit), 200))}**\n> ${plain(excerptOf(hit.text, query))}`);
  return worded.join("\n\n");
}

export const search: Command = {
  name: "search",
  summary: "Search the knowledge bases that you can see",
  options: [{ name: "words", summary: "What to look for", required: true }],

  async run({ words = "" }, { chat: { knowledge }, visible }, { signal }) {
    // The reply is for the asker alone, so their private knowledge bases count too.
    const stubs = (await visible()).filter(({ kind }) => kind === KNOWLEDGE_BASE);
    if (stubs.length === 0) return { text: "You have no knowledge bases here." };
    const hits = await knowledge.search(stubs, words, USUAL_HITS, signal);
    const reports = hits.length > 0 ? [] : await knowledge.reportsOn(stubs);
    const gaps = reports
      .filter(({ progress, troubles }) => progress || troubles.length > 0)
      .slice(0, MOST_REPORTS)
      .map((report) => `- ${plain(`${report.name}: ${reportLine(report, MOST_TROUBLES)}`)}`);
    return { text: [hitsInWords(hits, words), ...gaps].join("\n") };
  },
};
