// A message as Discord sends it, and what a reader sees of it.
import { MessageType } from "discord.js";
import { z } from "zod";

export const user = z.object({
  id: z.string(),
  username: z.string(),
  global_name: z.string().nullish(),
  bot: z.boolean().optional(),
});
export const member = z.object({ nick: z.string().nullish(), roles: z.array(z.string()) });
export type User = z.infer<typeof user>;
export type Member = z.infer<typeof member>;

export const nameOf = ({ global_name, username }: User, member?: Member): string =>
  member?.nick ?? global_name ?? username;

const words = z.string().nullish();

const embed = z.object({
  author: z.object({ name: words }).optional(),
  title: words,
  description: words,
  fields: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
  footer: z.object({ text: words }).optional(),
});

const component = z.object({
  content: words,
  custom_id: words,
  get components() {
    return z.array(component).optional();
  },
});

const attachment = z.object({
  id: z.string().default(""),
  filename: z.string(),
  title: words,
  content_type: words,
  size: z.number().default(0),
  url: z.string().default(""),
});
export type Attachment = z.infer<typeof attachment>;

const body = z.object({
  content: z.string().default(""),
  embeds: z.array(embed).default([]),
  components: z.array(component).default([]),
  attachments: z.array(attachment).default([]),
});

export const message = body.extend({
  id: z.string(),
  type: z.number(),
  channel_id: z.string(),
  author: user,
  timestamp: z.string().transform(Date.parse),
  edited_timestamp: z.string().transform(Date.parse).nullish(),
  webhook_id: z.string().optional(),
  mentions: z.array(user).default([]),
  mention_roles: z.array(z.string()).default([]),
  mention_everyone: z.boolean().default(false),
  /** What a forward holds. */
  message_snapshots: z.array(z.object({ message: body })).default([]),
  get referenced_message() {
    return message.nullish();
  },
});
export type Message = z.infer<typeof message>;

const WRITTEN = [MessageType.Default, MessageType.Reply, MessageType.ChatInputCommand, MessageType.ContextMenuCommand];

/** False for Discord's own notices: pins, joins, and the stub that heads a thread. */
export const isWritten = ({ type }: Message): boolean => WRITTEN.includes(type);

export const isAutomated = ({ author, webhook_id }: Message): boolean => Boolean(author.bot || webhook_id);

/** What a message is about, given all its `text`. An alert often has no content, and says that in an embed's title. */
export const headlineOf = ({ content, embeds }: Message, text: string): string =>
  (!content && embeds.find(({ title }) => title)?.title) || text;

const componentText = ({ content, components = [] }: z.infer<typeof component>): z.infer<typeof words>[] => [
  content,
  ...components.flatMap(componentText),
];

const linesOf = ({ content, embeds, components }: z.infer<typeof body>) => [
  content,
  ...embeds.flatMap(({ author, title, description, fields, footer }) => [
    author?.name,
    title,
    description,
    ...fields.map(({ name, value }) => `${name}: ${value}`),
    footer?.text,
  ]),
  ...components.flatMap(componentText),
];

const bodiesOf = (said: Message) => [said, ...said.message_snapshots.map((snapshot) => snapshot.message)];

export const attachmentsOf = (said: Message): Attachment[] => bodiesOf(said).flatMap(({ attachments }) => attachments);

/** All of a message's words, in Discord's own syntax. */
export const textOf = (said: Message): string => bodiesOf(said).flatMap(linesOf).filter(Boolean).join("\n");

export const isBlank = (said: Message): boolean => !textOf(said) && !attachmentsOf(said).length;
