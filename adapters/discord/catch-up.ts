// Mentions and DMs that came while no replica was connected. Discord replays them only to a session that resumes.
import { type Client, Events } from "discord.js";
import { LRUCache } from "lru-cache";
import type { Marks } from "../../src/messaging/port.ts";
import type { Log } from "../../src/runtime/log.ts";
import { type Api, patiently, tolerate } from "./api.ts";
import { isConnected } from "./client.ts";
import { latestIn } from "./history.ts";
import { idAt, isLater, newestFirst } from "./ids.ts";
import type { Delivery, MessageReceiver } from "./message-events.ts";
import type { Outages } from "./outages.ts";

const MOST = { ageMs: 3_600_000, channels: 200, dms: 100, readInEach: 300, answered: 200 };
const EVERY_MS = 15_000;
/** For clocks that differ, and a message that reaches the gateway after a later one. */
const OVERLAP_MS = 15_000;
const DM = "discord:dm:";

interface Parts {
  api: Api;
  client: Client;
  log: Log;
  marks: Marks;
  messages: MessageReceiver;
  outages: Outages;
  /** When the oldest event that is still being stored arrived. */
  inHandSince(): number;
}

export function createCatchUp(
  { api, client, log, marks, messages, outages, inHandSince }: Parts,
  stopped: AbortSignal,
) {
  const noted = new LRUCache<string, true>({ max: 10_000, ttl: MOST.ageMs });
  /** Each new session of a shard follows a gap. */
  const sessions = { begun: 0, caughtUp: 0 };
  let checking = Promise.resolve();

  /** A new session is told each channel's and open thread's last message, so quiet ones cost nothing. */
  async function placesActiveAfter(after: string): Promise<{ id: string; guildId?: string }[]> {
    const active = [...client.channels.cache.values()].flatMap((channel) => {
      if (channel.isDMBased() || !channel.isTextBased() || !channel.viewable) return [];
      const { id, guildId, lastMessageId: last } = channel;
      return last && isLater(last, after) ? { id, guildId, last } : [];
    });
    const channels = active.sort((a, b) => newestFirst(a.last, b.last)).slice(0, MOST.channels);
    return [...channels, ...(await marks.latest(DM, MOST.dms)).map((id) => ({ id }))];
  }

  /** Other replicas may be doing the same, and some of it was heard before: the inbox takes each message once. */
  async function catchUp(since: number): Promise<void> {
    const after = idAt(Math.max(since, Date.now() - MOST.ageMs));
    const missed: Delivery[] = [];
    for (const { id, guildId } of await placesActiveAfter(after)) {
      stopped.throwIfAborted();
      const read = () => latestIn(api, id, { after, limit: MOST.readInEach });
      for (const message of (await patiently(read, stopped).catch(tolerate())) ?? []) {
        const said = { ...message, guild_id: guildId };
        if (await messages.isAddressed(said)) missed.push(said);
      }
    }
    let answered = 0;
    for (const said of missed.sort((a, b) => newestFirst(b.id, a.id))) {
      stopped.throwIfAborted();
      if (answered === MOST.answered) return log.warn("too many missed Discord messages; the rest get no answer");
      if (await messages.take(said).catch(tolerate())) answered++;
    }
  }

  async function check(): Promise<void> {
    if (stopped.aborted || !isConnected(client)) return;
    const { begun } = sessions;
    if (sessions.caughtUp < begun) {
      await catchUp(await outages.heardUntil());
      sessions.caughtUp = begun;
      return;
    }
    // Not the time now: a socket can be dead and look open, but an answered heartbeat came after all that went before.
    const proven = Math.min(inHandSince(), ...client.ws.shards.map((shard) => shard.lastPingTimestamp));
    if (proven > 0) await outages.heard(proven - OVERLAP_MS);
  }

  function checkSoon(): void {
    checking = checking.then(check).catch((err: unknown) => {
      if (!stopped.aborted) log.warn({ err }, "could not check for missed Discord messages; trying again");
    });
  }

  client.on(Events.ShardReady, () => {
    sessions.begun++;
    checkSoon();
  });
  const timer = setInterval(checkSoon, EVERY_MS).unref();
  stopped.addEventListener("abort", () => clearInterval(timer));

  return {
    /** Discord does not list a bot's DMs, so each is noted when a message in it goes by. */
    async note({ guild_id, channel_id }: { guild_id?: string; channel_id: string }): Promise<void> {
      if (guild_id || noted.has(channel_id)) return;
      noted.set(channel_id, true);
      await marks.set(DM + channel_id, Date.now()).catch(() => noted.delete(channel_id));
    },
    ended: () => checking,
  };
}
