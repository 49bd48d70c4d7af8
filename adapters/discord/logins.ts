// Discord resets the token of a bot that logs in too often in a day. It keeps the count, so the count survives a crash.
import { setTimeout as sleep } from "node:timers/promises";
import { type IIdentifyThrottler, Routes, SimpleIdentifyThrottler } from "discord.js";
import { z } from "zod";
import type { Log } from "../../src/runtime/log.ts";
import { type Api, patiently } from "./api.ts";

/** Never spent, since other replicas may be logging in at the same moment. */
const RESERVE = 20;

const allowance = z.object({
  total: z.number(),
  remaining: z.number(),
  reset_after: z.number(),
  max_concurrency: z.number().default(1),
});
type Allowance = z.infer<typeof allowance>;

export const readAllowance = async (api: Api): Promise<Allowance> =>
  (await api.get(Routes.gatewayBot(), z.object({ session_start_limit: allowance }))).session_start_limit;

/** The first half of the day's logins are free. The rest are spread over the time until the count resets. */
export const loginPause = ({ total, remaining, reset_after }: Allowance): number =>
  remaining > total / 2 ? 0 : Math.ceil(reset_after / Math.max(1, remaining - RESERVE));

/** Paces the first login and every reconnection that cannot resume. Await `due` before opening a socket. */
export function loginPacer(api: Api, log: Log, stopped: AbortSignal): IIdentifyThrottler & { due(): Promise<void> } {
  /** Discord lets so many shards log in every 5 s. */
  let spacing: SimpleIdentifyThrottler | undefined;
  // Outlives a socket that Discord closes during the wait, or the wait would start over for ever.
  let turn: Promise<void> | undefined;

  async function pause(): Promise<void> {
    const left = await patiently(() => readAllowance(api), stopped);
    spacing ??= new SimpleIdentifyThrottler(left.max_concurrency);
    const waitMs = loginPause(left);
    if (!waitMs) return;
    log.warn({ remaining: left.remaining, waitMs }, "Discord's daily logins are running out; waiting before the next");
    await sleep(waitMs, undefined, { signal: stopped });
  }
  const due = () => (turn ??= pause());

  return {
    due,
    async waitForIdentify(shard, closed) {
      await due().catch((err: unknown) => log.debug({ err }, "could not pace a Discord login"));
      closed.throwIfAborted();
      turn = undefined;
      await spacing?.waitForIdentify(shard, closed);
    },
  };
}
