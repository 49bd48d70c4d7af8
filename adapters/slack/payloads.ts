// What Slack sends, over either transport, cut down to what is read. Bolt gives these no types until it has routed them.
import { z } from "zod";
import { slackFile } from "./files.ts";
import { slackMessage } from "./message.ts";

const id = z.object({ id: z.string() });

const messageEvent = slackMessage.extend({
  type: z.enum(["message", "app_mention"]),
  channel: z.string(),
  /** Of `message_changed` and `message_deleted`. */
  message: slackMessage.optional().catch(undefined),
  previous_message: slackMessage.optional().catch(undefined),
  deleted_ts: z.string().optional(),
});

const eventCallback = z.object({
  type: z.literal("event_callback"),
  team_id: z.string().nullish(),
  context_team_id: z.string().nullish(),
  is_ext_shared_channel: z.boolean().optional(),
  event: z.discriminatedUnion("type", [
    messageEvent,
    z.object({ type: z.literal("user_change"), user: id }),
    z.object({ type: z.enum(["subteam_members_changed", "subteam_updated"]) }),
  ]),
});

const slashCommand = z.object({
  // The only payload without a type.
  type: z.undefined().optional(),
  command: z.string(),
  text: z.string().default(""),
  team_id: z.string(),
  channel_id: z.string(),
  user_id: z.string(),
  response_url: z.string(),
  trigger_id: z.string(),
});

const blockActions = z.object({
  type: z.literal("block_actions"),
  team: id.nullish(),
  user: id.extend({ team_id: z.string().optional() }),
  container: z.object({
    channel_id: z.string(),
    message_ts: z.string(),
    thread_ts: z.string().optional(),
    is_ephemeral: z.boolean().optional(),
  }),
  message: z.object({ thread_ts: z.string().optional() }).optional(),
  actions: z.tuple([
    z.object({
      block_id: z.string(),
      value: z.string().optional(),
      selected_option: z.object({ value: z.string() }).nullish(),
    }),
  ]),
  response_url: z.string(),
  trigger_id: z.string(),
});

const fieldState = z.object({ value: z.string().nullish(), files: z.array(slackFile).nullish() });

const viewSubmission = z.object({
  type: z.literal("view_submission"),
  user: id,
  view: id.extend({
    callback_id: z.string(),
    private_metadata: z.string(),
    state: z.object({ values: z.record(z.string(), z.record(z.string(), fieldState)) }),
  }),
});

export const payload = z.discriminatedUnion("type", [eventCallback, slashCommand, blockActions, viewSubmission]);

export type EventCallback = z.infer<typeof eventCallback>;
export type MessagePayload = z.infer<typeof messageEvent>;
export type SlashCommand = z.infer<typeof slashCommand>;
export type BlockActions = z.infer<typeof blockActions>;
export type ViewSubmission = z.infer<typeof viewSubmission>;
