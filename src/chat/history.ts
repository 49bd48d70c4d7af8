import { shorten } from "../messaging/markdown/escape.ts";
import { type MessageEvent, MOST_SAID } from "../messaging/port.ts";
import { type Message, tokensIn } from "../model/model.ts";
import type { Line, Recalled } from "./recall.ts";
import type { Summary } from "./summaries.ts";

/** The share of the history that summaries may take. */
const SUMMARY_SHARE = 1 / 3;
/** Summarising starts at this share of the room, so that a thread which grows by turns never has a gap. */
const NEARLY_FULL = 0.8;
/** Summarising leaves the newest messages as they are, up to this share of the room. */
const KEPT_SHARE = 0.4;
const LEFT_OUT = "[Earlier messages are left out here. The tool earlier_messages has them.]";

export interface History {
  messages: Message[];
  /** What people and other bots wrote in them. */
  given: string[];
  private: boolean;
  /** Some of the conversation is not in them word for word. */
  abridged: boolean;
  /** More of it should be summarised. */
  crowded: boolean;
  /** The tokens of the newest messages that should not be. */
  keep: number;
}

export const spokenBy = ({ from, name, account, text }: Line): string =>
  `${from === "self" ? "Deputy" : (name ?? account)}: ${text}`;

/** It measures again after each cut, since a text may be denser at its start than on average. */
export function cutTo(tokens: number, text: string): string {
  const size = tokensIn(text);
  return size <= tokens || !text ? text : cutTo(tokens, shorten(text, Math.floor((text.length * tokens) / size)));
}

/** The last of `items` that fit together. */
export function newestWithin<T>(tokens: number, items: T[], textOf: (item: T) => string): T[] {
  let left = tokens;
  const overflows = (item: T) => {
    left -= tokensIn(textOf(item));
    return left < 0;
  };
  return items.slice(items.findLastIndex(overflows) + 1);
}

const summaryText = ({ text }: Summary) => `[A summary of earlier messages:]\n${text}`;
const sizeOf = (texts: string[]) => texts.reduce((sum, text) => sum + tokensIn(text), 0);

/**
 * The messages that precede the question, within `tokens`: the thread's root, which is often what it is all about, the
 * latest summaries, and then the newest. Questions that came later are left out, since they have turns of their own.
 */
export function historyOf({ lines, summaries, hasMore }: Recalled, event: MessageEvent, tokens: number): History {
  const earlier = lines.filter(({ id, at, from }) => id !== event.id && (from === "self" || at <= event.at));
  const root = event.place.thread ? earlier.splice(0, 1) : [];
  const summed = newestWithin(tokens * SUMMARY_SHARE, summaries, summaryText).map(summaryText);
  const room = tokens - sizeOf(summed);
  // No one message may take more than half.
  const contentOf = (line: Line) => cutTo(room / 2, line.from === "self" ? line.text : spokenBy(line));
  const left = room - sizeOf(root.map(contentOf));
  const newest = newestWithin(left, earlier, contentOf);

  const kept = [...root, ...newest];
  const messageOf = (line: Line): Message => ({
    role: line.from === "self" ? "assistant" : "user",
    content: contentOf(line),
  });
  const hasGap = hasMore || newest.length < earlier.length;
  const notes = [...(summed.length < summaries.length ? [LEFT_OUT] : []), ...summed, ...(hasGap ? [LEFT_OUT] : [])];
  const fullness = Math.max(sizeOf(newest.map(contentOf)) / left, lines.length / MOST_SAID);
  return {
    messages: [
      ...root.map(messageOf),
      ...notes.map((content): Message => ({ role: "user", content })),
      ...newest.map(messageOf),
    ],
    given: kept.flatMap((line) => (line.from === "self" || line.echo ? [] : line.text)),
    private: kept.some((line) => line.private),
    abridged: hasGap || summaries.length > 0,
    crowded: hasGap || fullness > NEARLY_FULL,
    keep: left * KEPT_SHARE,
  };
}
