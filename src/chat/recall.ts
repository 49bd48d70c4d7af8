import { persist } from "../messaging/messenger.ts";
import type { MessageEvent, Said } from "../messaging/port.ts";
import { isNote } from "../messaging/turn-cards.ts";
import { withDeadline } from "../runtime/deadline.ts";
import { isConfirmation } from "../tools/confirm.ts";
import type { Chat } from "./services.ts";
import { conversationAt, type Turn, WAITING } from "./turns.ts";

/** An answer that lacks part of the thread, and is told so, beats one that waits out a rate limit. */
const PATIENCE_MS = 4000;

export interface Line extends Said {
  private?: boolean;
  /** It repeats what the model wrote, though not as its own message. */
  echo?: boolean;
}

export interface Recalled {
  /** Oldest first. */
  lines: Line[];
}

export const NOTHING_EARLIER: Recalled = { lines: [] };

export const opensThread = ({ id, place }: MessageEvent): boolean => place.thread === id;

/** Nothing came before it that it could be about. */
export const standsAlone = (event: MessageEvent): boolean => opensThread(event) && !event.replies;

const questionOf = ({ _id, at, account, askerName, question, attached }: Turn): Line => ({
  id: _id,
  at,
  from: "person",
  account,
  name: askerName,
  text: question,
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

/**
 * All that a turn may know of its conversation, oldest first. The platform has the public part, edits and deletions
 * included. Stored turns add the asker's private part, and stand in where the platform is not asked or does not answer.
 */
export async function recall(chat: Chat, event: MessageEvent, signal: AbortSignal): Promise<Recalled> {
  if (standsAlone(event)) return NOTHING_EARLIER;
  const { place, account } = event;
  const read = (patience: AbortSignal) => persist(patience, () => chat.messenger.on(account).history(place));
  const [said, turns] = await Promise.all([
    place.thread
      ? withDeadline(signal, PATIENCE_MS, () => new Error("the platform did not answer in time"), read).catch((err) => {
          signal.throwIfAborted();
          chat.log.warn({ err, channel: place.channel }, "a thread could not be read");
        })
      : undefined,
    chat.turns.in(conversationAt(place)),
  ]);

  const answers = (turn: Turn) => [answerOf(turn)].filter((line) => !line.private || turn.account === account);
  const gap = remark("[Some of this thread could not be read.]");
  const lines = said
    ? [...said.map(asRead), ...turns.flatMap(answers).filter((line) => line.private || line.text === WAITING)]
    : [...(place.thread ? [gap] : []), ...turns.flatMap((turn) => [questionOf(turn), ...answers(turn)])];
  return { lines: lines.sort((a, b) => a.at - b.at) };
}
