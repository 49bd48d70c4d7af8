// The shapes and sizes that Discord answers with "Invalid Form Body".
import { z } from "zod";

const text = (min, max) =>
  z
    .string()
    .min(min)
    .max(max)
    .refine((value) => value.isWellFormed(), "half a character");
const distinct = (values) => new Set(values).size === values.length;
const snowflake = z.string().regex(/^\d{17,20}$/);
const customId = text(1, 100);

const button = z.object({ type: z.literal(2), style: z.int().min(1).max(4), label: text(1, 80), custom_id: customId });
const option = z.object({ label: text(1, 100), value: text(1, 100), description: text(0, 100).optional() });
const select = z.object({
  type: z.literal(3),
  custom_id: customId,
  placeholder: text(0, 150).optional(),
  options: z
    .array(option)
    .min(1)
    .max(25)
    .refine((all) => distinct(all.map(({ value }) => value)), "repeated value"),
});
const row = z.object({ type: z.literal(1), components: z.union([z.array(button).min(1).max(5), z.tuple([select])]) });
const customIds = (rows) => rows.flatMap(({ components }) => components.map(({ custom_id }) => custom_id));
const allowedMentions = z
  .object({ parse: z.array(z.enum(["users", "roles", "everyone"])), users: z.array(snowflake).max(100) })
  .partial()
  .refine(({ parse, users }) => !(parse?.includes("users") && users?.length), "users are both parsed and listed");

export const messageEdit = z
  .object({
    content: text(0, 2000),
    embeds: z.array(z.object({ description: text(0, 4096).optional() })).max(10),
    components: z
      .array(row)
      .max(5)
      .refine((rows) => distinct(customIds(rows)), "repeated custom_id"),
    allowed_mentions: allowedMentions,
    nonce: text(1, 25),
  })
  .partial();

export const newMessage = messageEdit
  .extend({
    files: z
      .array(z.object({ name: text(1, 1024) }))
      .max(10)
      .optional(),
  })
  .refine(
    ({ content, embeds, components, files }) =>
      content?.trim() || embeds?.length || components?.length || files?.length,
    "an empty message",
  );

export const newThread = z.object({ name: text(1, 100).refine((name) => name.trim(), "a blank name") });

const input = z.object({
  type: z.literal(4),
  custom_id: customId,
  style: z.literal([1, 2]),
  value: text(1, 4000).optional(),
});
const upload = z
  .object({
    type: z.literal(19),
    custom_id: customId,
    required: z.boolean().default(true),
    min_values: z.int().min(0).max(10).default(1),
    max_values: z.int().min(1).max(10).default(1),
  })
  .refine(({ required, min_values }) => !required || min_values > 0, "a required upload of no files");
const field = z.object({
  type: z.literal(18),
  label: text(1, 45),
  description: text(1, 100).optional(),
  component: z.union([input, upload]),
});
const modal = z.object({ custom_id: customId, title: text(1, 45), components: z.array(field).min(1).max(5) });
const choices = z.array(z.object({ name: text(1, 100), value: text(0, 100) })).max(25);

export const callback = z.discriminatedUnion("type", [
  z.object({ type: z.literal(4), data: newMessage }),
  z.object({ type: z.literal([5, 6]) }),
  z.object({ type: z.literal(7), data: messageEdit }),
  z.object({ type: z.literal(8), data: z.object({ choices }) }),
  z.object({ type: z.literal(9), data: modal }),
]);

const requiredFirst = (all) => all.every(({ required }, at) => !required || at === 0 || all[at - 1].required);
export const command = z.object({
  name: z.string().regex(/^[-_\p{Ll}\p{Lo}\p{N}]{1,32}$/u),
  description: text(1, 100),
  required: z.boolean().optional(),
  get options() {
    return z.array(command).max(25).refine(requiredFirst, "a required option follows an optional one").optional();
  },
});
