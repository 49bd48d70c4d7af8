import { type RawFile, RESTJSONErrorCodes, type RESTPostAPIChannelMessageJSONBody, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Attachment, Card } from "../../src/messaging/card.ts";
import type { Address, Posted, PostKey } from "../../src/messaging/port.ts";
import { type Api, refusedWith, tolerate } from "./api.ts";
import type { FindEarlier, Likeness } from "./earlier.ts";
import { bare, tagged } from "./ids.ts";
import { messageBody } from "./render.ts";
import type { Destination, Threads } from "./threads.ts";

const created = z.object({ id: z.string(), channel_id: z.string() });

type Body = RESTPostAPIChannelMessageJSONBody;

export type Posts = ReturnType<typeof createPosts>;

export function createPosts(api: Api, threads: Threads, findEarlier: FindEarlier) {
  const dms = new LRUCache<string, string>({ max: 10_000 });

  async function dmWith(account: string): Promise<string> {
    const open = () => api.post(Routes.userChannels(), { body: { recipient_id: bare(account) } });
    const channel = dms.get(account) ?? created.pick({ id: true }).parse(await open()).id;
    dms.set(account, channel);
    return channel;
  }

  async function destinationOf(to: Address): Promise<Destination> {
    if ("account" in to) return { channel: await dmWith(to.account) };
    return to.thread ? threads.destination(bare(to.channel), to.thread) : { channel: bare(to.channel) };
  }

  /** Discord does the looking: a nonce that it saw in the last few minutes returns the earlier message. */
  async function create(
    { channel, replyTo }: Destination,
    content: Body,
    nonce?: string,
    files?: RawFile[],
  ): Promise<Posted> {
    const body: Body = {
      ...content,
      ...(nonce && { nonce, enforce_nonce: true }),
      ...(replyTo && { message_reference: { message_id: replyTo, fail_if_not_exists: false } }),
    };
    const { id, channel_id } = created.parse(await api.post(Routes.channelMessages(channel), { body, files }));
    return { channel: tagged(channel_id), id };
  }

  const send = (to: Destination, card: Card, nonce?: string) => create(to, messageBody(card), nonce);

  async function earlier({ channel, replyTo }: Destination, like: Likeness, key: string): Promise<Posted | undefined> {
    const id = await findEarlier(channel, { ...like, replyTo }, key);
    return id ? { channel: tagged(channel), id } : undefined;
  }

  async function post(to: Address, card: Card, key?: PostKey): Promise<Posted> {
    const [destination, body] = [await destinationOf(to), messageBody(card)];
    return (key?.again && (await earlier(destination, body, key.key))) || create(destination, body, key?.key);
  }

  async function upload(to: Address, { name, bytes }: Attachment, { key, again }: PostKey): Promise<void> {
    const destination = await destinationOf(to);
    if (again && (await earlier(destination, { sizes: [bytes.length] }, key))) return;
    const body = { attachments: [{ id: 0, filename: name }], allowed_mentions: { parse: [] } };
    await create(destination, body, key, [{ name, data: bytes }]);
  }

  async function edit({ channel, id }: Posted, card: Card): Promise<void> {
    const write = () => api.patch(Routes.channelMessage(bare(channel), id), { body: messageBody(card) });
    await write().catch(async (error: unknown) => {
      // A post wakes an archived thread by itself, but an edit does not.
      if (!refusedWith(error, RESTJSONErrorCodes.InvalidActionOnArchivedThread)) throw error;
      await api.patch(Routes.channel(bare(channel)), { body: { archived: false } });
      await write();
    });
  }

  async function remove({ channel, id }: Posted): Promise<void> {
    await api.delete(Routes.channelMessage(bare(channel), id)).catch(tolerate(RESTJSONErrorCodes.UnknownMessage));
  }

  return { send, post, upload, edit, remove };
}
