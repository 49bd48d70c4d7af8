import { z } from "zod";
import type { RunContext } from "../durable/runner.ts";
import { indexOf, search } from "../search/bm25.ts";
import { type Tool, toolOf } from "../tools/tool.ts";
import { type Condensing, condense, MOST_READ } from "./condense.ts";
import { spokenBy } from "./history.ts";
import { readConversation } from "./recall.ts";
import type { Chat } from "./services.ts";
import { chainOf } from "./summaries.ts";
import { conversationAt } from "./turns.ts";

const MOST_FOUND = 20;
const DESCRIPTION =
  "Gives the earlier part of this conversation, which is not shown in full: summaries, or the messages that match.";
const UNFINISHED = "[The messages after these are not summarised yet. Call this again for them.]";

const define = toolOf(
  "earlier_messages",
  z.object({ find: z.string().nullish().describe("Words to look for. Left out, you get summaries of it all") }),
);

/** The tool that reaches the part of a conversation that does not fit in the prompt. */
export function earlierMessages(chat: Chat, round: Condensing, { log }: RunContext): Tool {
  async function overview(signal: AbortSignal): Promise<string> {
    const whole = await condense(chat, round, { signal, log });
    const texts = chainOf(await chat.summaries.in(conversationAt(round.place))).map(({ text }) => text);
    return [...texts, ...(whole ? [] : [UNFINISHED])].join("\n\n");
  }

  async function matches(words: string, signal: AbortSignal): Promise<string> {
    const lines = await readConversation(chat, round, { summaries: [], limit: MOST_READ }, signal);
    const earlier = lines.filter(({ at }) => at < round.at);
    return search([indexOf(earlier, spokenBy)], words, MOST_FOUND)
      .map(({ item }) => item)
      .sort((a, b) => a.at - b.at)
      .map((line) => `${new Date(line.at).toISOString().slice(0, 16)} ${spokenBy(line)}`)
      .join("\n");
  }

  return define(DESCRIPTION, async ({ find }) => ({
    activity: "Reading the thread",
    run: async ({ signal }) => (await (find ? matches(find, signal) : overview(signal))) || "Nothing was found.",
  }));
}
