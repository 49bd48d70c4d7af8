import { z } from "zod";
import { MOST_SAID, type Place, type Said, type Span } from "../../src/messaging/port.ts";
import { withFileNames } from "../common/download.ts";
import { type SlackApi, tolerate } from "./api.ts";
import type { Directory } from "./directory.ts";
import { bare, qualified, timeOf } from "./ids.ts";
import type { Workspace } from "./installation.ts";
import {
  authorOf,
  isFromBot,
  isOwn,
  isSpoken,
  type SlackMessage,
  signatureOf,
  slackMessage,
  textOf,
} from "./message.ts";
import { mentionOf } from "./mrkdwn.ts";

/** The most that Slack takes. A thread comes oldest first, so its end is as many calls away as it has pages. */
const PAGE = 999;
const page = z.object({ messages: z.array(slackMessage).default([]) });

/** A thread, or else the latest top-level messages of a channel, oldest first. */
export async function readMessages(
  api: SlackApi,
  channel: string,
  thread?: string,
  { after, before }: Span = {},
): Promise<SlackMessage[]> {
  const method = thread ? "conversations.replies" : "conversations.history";
  const query = { channel, ts: thread, oldest: after, latest: before, limit: PAGE, include_all_metadata: true };
  // By id, since a thread's root may come again on every page.
  const found = new Map<string, SlackMessage>();
  try {
    for await (const answer of api.paginate(method, query)) {
      for (const message of page.parse(answer).messages) found.set(message.ts, message);
      if (!thread && found.size >= PAGE) break;
    }
  } catch (error) {
    tolerate("thread_not_found")(error);
  }
  if (after && thread) found.delete(thread);
  return [...found.values()].sort((a, b) => (a.ts < b.ts ? -1 : 1));
}

/** Names come from a ration of lookups, since a long thread has more authors than `users.info` has budget. */
export async function readHistory(
  { api, installation }: Workspace,
  { names, readFiles, knownName }: Directory,
  { channel, thread }: Place,
  span: Span = {},
): Promise<Said[]> {
  const [me, messages] = await Promise.all([installation(), readMessages(api, bare(channel), thread, span)]);
  const spoken = messages.filter(isSpoken);
  const kept = spoken.filter(({ ts }, at) => ts === thread || at >= spoken.length - (span.limit ?? MOST_SAID));
  const ourMention = mentionOf(me.user);

  async function read(message: SlackMessage): Promise<Said> {
    const { ts, edited } = message;
    const author = authorOf(message) ?? "unknown";
    const text = message.text.replace(ourMention, `@${me.name} `);
    const [{ value }, files] = await Promise.all([
      names.read((name) => textOf({ ...message, text }, name)),
      readFiles(message.files),
      isFromBot(message) || knownName(author) || names.read((name) => name("account", author)),
    ]);
    return {
      id: ts,
      at: timeOf(ts),
      from: isOwn(message, me) ? "self" : isFromBot(message) ? "bot" : "person",
      account: qualified(author),
      name: signatureOf(message) || knownName(author),
      text: withFileNames(value, files),
      ...(files.length > 0 && { files }),
      ...(edited?.ts && { editedAt: timeOf(edited.ts) }),
    };
  }
  // Newest first, since lookups are rationed.
  return (await Promise.all(kept.reverse().map(read))).reverse();
}
