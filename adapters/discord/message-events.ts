// People's messages, their edits and deletions, and other bots' posts, on their way to the inbox.
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, Routes } from "discord.js";
import { z } from "zod";
import { type Inbox, type MessageEvent, type Place, Undeliverable } from "../../src/messaging/port.ts";
import type { Log } from "../../src/runtime/log.ts";
import { type Api, patiently } from "./api.ts";
import { filesOf } from "./files.ts";
import { writeHandle } from "./handle.ts";
import { placeIn, THREAD_TYPES, tagged } from "./ids.ts";
import type { Members } from "./members.ts";
import { headlineOf, isAutomated, isBlank, isWritten, type Message, member, message, nameOf } from "./message.ts";
import type { Posts } from "./posts.ts";
import type { Reader } from "./reader.ts";
import type { Threads } from "./threads.ts";

const delivery = message.extend({ guild_id: z.string().optional(), member: member.optional() });
export type Delivery = z.infer<typeof delivery>;
const deletion = z.object({
  id: z.string().optional(),
  ids: z.array(z.string()).default([]),
  channel_id: z.string(),
  guild_id: z.string().optional(),
});
const edited = z.object({ edited_timestamp: z.string() });
const channel = z.object({ type: z.number(), parent_id: z.string().nullish() });

const PAUSES_MS = [100, 1000, 5000, 15_000, 30_000, 60_000, 180_000];

interface Parts {
  api: Api;
  client: Client;
  log: Log;
  members: Members;
  posts: Posts;
  reader: Reader;
  threads: Threads;
}

function mentionsOf(said: Message, own: string[]): MessageEvent["mentions"] {
  const named = [...said.mentions.map(({ id }) => id), ...said.mention_roles];
  if (own.some((id) => named.includes(id) || id === said.referenced_message?.author.id)) return "bot";
  return named.length || said.mention_everyone ? "others" : "nobody";
}

export type MessageReceiver = ReturnType<typeof messageReceiver>;

export function messageReceiver(
  inbox: Inbox,
  { api, client, log, members, posts, reader, threads }: Parts,
  stopped: AbortSignal,
) {
  /** The channel that holds `id`, if that is a thread. */
  async function parentOf(id: string): Promise<string | undefined> {
    const known = client.channels.cache.get(id);
    if (known) return (known.isThread() && known.parentId) || undefined;
    const { type, parent_id } = await patiently(() => api.get(Routes.channel(id), channel), stopped);
    return (THREAD_TYPES.includes(type) && parent_id) || undefined;
  }

  async function placeOf(guild: string | undefined, channel: string, id: string): Promise<Place> {
    const parent = guild && (await parentOf(channel));
    return parent ? placeIn(guild, parent, channel) : placeIn(guild, channel, id);
  }

  /** Discord takes no ack and does not retry, so what could not be stored is held for some minutes. */
  async function offer(id: string, store: () => Promise<unknown> | undefined): Promise<unknown> {
    for (const pause of PAUSES_MS) {
      try {
        return await store();
      } catch (err) {
        if (err instanceof Undeliverable) throw err;
        log.warn({ err, message: id }, "could not store a Discord message; trying again");
        await sleep(pause, undefined, { signal: stopped });
      }
    }
    return store();
  }

  /** Without the content intent, a mention of the role or a reply that does not ping arrives blank. */
  async function askForMention({ id, channel_id, guild_id }: Delivery, self: string): Promise<void> {
    if (!guild_id || client.options.intents.has("MessageContent")) return;
    const text = `Discord lets me read only the messages that mention me. Please ask again with <@${self}>.`;
    await posts.send({ channel: channel_id, replyTo: id }, { text }, `hint${id}`);
  }

  /** Whether a person is speaking to the bot, in words that it can read. */
  async function isAddressed(said: Delivery): Promise<boolean> {
    if (!isWritten(said) || isAutomated(said) || isBlank(said)) return false;
    return !said.guild_id || mentionsOf(said, (await reader.in(said.guild_id)).own) === "bot";
  }

  /** Whether the inbox took it. */
  const take = (said: Delivery): Promise<unknown> => offer(said.id, () => deliver(said));

  async function deliver(said: Delivery): Promise<unknown> {
    const { id, guild_id, channel_id, author } = said;
    const automated = isAutomated(said);
    if (!isWritten(said) || author.id === client.user?.id || (automated && !guild_id)) return;
    if (guild_id && said.member) members.saw(guild_id, author, said.member);

    const { self, own, read } = await reader.in(guild_id);
    const mentions = mentionsOf(said, own);
    if (isBlank(said)) return !automated && mentions === "bot" ? askForMention(said, self) : undefined;

    const place = await placeOf(guild_id, channel_id, id);
    // The message that opens a forum post has the id of its thread, and is as top-level as a forum gets.
    if (automated && place.thread !== id) return;
    const [{ value: text, mentioned }, files] = [await read(said, place.direct || mentions === "bot"), filesOf(said)];
    if (place.thread === id && id !== channel_id) threads.expect(id, headlineOf(said, text) || (files[0]?.name ?? ""));
    const account = tagged(author.id);
    const event: MessageEvent = {
      type: "message",
      id,
      account,
      place,
      handle: writeHandle({ account }),
      text,
      at: said.timestamp,
      mentions,
      mentioned,
      ...(files.length > 0 && { files }),
      ...(said.referenced_message && { replies: true }),
      ...(automated && { bot: { name: nameOf(author, said.member) } }),
    };
    return inbox.accept(event);
  }

  return {
    isAddressed,
    take,
    created: async (payload: unknown): Promise<void> => void (await take(delivery.parse(payload))),

    /** A link's preview, a pin or a new thread updates a message too, and leaves the time of its last edit as it was. */
    async updated(payload: unknown): Promise<void> {
      if (!inbox.amend || !edited.safeParse(payload).success) return;
      const said = delivery.parse(payload);
      const { id, guild_id, channel_id, author, edited_timestamp: at } = said;
      if (!at || isAutomated(said) || isBlank(said)) return;
      const { value: text } = await (await reader.in(guild_id)).read(said);
      const change = { place: await placeOf(guild_id, channel_id, id), id, account: tagged(author.id), at, text };
      await offer(id, () => inbox.amend?.(change));
    },

    /** One message, or many at once. */
    async deleted(payload: unknown): Promise<void> {
      if (!inbox.amend) return;
      const { id: one, ids, guild_id, channel_id } = deletion.parse(payload);
      for (const id of one ? [one] : ids) {
        const change = { place: await placeOf(guild_id, channel_id, id), id, at: Date.now() };
        await offer(id, () => inbox.amend?.(change));
      }
    },
  };
}
