import type { Card } from "../../messaging/card.ts";
import { inlineCode, plain } from "../../messaging/markdown/escape.ts";
import type { ActionEvent } from "../../messaging/port.ts";
import { stopKeyOf } from "../../messaging/turn-cards.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Chat } from "../services.ts";
import type { Action } from "./command.ts";
import { ownTurn } from "./share.ts";

const MOST_SOURCES = 30;

/** Stopping takes no rights, so a visitor can do it too. */
export async function stop(chat: Chat, { value, account }: ActionEvent): Promise<Card> {
  const [key = "", ...runIds] = value.split(" ");
  if (![undefined, { name: "" }].some((bot) => key === stopKeyOf({ account, bot })))
    throw new Problem("Only the person who asked can stop this.");
  await Promise.all(runIds.map((runId) => chat.signal({ runId, key }, true)));
  return { text: "Stopping. What has already been done stays done." };
}

export const askAgain: Action = async (event, { chat }) => {
  const turn = await ownTurn(chat, event);
  if (!turn.retriable) throw new Problem("Only an answer that failed can be retried.");
  return { text: (await chat.retryTurn(turn)) ? "Trying again." : "That has already been retried." };
};

/** Whoever can read an answer where it was given may see what it used. */
export const sources: Action = async (event, { chat }) => {
  const read = await chat.turns.get(event.value);
  const isOpen = read && !read.private && read.place.channel === event.place.channel && !read.place.direct;
  const turn = isOpen ? read : await ownTurn(chat, event);
  const counts = new Map<string, number>();
  for (const { agent = "", action, target, result } of await chat.audit.madeIn(turn._id)) {
    const line = `- ${inlineCode(action)}${target && ` on **${plain(target)}**`}, by ${plain(agent)}${result === "ok" ? "" : ` (${result})`}`;
    counts.set(line, (counts.get(line) ?? 0) + 1);
  }
  const lines = Array.from(counts, ([line, count]) => (count > 1 ? `${line}, ${count} times` : line));
  const more = lines.length > MOST_SOURCES ? [`…and ${lines.length - MOST_SOURCES} more.`] : [];
  return { text: ["That answer used:", ...lines.slice(0, MOST_SOURCES), ...more].join("\n") };
};
