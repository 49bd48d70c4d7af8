import type { RunContext } from "../durable/runner.ts";
import { persist } from "../messaging/messenger.ts";
import { type MessageEvent, MOST_SAID, type Said } from "../messaging/port.ts";
import { isNote } from "../messaging/turn-cards.ts";
import { withDeadline } from "../runtime/deadline.ts";
import { isConfirmation } from "../tools/confirm.ts";
import type { Chat } from "./services.ts";
import { chainOf, type Summary } from "./summaries.ts";
import { conversationAt, MOST_RECALLED, type Turn, WAITING } from "./turns.ts";

/** An answer that lacks part of the thread, and is told so, beats one that waits out a rate limit. */
const PATIENCE_MS = 4000;

export interface Line extends Said {
  private?: boolean;
  /** It repeats what the model wrote, though not as its own message. */
  echo?: boolean;
}

export interface Recalled {
  /** Oldest first: the thread's root, and the latest of what no summary covers. */
  lines: Line[];
  summaries: Summary[];
  /** Between those there may be messages that were not read. */
  hasMore: boolean;
}

export const NOTHING_EARLIER: Recalled = { lines: [], summaries: [], hasMore: false };

export const opensThread = ({ id, place }: MessageEvent): boolean => place.thread === id;

/** Nothing came before it that it could be about. */
export const standsAlone = (event: MessageEvent): boolean => opensThread(event) && !event.replies;

const questionOf = ({ _id, at, account, askerName, question, attached }: Turn): Line => ({
  id: _id,
  at,
  from: "person",
  account,
  name: askerName,
  text: [question, ...(attached ?? []).map(({ name }) => `[file: ${name}]`)].filter(Boolean).join("\n"),
  files: attached,
});

const answerOf = (turn: Turn): Line => ({
  ...questionOf(turn),
  from: "self",
  text: turn.answer,
  files: undefined,
  private: turn.private && !turn.sharedBy,
});

const remark = (text: string, { id, at } = { id: "", at: 0 }): Line => ({
  id,
  at,
  from: "bot",
  account: "",
  name: "system",
  text,
});

/** A model that found a note or a card among its own words would imitate it, and promise what never comes. */
function asRead(said: Said): Line {
  if (said.from !== "self") return said;
  if (isNote(said.text)) return remark("[That was answered in private.]", said);
  if (!isConfirmation(said.text)) return said;
  return { ...remark(`[A card that asked for approval:]\n${said.text}`, said), echo: true };
}

const questionsIn = (turn: Turn): Line[] => [questionOf(turn)].filter(({ text }) => text);
const byTime = (a: Line, b: Line) => a.at - b.at;
const since = (summaries: Summary[], turns: Turn[]) => turns.filter(({ at }) => at > (summaries.at(-1)?.last.at ?? 0));

/**
 * The latest messages from the end of `summaries` on, and for a thread behind its root. Summaries serve everyone in a
 * thread, so this reads its public messages alone.
 */
export async function readConversation(
  chat: Chat,
  { place, account }: Pick<MessageEvent, "place" | "account">,
  { summaries, limit }: { summaries: Summary[]; limit: number },
  signal: AbortSignal,
): Promise<Line[]> {
  if (!place.thread) {
    const turns = since(summaries, await chat.turns.in(conversationAt(place), limit / 2));
    return turns.flatMap((turn) => [...questionsIn(turn), answerOf(turn)]).sort(byTime);
  }
  const span = { after: summaries.at(-1)?.last.id, limit };
  const said = await persist(signal, () => chat.messenger.on(account).history(place, span));
  return [...[summaries[0]?.root ?? []].flat(), ...said].map(asRead);
}

/**
 * All that a turn may know of its conversation. The platform has the public part, edits and deletions included. Stored
 * turns add the asker's private part, and stand in where the platform is not asked or does not answer.
 */
export async function recall(
  chat: Chat,
  event: MessageEvent,
  { signal, log }: Pick<RunContext, "signal" | "log">,
): Promise<Recalled> {
  if (standsAlone(event)) return NOTHING_EARLIER;
  const { place, account } = event;
  const [stored, turns] = await Promise.all([
    chat.summaries.in(conversationAt(place)),
    chat.turns.in(conversationAt(place)),
  ]);
  const summaries = chainOf(stored);
  const read = (patience: AbortSignal) => readConversation(chat, event, { summaries, limit: MOST_SAID }, patience);
  const said = place.thread
    ? await withDeadline(signal, PATIENCE_MS, () => new Error("the platform did not answer in time"), read).catch(
        (err) => {
          signal.throwIfAborted();
          log.warn({ err, channel: place.channel }, "a thread could not be read");
        },
      )
    : undefined;

  const recent = since(summaries, turns);
  const answers = (turn: Turn) => [answerOf(turn)].filter((line) => !line.private || turn.account === account);
  const gap = remark("[Some of this thread could not be read.]");
  const lines = said
    ? [...said, ...recent.flatMap(answers).filter((line) => line.private || line.text === WAITING)]
    : [...(place.thread ? [gap] : []), ...recent.flatMap((turn) => [...questionsIn(turn), ...answers(turn)])];
  // A thread that takes too long to read stays so until it has been summarised.
  const hasMore = said ? said.length > MOST_SAID : place.thread !== undefined || recent.length >= MOST_RECALLED;
  return { lines: lines.sort(byTime), summaries, hasMore };
}
