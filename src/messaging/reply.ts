import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Card } from "./card.ts";
import { cardsOf, type Messenger, persist, postKeyOf, type Sending, whereOf } from "./messenger.ts";
import { type Address, type Posted, RateLimited, Undeliverable } from "./port.ts";

/** One answer in one place, which grows while it is written. */
export interface Reply {
  /** Shows a draft when the platform's budget allows. It never fails, and a later draft overtakes an earlier one. */
  show(draft: () => Card): void;
  /** Makes the reply read `card`, waiting only on a real 429. A card with no text removes it. Either call may follow. */
  finish(card: Card): Promise<void>;
  posts(): Posted[];
}

interface Slot {
  posted?: Posted;
  /** It stands in for a draft that could not be edited. */
  second?: boolean;
  /** What it is known to say. */
  card?: string;
  /** A post was tried, and may have arrived. */
  tried?: boolean;
  release?: () => void;
}

/**
 * The one reply writer. The first words are posted at once and later ones are merged into edits, which serves every
 * platform alike and lets another process finish the same messages.
 */
export function openReply(messenger: Messenger, to: Address, { journal, signal }: Sending): Reply {
  const platform = messenger.on(whereOf(to));
  const budget = messenger.budgetFor(to);
  const slots: Slot[] = [];
  while (journal.peek(`${slots.length}`)) slots.push({ posted: journal.peek(`${slots.length}`) });

  let latest: (() => Card) | undefined;
  let [finishing, looping, refused] = [false, false, false];
  let drawing = Promise.resolve();

  function release() {
    for (const slot of slots) slot.release?.();
  }
  signal.addEventListener("abort", release, { once: true });

  const slotAt = (at: number): Slot => {
    slots[at] ??= {};
    return slots[at];
  };

  /** One try at making a message say `card`. */
  async function write(at: number, card: Card) {
    const [slot, json] = [slotAt(at), JSON.stringify(card)];
    if (!slot.posted) {
      const again = journal.resumed || slot.tried === true;
      const step = slot.second ? `${at}+` : `${at}`;
      try {
        const key = postKeyOf(journal, step);
        slot.posted = await journal.step(step, () => journal.seeThrough(platform.post(to, card, { key, again })));
      } catch (error) {
        if (!(error instanceof RateLimited)) slot.tried = true;
        throw error;
      }
      // A message that was found rather than posted still says what it said then.
      if (!again) slot.card = json;
    }
    if (slot.card === json) return;
    slot.card = undefined;
    signal.throwIfAborted();
    budget.spend();
    await journal.seeThrough(platform.edit(slot.posted, card));
    slot.card = json;
  }

  /** Makes a message say `card` for good. If its draft was deleted or is locked, a new message says it. */
  async function settle(at: number, card: Card): Promise<void> {
    const slot = slotAt(at);
    try {
      await persist(signal, () => write(at, card));
    } catch (error) {
      if (!(error instanceof Undeliverable) || !slot.posted || slot.second) throw error;
      slots[at] = { second: true, release: slot.release };
      await settle(at, card);
    }
  }

  /** True if the whole draft is now shown. */
  async function draw(draft: Card): Promise<boolean> {
    for (const [at, card] of cardsOf(platform, draft).entries()) {
      const slot = slotAt(at);
      if (slot.card === JSON.stringify(card)) continue;
      if (!slot.posted) slot.release ??= budget.reserve();
      if (finishing || (slot.posted ? !budget.mayAnimate() : !slot.release)) return false;
      await write(at, card);
    }
    return true;
  }

  async function animate() {
    looping = true;
    // Words that have already arrived join the first post.
    await nextTurn();
    while (latest && !finishing && !refused && !signal.aborted) {
      const draft = latest;
      const drawn = draw(draft()).catch((error) => {
        refused = error instanceof Undeliverable;
        return false;
      });
      drawing = drawn.then(() => {});
      if ((await drawn) && latest === draft) latest = undefined;
      await sleep(platform.pace.gapMs * budget.slowdown(), undefined, { ref: false });
    }
    looping = false;
  }

  return {
    show(draft) {
      if (finishing) return;
      latest = draft;
      if (!looping) void animate();
    },

    async finish(card) {
      [finishing, latest] = [true, undefined];
      await drawing;
      const cards = cardsOf(platform, card);
      try {
        for (const [at, part] of cards.entries()) await settle(at, part);
        // A draft can have been longer than the answer, as when the model was asked again after a crash.
        for (const { posted } of slots.slice(cards.length)) {
          if (posted) await persist(signal, () => platform.remove(posted)).catch(() => signal.throwIfAborted());
        }
      } finally {
        finishing = false;
        release();
      }
    },

    posts: () => slots.flatMap(({ posted }) => posted ?? []),
  };
}
