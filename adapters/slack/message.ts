import { z } from "zod";
import { asWritten, type Namer } from "../common/names.ts";
import { blockText, joined } from "./block-text.ts";
import { slackFile } from "./files.ts";
import type { Installation } from "./installation.ts";
import { toMarkdown } from "./mrkdwn.ts";

/** Other apps fill these fields, and one odd value must not hide the rest of a message. */
const words = z
  .union([z.string(), z.number().transform(String)])
  .optional()
  .catch(undefined);

const attachment = z.object({
  pretext: words,
  author_name: words,
  title: words,
  title_link: words,
  text: words,
  fields: z
    .array(z.object({ title: words, value: words }))
    .optional()
    .catch(undefined),
  footer: words,
  fallback: words,
  from_url: words,
  is_msg_unfurl: z.boolean().optional().catch(undefined),
  blocks: z.unknown().optional(),
});

/** A message, as events and the history methods give it. */
export const slackMessage = z.object({
  ts: z.string(),
  thread_ts: z.string().optional(),
  subtype: z.string().optional(),
  user: words,
  user_profile: z.object({ display_name: words, real_name: words }).nullish(),
  bot_id: words,
  bot_profile: z.object({ name: words }).nullish(),
  username: words,
  text: z.string().catch(""),
  blocks: z.unknown().optional(),
  attachments: z.array(attachment).optional().catch(undefined),
  files: z.array(slackFile).optional().catch(undefined),
  edited: z.object({ ts: words }).optional().catch({}),
  metadata: z
    .object({ event_payload: z.object({ key: words }) })
    .optional()
    .catch(undefined),
});
export type SlackMessage = z.infer<typeof slackMessage>;

const SPOKEN = new Set([undefined, "file_share", "thread_broadcast", "me_message", "bot_message"]);

/** Something that was said, as opposed to an edit, a join or a new topic. */
export const isSpoken = ({ subtype }: SlackMessage): boolean => SPOKEN.has(subtype);

export const isFromBot = ({ bot_id, subtype, user }: SlackMessage): boolean =>
  Boolean(bot_id) || subtype === "bot_message" || user === "USLACKBOT";

/** A webhook has no user, only a bot's id. */
export const authorOf = ({ user, bot_id }: SlackMessage): string | undefined => user ?? bot_id;

export const isOwn = ({ user, bot_id }: SlackMessage, me: Installation): boolean =>
  user === me.user || (bot_id !== undefined && bot_id === me.bot);

/** The author's name, if it came with the message. */
export const signatureOf = ({ username, bot_profile, user_profile }: SlackMessage): string | undefined =>
  username || bot_profile?.name || user_profile?.display_name || user_profile?.real_name;

/** Slack's preview of a web page, which nobody typed. A quoted message is not one. */
export const isPreview = ({ from_url, is_msg_unfurl }: z.infer<typeof attachment>): boolean =>
  Boolean(from_url) && !is_msg_unfurl;

function attachmentText(part: z.infer<typeof attachment>, name: Namer): string {
  const title = part.title && part.title_link ? `<${part.title_link}|${part.title}>` : part.title;
  const fields = (part.fields ?? []).map((field) => joined([field.title, field.value], ": "));
  const legacy = joined([part.pretext, part.author_name, title, part.text, ...fields, part.footer], "\n");
  return (
    joined([toMarkdown(legacy, name), blockText(part.blocks, name)], "\n") || toMarkdown(part.fallback ?? "", name)
  );
}

/** All its words, as Markdown. A person's `text` is whole; beside a bot's blocks it is only a summary. */
export function textOf(message: SlackMessage, name = asWritten): string {
  const body = (isFromBot(message) && blockText(message.blocks, name)) || toMarkdown(message.text, name);
  return joined([body.trim(), ...(message.attachments ?? []).map((part) => attachmentText(part, name))], "\n\n");
}
