// Block Kit as Slack treats it: what it refuses, what a reader sees, and whom a message pings.
import { z } from "zod";

const sized = (max) => z.string().min(1).max(max);
const plain = (max) =>
  z.strictObject({ type: z.literal("plain_text"), text: sized(max), emoji: z.boolean().optional() });
const mrkdwn = z.strictObject({ type: z.literal("mrkdwn"), text: sized(3000), verbatim: z.boolean().optional() });
const distinct = (key) => (items) => {
  const values = items.map((item) => item[key]).filter(Boolean);
  return new Set(values).size === values.length;
};
const named = (type, shape) => z.strictObject({ type: z.literal(type), action_id: sized(255).optional(), ...shape });
const block = (type, shape) => z.strictObject({ type: z.literal(type), block_id: sized(255).optional(), ...shape });

const option = z.strictObject({ text: plain(75), value: sized(150), description: plain(75).optional() });
const control = z.discriminatedUnion("type", [
  named("button", { text: plain(75), value: sized(2000).optional(), style: z.enum(["primary", "danger"]).optional() }),
  named("static_select", { placeholder: plain(150), options: z.array(option).min(1).max(100) }),
]);
const messageBlocks = z
  .array(
    z.discriminatedUnion("type", [
      block("markdown", { text: z.string().regex(/\S/) }),
      block("section", { text: z.union([plain(3000), mrkdwn]) }),
      block("rich_text", { elements: z.array(z.looseObject({ type: z.string() })).min(1) }),
      block("actions", { elements: z.array(control).min(1).max(25).refine(distinct("action_id")) }),
    ]),
  )
  .refine(distinct("block_id"));

const input = block("input", {
  label: plain(2000),
  optional: z.boolean().optional(),
  element: z.union([
    named("plain_text_input", { multiline: z.boolean().optional(), initial_value: sized(3000).optional() }),
    named("file_input", { max_files: z.int().min(1).max(10).optional() }),
  ]),
});
export const modal = z.strictObject({
  type: z.literal("modal"),
  title: plain(24),
  submit: plain(24),
  callback_id: sized(255).optional(),
  private_metadata: z.string().max(3000).optional(),
  blocks: z
    .array(z.union([input, block("section", { text: plain(3000) })]))
    .max(100)
    .refine(distinct("block_id")),
});

/** Slack turns each heading and rule of a markdown block into a block of its own, and then counts. */
const drawnAs = ({ type, text }) =>
  type === "markdown" ? text.split(/^(#{1,6} .*|---)$/m).filter((part) => part.trim()).length : 1;

/** Slack's error code for a message that it would refuse. */
export function faultIn({ text, blocks = [] }) {
  if (!text && !blocks.length) return "no_text";
  if (!messageBlocks.safeParse(blocks).success) return "invalid_blocks";
  if (blocks.reduce((count, each) => count + drawnAs(each), 0) > 50) return "invalid_blocks";
  const markdown = blocks.map((each) => (each.type === "markdown" ? each.text : "")).join("");
  if (markdown.length > 12_000) return "msg_too_long";
}

/** A markdown block is not kept: what is read back is rich text. */
export const translated = (blocks) =>
  blocks?.map((each) =>
    each.type === "markdown"
      ? { type: "rich_text", elements: [{ type: "rich_text_section", elements: [{ type: "text", text: each.text }] }] }
      : each,
  );

/** The controls of a message, each with the id of its block. */
export const controlsOf = ({ blocks = [] }) =>
  blocks
    .filter(({ type }) => type === "actions")
    .flatMap(({ elements, block_id = "auto" }) => elements.map((element) => ({ ...element, block_id })));

const richText = (node) => node.text ?? node.elements.map(richText).join("");

/** With blocks, `text` is only for notifications. The line of mentions shows as `pinged` instead. */
export function textOf({ text, blocks }) {
  if (!blocks?.length) return text;
  const parts = blocks.filter(({ type }) => type !== "actions").map((each) => each.text?.text ?? richText(each));
  return parts.filter((part) => !/^(<@\w+> ?)+$/.test(part)).join("\n");
}

/** The user ids that a message pings, and "everyone". Bare words count too, since Slack may parse them. */
export function pingsIn({ text = "", blocks = [] }) {
  const parsed = blocks.map((each) =>
    each.type === "markdown" ? each.text : each.text?.type === "mrkdwn" ? each.text.text : "",
  );
  const pings = /<@(\w+)[|>]|<!(?:channel|here|everyone|group|subteam\^\w+)[|>]|(?<!\w)@(?:channel|here|everyone)\b/g;
  return Array.from([text, ...parsed].join("\n").matchAll(pings), ([, user]) => user ?? "everyone");
}

const TYPED = /(<(?:[@#][A-Z]|![a-z]|https?:|mailto:)[^<>]*>)|(https?:\/\/[^\s<>]+)|([\w.]+@\w+\.\w+)|[&<>]/g;

/** What Slack makes of typed text. Mentions and links that are already in its syntax stay as they are. */
export const typed = (text) =>
  text.replace(TYPED, (found, token, url, address) => {
    if (address) return `<mailto:${address}|${address}>`;
    const escaped = found.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    return token ?? (url ? `<${escaped}>` : escaped);
  });
