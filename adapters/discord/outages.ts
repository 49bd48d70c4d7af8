// How far the replicas have heard Discord, and so when none of them did.
import type { Marks } from "../../src/messaging/port.ts";

const HEARD = "discord:heard";
/** The mark trails a live replica by less than this. Discord remembers a nonce for "a few minutes", so for longer. */
const SHORTEST_MS = 120_000;
/** Interrupted runs resume within seconds of an outage's end. */
const RECOVERY_MS = 600_000;

export interface Outage {
  from: number;
  to: number;
}

export type Outages = ReturnType<typeof watchOutages>;

export function watchOutages(marks: Marks) {
  let last: Outage | undefined;

  /** Every message before this time has been dealt with. At the very first start, that is now. */
  async function heardUntil(): Promise<number> {
    const [from, to] = [await marks.get(HEARD), Date.now()];
    if (from === undefined) await marks.set(HEARD, to);
    else if (to - from > SHORTEST_MS && from !== last?.from) last = { from, to };
    return from ?? to;
  }

  return {
    heardUntil,
    heard: (until: number) => marks.set(HEARD, until),
    /** The outage that is ending, or has only just ended. */
    async recent(): Promise<Outage | undefined> {
      await heardUntil();
      return last && Date.now() - last.to < RECOVERY_MS ? last : undefined;
    },
  };
}
