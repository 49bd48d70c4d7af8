import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Journal } from "../durable/journal.ts";
import { ALONE } from "../durable/replicas.ts";
import { platformOf } from "../identity/org.ts";
import { idOf } from "../runtime/ids.ts";
import { Problem } from "../runtime/problem.ts";
import { type Attachment, type Card, LARGEST_ATTACHMENT } from "./card.ts";
import { type EditBudget, editBudget } from "./edit-budget.ts";
import { allEditsOn, countedAt, whereOf, withHolds } from "./holds.ts";
import { partsOf } from "./markdown/parts.ts";
import { type Address, type Place, type Platform, type Posted, RateLimited, Undeliverable } from "./port.ts";

const TRIES = 4;
const FIRST_PAUSE_MS = 250;

/** What sending needs of the run that it is part of. */
export interface Sending {
  journal: Journal;
  signal: AbortSignal;
}

/** Where a card goes. If it is private and someone's DMs turn out to be closed, `thread` gets a button that shows it. */
export interface Venue {
  to: Address;
  thread?: Address;
}

/** The one wrapper around every call to a platform: it waits out 429s, and repeats a call whose outcome is unknown. */
export async function persist<T>(signal: AbortSignal, call: (again: boolean) => Promise<T>): Promise<T> {
  for (let failures = 0; ; ) {
    signal.throwIfAborted();
    try {
      return await call(failures > 0);
    } catch (error) {
      const limited = error instanceof RateLimited;
      if (error instanceof Undeliverable || (!limited && ++failures === TRIES)) throw error;
      await sleep(limited ? error.waitMs : FIRST_PAUSE_MS * 4 ** (failures - 1), undefined, { signal });
    }
  }
}

/** False if the platform refused for good, as it does when someone's DMs are closed. */
export const delivered = (sending: Promise<unknown>): Promise<boolean> =>
  sending.then(
    () => true,
    (error) => (error instanceof Undeliverable ? false : Promise.reject(error)),
  );

/** The key that the message posted by a journal's step carries. */
export function postKeyOf(journal: Journal, step: string): string {
  const { runId, key } = journal.address(step);
  return idOf(runId, key);
}

/** A card as messages that each fit the platform. The first notifies, and the last has the controls. */
export function cardsOf({ dialect }: Platform, { text, controls, notify }: Card): Card[] {
  return partsOf(text, dialect).map((part, at, parts) => ({
    text: part,
    notify: at === 0 ? notify : undefined,
    controls: at === parts.length - 1 ? controls : undefined,
  }));
}

export { whereOf };

export type Messenger = ReturnType<typeof messengerFor>;

/** Sends cards to whichever platform an id belongs to, once however often a run is resumed. */
export function messengerFor(connected: Platform[], replicas = ALONE) {
  const platforms = connected.map((platform) => withHolds(platform, replicas));
  const budgets = new LRUCache<string, EditBudget>({ max: 10_000 });
  const find = (id: string) => platforms.find(({ name }) => name === platformOf(id));

  function on(id: string): Platform {
    const platform = find(id);
    if (!platform) throw new Undeliverable(`Deputy is not connected to ${platformOf(id)}`);
    return platform;
  }

  return {
    find,
    on,

    /**
     * A command does not say whether another company reads the channel, and that may have changed while a run waited.
     * If the platform will not say either, assume so.
     */
    async withAudience(place: Place, signal: AbortSignal): Promise<Place> {
      if (place.direct || place.external) return place;
      const asking = persist(signal, () => on(place.channel).isExternal(place.channel));
      return { ...place, external: await asking.catch(() => true) };
    },

    budgetFor(to: Address): EditBudget {
      const platform = on(whereOf(to));
      const { name, pace } = platform;
      const key = pace.perChannel ? countedAt(platform, to) : name;
      // The turns of a thread or a DM run one at a time, so whoever has the turn has the whole of its allowance.
      const alone = pace.perChannel && ("account" in to || to.thread !== undefined);
      const share = () => (replicas.heldFor(allEditsOn(platform)) > 0 ? 0 : 1 / (alone ? 1 : replicas.count()));
      const budget = budgets.get(key) ?? editBudget(pace, share);
      budgets.set(key, budget);
      return budget;
    },

    async post(to: Address, card: Card, { journal, signal }: Sending): Promise<Posted[]> {
      const platform = on(whereOf(to));
      const posts: Posted[] = [];
      for (const [at, part] of cardsOf(platform, card).entries()) {
        const key = postKeyOf(journal, `${at}`);
        const send = (again: boolean) =>
          journal.seeThrough(platform.post(to, part, { key, again: again || journal.resumed }));
        posts.push(await journal.step(`${at}`, () => persist(signal, send)));
      }
      return posts;
    },

    /** A `Problem` says why it cannot, since a tool is what asks. */
    async upload(to: Address, file: Attachment, { journal, signal }: Sending): Promise<void> {
      if (file.bytes.length > LARGEST_ATTACHMENT)
        throw new Problem(`A file has at most ${LARGEST_ATTACHMENT / 2 ** 20} MB.`);
      const key = postKeyOf(journal, "file");
      const send = (again: boolean) =>
        journal.seeThrough(on(whereOf(to)).upload(to, file, { key, again: again || journal.resumed }));
      const sent = await journal.step("file", () => delivered(persist(signal, send)));
      if (!sent) throw new Problem("The chat platform refused the file.");
    },

    /** Answers an event so that only its sender sees it. With `replace`, the first message replaces the clicked card. */
    async respond(
      event: { account: string; handle: string },
      card: Card,
      { journal, signal }: Sending,
      replace = false,
    ) {
      const platform = on(event.account);
      for (const [at, part] of cardsOf(platform, card).entries()) {
        await journal.step(`${at}`, () =>
          persist(signal, () => platform.respond(event.handle, part, replace && at === 0)),
        );
      }
    },
  };
}
