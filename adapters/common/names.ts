// Mentions as words that a person or a model can read.
import { LRUCache } from "lru-cache";
import type { Mention } from "../../src/messaging/port.ts";
import { unlessAborted } from "../../src/runtime/outbound.ts";

export type Kind = "account" | "group" | "channel";

/** Gives the word for a mention. `label` is its name, if that is at hand. */
export type Namer = (kind: Kind, id: string, label?: string) => string;

/** Whoever reads a message may not be allowed to know what such a channel is called. */
export const PRIVATE_CHANNEL = "private-channel";

/** An ack is due in 3 s, and an id is better than a lost event. */
const PATIENCE_MS = 1000;
const FRESH_MS = 600_000;
/** Overheard messages and histories must not use up the calls that identify askers. */
const SPARE_LOOKUPS = { most: 30, perMs: 60_000 };
const MOST_LOOKUPS_IN_A_TEXT = 25;

export const asWritten: Namer = (kind, id, label) => (kind === "channel" ? "#" : "@") + (label || id);

export type Names = ReturnType<typeof createNames>;

export function createNames(
  qualify: (id: string) => string,
  lookUp: (kind: Kind, id: string) => Promise<string | undefined>,
) {
  const names = new LRUCache<string, string, Kind>({
    max: 10_000,
    ttl: FRESH_MS,
    fetchMethod: async (id, _stale, { context }) => (await lookUp(context, id)) ?? "",
  });
  const tried = new LRUCache<string, true>({ max: 1000, ttl: SPARE_LOOKUPS.perMs, ttlAutopurge: true });

  async function learn(unknown: Map<string, Kind>, urgent: boolean): Promise<void> {
    const lookups = [...unknown].slice(0, MOST_LOOKUPS_IN_A_TEXT).map(([id, context]) => {
      if (!urgent && !tried.has(id) && tried.size >= SPARE_LOOKUPS.most) return undefined;
      tried.set(id, true);
      return names.fetch(id, { context });
    });
    await unlessAborted(Promise.allSettled(lookups), AbortSignal.timeout(PATIENCE_MS)).catch(() => {});
  }

  function spell<T>(write: (name: Namer) => T) {
    const [unknown, owners] = [new Map<string, Kind>(), new Map<string, string>()];
    const mentioned: Mention[] = [];
    const value = write((kind, id, label) => {
      const name = label || names.get(id);
      if (name === undefined) unknown.set(id, kind);
      // A command's options are split at spaces, and two people may have one name.
      const word = asWritten(kind, id, name?.trim().replace(/\s+/g, "_"));
      let text = word;
      for (let count = 2; (owners.get(text) ?? id) !== id; count++) text = `${word}~${count}`;
      owners.set(text, id);
      mentioned.push({ id: qualify(id), text });
      return text;
    });
    return { value, mentioned: mentioned.length ? mentioned : undefined, unknown };
  }

  return {
    /**
     * Calls `write`, and again if it met names that had to be looked up. One that cannot be found stays an id. It is
     * `urgent` when someone is speaking to the bot.
     */
    async read<T>(write: (name: Namer) => T, urgent = false): Promise<{ value: T; mentioned?: Mention[] }> {
      const first = spell(write);
      if (!first.unknown.size) return first;
      await learn(first.unknown, urgent);
      return spell(write);
    },
    known: (id: string): string | undefined => names.peek(id) || undefined,
    forget: (id: string): void => void names.delete(id),
  };
}
