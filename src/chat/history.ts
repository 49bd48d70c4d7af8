import { shorten } from "../messaging/markdown/escape.ts";
import type { MessageEvent } from "../messaging/port.ts";
import { type Message, tokensIn } from "../model/model.ts";
import type { Line } from "./recall.ts";

export interface History {
  messages: Message[];
  /** What people and other bots wrote in them. */
  given: string[];
  private: boolean;
}

export function spokenBy({ name, account, text, files = [] }: Line): string {
  return [`${name ?? account}:`, text, ...files.map((file) => `[attached ${JSON.stringify(file.name)}]`)]
    .filter(Boolean)
    .join(" ");
}

/** It measures again after each cut, since a text may be denser at its start than on average. */
function cutTo(tokens: number, text: string): string {
  const size = tokensIn(text);
  return size <= tokens || !text ? text : cutTo(tokens, shorten(text, Math.floor((text.length * tokens) / size)));
}

/**
 * The messages that precede the question, within `tokens`: the thread's root, which is often what it is all about, and
 * then the newest. Questions that came later are left out, since they have turns of their own.
 */
export function historyOf(lines: Line[], event: MessageEvent, tokens: number): History {
  const earlier = lines.filter(({ id, at, from }) => id !== event.id && (from === "self" || at <= event.at));
  const root = event.place.thread ? earlier.splice(0, 1) : [];
  const kept: { line: Line; message: Message }[] = [];
  let left = tokens;
  for (const line of [...root, ...earlier.toReversed()]) {
    const own = line.from === "self";
    // No one message may take more than half.
    const content = cutTo(tokens / 2, own ? line.text : spokenBy(line));
    left -= tokensIn(content);
    if (left < 0) break;
    kept.push({ line, message: { role: own ? "assistant" : "user", content } });
  }
  const ordered = [...kept.slice(0, root.length), ...kept.slice(root.length).reverse()];
  const messages = ordered.map(({ message }) => message);
  const skipped = root.length + earlier.length - kept.length;
  if (skipped > 0)
    messages.splice(root.length, 0, { role: "user", content: `[${skipped} earlier messages are left out.]` });
  const given = kept.flatMap(({ line }) => (line.from === "self" || line.echo ? [] : line.text));
  return { messages, given, private: kept.some(({ line }) => line.private) };
}
