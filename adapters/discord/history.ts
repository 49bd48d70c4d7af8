import { RESTJSONErrorCodes, Routes } from "discord.js";
import { z } from "zod";
import { MOST_SAID, type Place, type Said, type Span } from "../../src/messaging/port.ts";
import { withFileNames } from "../common/download.ts";
import { type Api, tolerate } from "./api.ts";
import { filesOf } from "./files.ts";
import { bare, isLater, tagged } from "./ids.ts";
import { isAutomated, isBlank, isWritten, type Message, message, nameOf } from "./message.ts";
import type { Reader } from "./reader.ts";

const PAGE = 100;
const page = z.array(message);

const hasSomethingToRead = (said: Message) => isWritten(said) && !isBlank(said);

/**
 * Newest first. Discord takes only one of `before` and `after`, and `after` starts from the old end, so this walks back.
 * A question whose thread has not been started yet has none.
 */
export async function latestIn(api: Api, channel: string, span: Span): Promise<Message[]> {
  const { after, limit = MOST_SAID } = span;
  const found: Message[] = [];
  while (found.length < limit) {
    const [before, wanted] = [found.at(-1)?.id ?? span.before, Math.min(PAGE, limit - found.length)];
    const sent = await api
      .get(Routes.channelMessages(channel), page, { limit: String(wanted), ...(before && { before }) })
      .catch(tolerate(RESTJSONErrorCodes.UnknownChannel));
    const within = (sent ?? []).filter(({ id }) => !after || isLater(id, after));
    found.push(...within);
    if (within.length < wanted) break;
  }
  return found;
}

/** Newest first. A page more than was asked for makes up for notices, which would let a long thread pass for a short one. */
async function latestSaid(api: Api, thread: string, span: Span): Promise<Message[]> {
  const { limit = MOST_SAID } = span;
  const latest = await latestIn(api, thread, span);
  if (latest.length < limit || latest.every(hasSomethingToRead)) return latest;
  const more = await latestIn(api, thread, { ...span, before: latest.at(-1)?.id, limit: PAGE });
  return [...latest, ...more.filter(hasSomethingToRead).slice(0, limit - latest.filter(hasSomethingToRead).length)];
}

/** Newest first. A thread has the id of its root, which lies in the parent or, for a forum post, in the thread itself. */
async function messagesOf(api: Api, parent: string, thread: string, span: Span): Promise<Message[]> {
  if (span.after) return (await latestSaid(api, thread, span)).filter(({ id }) => id !== thread);
  const rootIn = (channel: string) => api.get(Routes.channelMessage(channel, thread), message).catch(tolerate());
  const [latest, starter] = await Promise.all([latestSaid(api, thread, span), rootIn(parent)]);
  const whole = latest.length < (span.limit ?? MOST_SAID);
  const root = starter ?? latest.find(({ id }) => id === thread) ?? (whole ? undefined : await rootIn(thread));
  // On Discord one asks about a message by replying to it, so that message is part of the question.
  const opening = [root, root?.referenced_message].flatMap((one) => one ?? []);
  return [...latest.filter(({ id }) => id !== thread), ...opening];
}

/** Messages with nothing to read are left out: without the content intent, that is most of them. */
export async function readHistory(api: Api, reader: Reader, place: Place, span: Span = {}): Promise<Said[]> {
  const { space, channel, thread } = place;
  if (!space || !thread) return [];
  const { self, read } = await reader.in(bare(space));

  async function saidOf(said: Message): Promise<Said> {
    const files = filesOf(said);
    return {
      id: said.id,
      at: said.timestamp,
      from: said.author.id === self ? "self" : isAutomated(said) ? "bot" : "person",
      account: tagged(said.author.id),
      name: nameOf(said.author),
      text: withFileNames((await read(said)).value, files),
      ...(files.length > 0 && { files }),
      ...(said.edited_timestamp && { editedAt: said.edited_timestamp }),
    };
  }
  const messages = await messagesOf(api, bare(channel), thread, span);
  return (await Promise.all(messages.filter(isWritten).map(saidOf))).filter(({ text }) => text).reverse();
}
