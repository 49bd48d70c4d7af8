import type { Replicas } from "../durable/replicas.ts";
import { type Address, type Platform, RateLimited } from "./port.ts";

export const whereOf = (to: Address): string => ("account" in to ? to.account : to.channel);

/** The conversation that a platform counts posts by. Where each channel has a pace of its own, so has each thread. */
export const countedAt = ({ pace }: Platform, to: Address): string =>
  pace.perChannel && "channel" in to && to.thread ? `${to.channel}/${to.thread}` : whereOf(to);

/** What a 429 on an edit holds, on a platform whose channels all share one allowance. */
export const allEditsOn = ({ name }: Platform): string => `edit ${name}`;

/** The platform, where a 429 holds the same call in every replica. A call that is held fails as that 429 did. */
export function withHolds(platform: Platform, replicas: Replicas): Platform {
  async function unlessHeld<T>(key: string, call: () => Promise<T>): Promise<T> {
    const waitMs = replicas.heldFor(key);
    if (waitMs > 0) throw new RateLimited(waitMs);
    try {
      return await call();
    } catch (error) {
      if (error instanceof RateLimited) replicas.hold(key, error.waitMs);
      throw error;
    }
  }
  const edits = (channel: string) => (platform.pace.perChannel ? `edit ${channel}` : allEditsOn(platform));

  return {
    ...platform,
    post: (to, card, key) => unlessHeld(`post ${countedAt(platform, to)}`, () => platform.post(to, card, key)),
    upload: (to, file, key) => unlessHeld(`upload ${countedAt(platform, to)}`, () => platform.upload(to, file, key)),
    edit: (message, card) => unlessHeld(edits(message.channel), () => platform.edit(message, card)),
  };
}
