// A thread for each question, started when the first reply needs it.
import { type Client, RESTJSONErrorCodes, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type Api, refusalIn, refusedWith, tolerate } from "./api.ts";
import { headlineOf, message } from "./message.ts";
import type { Reader } from "./reader.ts";
import { shorten } from "./render.ts";

const { ThreadAlreadyCreatedForMessage, UnknownChannel, UnknownMessage } = RESTJSONErrorCodes;

/** Where a post goes: a channel or thread, and the message there that it answers. */
export interface Destination {
  channel: string;
  replyTo?: string;
}

export type Threads = ReturnType<typeof createThreads>;

const titleOf = (question: string): string => shorten(question.replace(/\s+/g, " ").trim() || "Question", 100);

export function createThreads(api: Api, client: Client, reader: Reader) {
  const titles = new LRUCache<string, string>({ max: 1000 });
  const settled = new LRUCache<string, Destination>({ max: 1000 });

  /**
   * Undefined when the thread exists. One that is gone and has no root fails here, so that what was meant for a
   * private thread never lands in its parent.
   */
  async function titleFor(parent: string, thread: string): Promise<string | undefined> {
    if (await api.get(Routes.channel(thread), z.object({ id: z.string() })).catch(tolerate(UnknownChannel)))
      return undefined;
    const root = await api.get(Routes.channelMessage(parent, thread), message);
    const { read } = await reader.in(client.guilds.cache.find(({ channels }) => channels.cache.has(parent))?.id);
    return titleOf(headlineOf(root, (await read(root)).value));
  }

  async function open(parent: string, thread: string): Promise<Destination> {
    const name = titles.get(thread) ?? (await titleFor(parent, thread));
    try {
      if (name) await api.post(Routes.threads(parent, thread), { body: { name } });
    } catch (error) {
      if (!refusalIn(error) || refusedWith(error, UnknownMessage)) throw error;
      // No permission, a voice channel's chat, or a server with too many threads.
      if (!refusedWith(error, ThreadAlreadyCreatedForMessage)) return { channel: parent, replyTo: thread };
    }
    return { channel: thread };
  }

  return {
    /** Notes a top-level post, which saves two requests before its first reply. */
    expect(id: string, question: string): void {
      titles.set(id, titleOf(question));
    },

    async destination(parent: string, thread: string): Promise<Destination> {
      if (client.channels.cache.has(thread)) return { channel: thread };
      const found = settled.get(thread) ?? (await open(parent, thread));
      settled.set(thread, found);
      return found;
    },
  };
}
