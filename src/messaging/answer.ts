import type { Journal } from "../durable/journal.ts";
import type { Attachment, Card } from "./card.ts";
import { delivered, type Messenger, type Sending, type Venue } from "./messenger.ts";
import type { MessageEvent } from "./port.ts";
import { progressOf } from "./progress.ts";
import { openReply } from "./reply.ts";
import { buttonsUnder, type Ending, NOTE, privateCard, showMeCard, stopButton, underQuestion } from "./turn-cards.ts";

const NOTHING_MORE = "_(The model had nothing to add.)_";

/** How a turn ends: with all that the model said, or with why it `failed`. */
export interface Conclusion extends Ending {
  text: string;
}

export const hasPaused = ({ peek }: Sending["journal"]): boolean => peek("pause/0") !== undefined;

export type Answer = ReturnType<typeof openAnswer>;

/**
 * A turn's answer, which is only as public as its sources. Each pause for a card ends one stretch of it, so that what
 * follows the decision is a new message below the card.
 */
export function openAnswer(messenger: Messenger, event: MessageEvent, { journal, signal }: Sending) {
  const { place, account, text: question } = event;
  const inThread = (at: number) => openReply(messenger, place, { journal: journal.within(`thread/${at}`), signal });
  const inDm = (at: number) => openReply(messenger, { account }, { journal: journal.within(`dm/${at}`), signal });

  let stretch = 0;
  while (journal.peek(`pause/${stretch}`) !== undefined) stretch++;
  const privateSince = journal.peek<number>("private");
  /** All that the thread has of a private turn. */
  let note = privateSince === undefined ? undefined : inThread(privateSince);
  const replyNow = () => (note ? inDm : inThread)(stretch);
  let reply = replyNow();
  let [noted, stored, paused] = [Promise.resolve(), Promise.resolve(), Promise.resolve()];

  const cardFor = (text: string): Card => ({ text: note && text.trim() ? underQuestion(question, text) : text });
  const sentBefore = journal.peek<number>(`pause/${stretch - 1}`);
  const { runId: _id } = journal.address("");
  const draftOf = (text: string): Card => ({
    ...cardFor(text),
    controls: progress.isSlow() ? [stopButton([_id], event)] : undefined,
  });
  const progress = progressOf((draft) => reply.show(() => draftOf(draft())), signal, sentBefore);

  async function endStretch() {
    const { taken, sent } = progress.take();
    const [ending, key] = [reply.finish(cardFor(taken)), `pause/${stretch++}`];
    reply = replyNow();
    await Promise.all([delivered(ending), noted]);
    await journal.step(key, () => sent);
  }

  /** Leaves nothing half written, for a turn that is about to wait. */
  function pause(): Promise<void> {
    paused = paused.then(endStretch);
    return paused;
  }

  /** The thread gets `otherwise` if the last card is for a DM that is closed. Returns the DM's channel if it is not. */
  async function close(last: Card, otherwise: Card): Promise<string | undefined> {
    progress.stop();
    if (!note) return reply.finish(last).then(() => undefined);
    const reached = await delivered(reply.finish(last));
    await noted;
    // Once the DM has the answer, it does no harm if the thread refuses the note.
    await (reached ? delivered(note.finish({ text: NOTE })) : note.finish(otherwise));
    return reply.posts()[0]?.channel;
  }

  return {
    write: progress.write,
    announce: progress.announce,
    showPlan: progress.showPlan,
    cutShort: progress.cutShort,
    isPrivate: () => note !== undefined,
    pause,
    async attach(file: Attachment, own: Journal): Promise<void> {
      const toDm = note !== undefined;
      await messenger.upload(toDm ? { account } : place, file, { journal: own, signal });
      if (toDm) await journal.step("files", () => true);
    },
    hasPrivateFiles: () => journal.peek("files") !== undefined,
    /** Where a card goes. */
    venue: (): Promise<Venue> => pause().then(() => (note ? { to: { account }, thread: place } : { to: place })),

    /** Resolves once the turn is stored as private. From the moment of the call, nothing more reaches the thread. */
    conceal(): Promise<void> {
      if (place.direct || note) return stored;
      note = reply;
      reply = replyNow();
      // If this fails, `close` tries again.
      noted = note.finish({ text: NOTE }).catch(() => {});
      stored = journal.step("private", () => stretch).then(journal.flush);
      return stored;
    },

    /** Returns the DM's channel, if that is where the answer went. */
    finish({ text, ...ending }: Conclusion): Promise<string | undefined> {
      const answer = ending.failed ? text : progress.unsent(text) || NOTHING_MORE;
      const controls = buttonsUnder(_id, ending);
      const open = { text: answer, controls: controls.length > 0 ? controls : undefined };
      return close(note ? privateCard({ _id, question, answer, ...ending }) : open, showMeCard(_id));
    },

    /** Puts `text`, which anyone may read, in place of the draft. */
    abandon: (text: string) => close(cardFor(text), { text }),
  };
}
