import { idOf } from "../runtime/ids.ts";
import type { Button, Card } from "./card.ts";
import { plain, shorten } from "./markdown/escape.ts";
import type { MessageEvent } from "./port.ts";

export const NOTE = "This uses something that not everyone here can see, so I'm answering in your DMs.";
const NO_DM_NOTE = "This uses something that not everyone here can see, and I couldn't DM you.";

/** Whether a text is what a thread gets in place of a private answer. */
export const isNote = (text: string): boolean => text === NOTE || text.startsWith(NO_DM_NOTE);

export const SHARE = "share";
export const SHOW_ME = "show";
export const STOP = "stop";
export const ASK_AGAIN = "again";
export const SOURCES = "sources";

const button = (action: string, label: string, value: string): Button => ({ type: "button", action, label, value });

export const saysStop = (text: string): boolean => /^(stop|cancel)[.!]*$/i.test(text.trim());

/** Where a turn listens for Stop. Only its asker can name that place, and for a bot's turn anyone. */
export const stopKeyOf = ({ account, bot }: Pick<MessageEvent, "account" | "bot">): string =>
  `stop/${bot ? "" : idOf(account)}`;

export const stopButton = (turnIds: string[], event: MessageEvent): Button =>
  button(STOP, "Stop", [stopKeyOf(event), ...turnIds].join(" "));

/** How a turn ended. */
export interface Ending {
  /** The answer only says what went wrong. */
  failed?: boolean;
  retriable?: boolean;
  /** It called tools. */
  sourced?: boolean;
}

export const buttonsUnder = (turnId: string, { retriable, sourced }: Ending): Button[] => [
  ...(retriable ? [button(ASK_AGAIN, "Retry", turnId)] : []),
  ...(sourced ? [button(SOURCES, "Sources", turnId)] : []),
];

export const underQuestion = (question: string, text: string): string =>
  `> ${plain(shorten(question, 200).replace(/\s+/g, " "))}\n\n${text}`;

/** A private answer as its asker sees it, away from the thread. A failure is nothing to share. */
export const privateCard = (turn: Ending & { _id: string; question: string; answer: string }): Card => ({
  text: underQuestion(turn.question, turn.answer),
  controls: [...(turn.failed ? [] : [button(SHARE, "Share", turn._id)]), ...buttonsUnder(turn._id, turn)],
});

export const showMeCard = (turnId: string): Card => ({
  text: NO_DM_NOTE,
  controls: [button(SHOW_ME, "Show me", turnId)],
});
