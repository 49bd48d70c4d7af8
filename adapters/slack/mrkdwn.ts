// Slack's own syntax for text: https://docs.slack.dev/messaging/formatting-message-text
import { asWritten, type Namer } from "../common/names.ts";

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

export const escapeText = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Slack links a typed `example.com`, address or phone number by itself. That reads best as it was typed. */
export function link(url: string, label?: string): string {
  if (!label) return url;
  const typed = label === url || label === url.replace(/^(https?:\/\/|mailto:)/, "") || url.startsWith("tel:");
  return typed ? label : `[${label}](${url})`;
}

const unescaped = (text: string): string => text.replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);

function token(name: Namer, target: string, label?: string): string {
  const [sigil, id] = [target.charAt(0), target.slice(1)];
  if (sigil === "@") return name("account", id, label);
  // The label may be a private channel's name, which Slack shows only to its members.
  if (sigil === "#") return name("channel", id);
  if (sigil !== "!") return link(target, label);
  if (id.startsWith("date^")) return label ?? "";
  const handle = label?.replace(/^@/, "");
  return id.startsWith("subteam^") ? name("group", id.replace("subteam^", ""), handle) : `@${handle || id}`;
}

/** Links, mentions and entities become plain Markdown. Emphasis stays as typed, since `*` is as often a wildcard. */
export const toMarkdown = (mrkdwn: string, name = asWritten): string =>
  mrkdwn.replace(/<([^<>|\s]+)(?:\|([^<>]*))?>|&\w+;/g, (found, target?: string, label?: string) =>
    target ? token(name, unescaped(target), label && unescaped(label)) : unescaped(found),
  );

export const mentionsAnyone = (mrkdwn: string): boolean => /<(@|!(channel|here|everyone|subteam))/.test(mrkdwn);

/** Matches each mention of `user`, with the space after it. */
export const mentionOf = (user: string): RegExp => new RegExp(`<@${user}(?:\\|[^<>]*)?> ?`, "g");
