import type { Card, Trigger } from "../../src/messaging/card.ts";
import { MOST_SAID, type Said, type Span } from "../../src/messaging/port.ts";
import { paint, paintMarkdown, printable } from "./paint.ts";
import { idOf, nameOf, placeOf, type Seat } from "./seat.ts";

/** One of the bot's messages. */
export interface Message {
  id: string;
  channel: string;
  thread?: string;
  /** The only account that sees it. */
  onlyFor?: string;
  card: Card;
}

/** A button or a choice, and the number that presses it. */
export interface Offer extends Trigger {
  number: number;
  label: string;
  description?: string;
  message: Message;
}

type Line = Said & { channel: string; thread?: string };

export type Board = ReturnType<typeof createBoard>;

/** What a platform's servers would remember: who said what, and which controls are on offer. */
export function createBoard() {
  const lines = new Map<string, Line>();
  const messages = new Map<string, Message>();
  const offers = new Map<string, Offer[]>();
  let lastNumber = 0;

  /** A control keeps its number through edits, and no number is used twice, so none changes its meaning. */
  function offersOf(message: Message): Offer[] {
    const before = offers.get(message.id) ?? [];
    const controls = (message.card.controls ?? []).flatMap((control): Omit<Offer, "number" | "message">[] =>
      control.type === "button" ? [control] : control.choices.map((choice) => ({ ...choice, action: control.action })),
    );
    return controls.map((control) => {
      const same = before.find(({ action, value }) => action === control.action && value === control.value);
      return { ...control, message, number: same?.number ?? ++lastNumber };
    });
  }

  return {
    get: (id: string) => messages.get(id),
    offer: (number: number) => [...offers.values()].flat().find((offer) => offer.number === number),
    hear: (line: Line) => void lines.set(line.id, line),
    history(channel: string, thread?: string, { after, before, limit = MOST_SAID }: Span = {}): Said[] {
      const all = [...lines.values()].filter((line) => line.channel === channel && line.thread === thread);
      const indexOf = (id?: string) => all.findIndex((line) => line.id === id);
      const within = all.slice(indexOf(after) + 1, indexOf(before) < 0 ? undefined : indexOf(before));
      return within.filter(({ id }, at) => id === thread || at >= within.length - limit);
    },

    /** Adds or replaces a message, and paints it. One that is not `lasting` stays out of the history. */
    put(message: Message, lasting: boolean, reader: Seat): string {
      const { id, channel, thread, card } = message;
      const at = lines.get(id)?.at ?? Date.now();
      if (lasting) lines.set(id, { id, channel, thread, at, from: "self", account: idOf("deputy"), text: card.text });
      const numbered = offersOf(message);
      messages.set(id, message);
      offers.set(id, numbered);
      return paintMessage(message, numbered, reader);
    },
    remove(id: string): void {
      for (const records of [lines, messages, offers]) records.delete(id);
    },
  };
}

function paintMessage({ card, channel, onlyFor }: Message, offers: Offer[], reader: Seat): string {
  // A schedule or a run that was waiting may speak anywhere, at any time.
  const elsewhere = !onlyFor && channel !== placeOf(reader).channel;
  const heading = [
    paint(["bold", "magenta"], "deputy"),
    elsewhere && paint("dim", `in #${nameOf(channel)}`),
    onlyFor && paint("yellow", `(only ${nameOf(onlyFor)} sees this)`),
    ...(card.notify ?? []).map((account) => paint("blue", `@${nameOf(account)}`)),
  ];
  const oneLine = (text: string) => printable(text).replaceAll("\n", " ");
  const numbered = offers.map(({ number, label, description }) => {
    const about = description ? `  ${paint("dim", oneLine(description))}` : "";
    return `  ${paint(["bold", "green"], `[${number}]`)} ${oneLine(label)}${about}`;
  });
  return [heading.filter(Boolean).join(" "), paintMarkdown(card.text), ...numbered, ""].join("\n");
}
