// Slack's payloads as the port's events. `where` is the channel that the payload came from.
import type { ActionEvent, Amendment, CommandEvent, MessageEvent, Place } from "../../src/messaging/port.ts";
import type { Directory } from "./directory.ts";
import { FIELD_ACTION } from "./draw.ts";
import { incoming } from "./files.ts";
import { packHandle, threadOfBlock, unpackHandle, unpackTrigger } from "./handle.ts";
import { qualified, timeOf } from "./ids.ts";
import type { Installation } from "./installation.ts";
import { authorOf, isFromBot, isOwn, isPreview, isSpoken, type SlackMessage, signatureOf, textOf } from "./message.ts";
import { mentionOf, mentionsAnyone, toMarkdown } from "./mrkdwn.ts";
import type { BlockActions, MessagePayload, SlashCommand, ViewSubmission } from "./payloads.ts";

export function messageReader(me: Installation, { names, readFiles }: Directory) {
  const ourMention = mentionOf(me.user);

  function wordsOf(message: SlackMessage, urgent: boolean) {
    const text = message.text.replace(ourMention, "");
    // A preview would run on into the last value of a typed command.
    const attachments = message.attachments?.filter((each) => isFromBot(message) || !isPreview(each));
    return names.read((name) => textOf({ ...message, text, attachments }, name), urgent);
  }

  async function eventOf(message: MessagePayload, where: Place): Promise<MessageEvent | undefined> {
    const { ts, thread_ts: thread, channel } = message;
    const [user, fromBot] = [authorOf(message), isFromBot(message)];
    // Editing a message that mentions the bot sends `app_mention` again, with no subtype.
    if (!user || isOwn(message, me) || !isSpoken(message) || message.edited) return;
    if (fromBot && (thread || where.direct)) return;
    const named = message.text.search(ourMention) >= 0;
    const [{ value: text, mentioned }, files] = await Promise.all([
      wordsOf(message, named || where.direct),
      readFiles(message.files),
    ]);
    return {
      type: "message",
      id: ts,
      account: qualified(user),
      place: placeOf(message, where),
      handle: packHandle({ channel, user, thread }),
      text,
      at: timeOf(ts),
      mentions: named ? "bot" : mentionsAnyone(message.text) ? "others" : "nobody",
      mentioned,
      ...(files.length > 0 && { files }),
      ...(fromBot && { bot: { name: signatureOf(message) || user } }),
    };
  }

  async function amendmentOf(change: MessagePayload, where: Place): Promise<Amendment | undefined> {
    const { message: now, previous_message: before, deleted_ts } = change;
    // A deleted message that has replies stays as a tombstone.
    const gone = deleted_ts !== undefined || now?.subtype === "tombstone";
    const message = gone ? before : now;
    if (!message?.user || isFromBot(message) || isOwn(message, me)) return;
    const which = { place: placeOf(message, where), id: message.ts, account: qualified(message.user) };
    if (gone) return { ...which, at: timeOf(change.ts) };
    // A link's preview, or a new reply, changes a message too.
    if (!message.edited || message.text === before?.text) return;
    return { ...which, at: timeOf(change.ts), text: (await wordsOf(message, false)).value };
  }

  return { eventOf, amendmentOf };
}

/** Once it has replies, a top-level message names itself as its thread. */
function placeOf({ ts, thread_ts = ts }: SlackMessage, where: Place): Place {
  return { ...where, thread: where.direct && thread_ts === ts ? undefined : thread_ts };
}

export async function commandEvent(command: SlashCommand, place: Place, { names }: Directory): Promise<CommandEvent> {
  const { value, mentioned } = await names.read((name) => toMarkdown(command.text, name), true);
  const { channel_id: channel, user_id: user, response_url: responseUrl, trigger_id: triggerId } = command;
  return {
    type: "command",
    id: triggerId,
    account: qualified(user),
    place,
    handle: packHandle({ channel, user, responseUrl, triggerId, place }),
    input: value.trim(),
    mentioned,
  };
}

export function clickEvent(click: BlockActions, where: Place): ActionEvent {
  const { container, user, response_url: responseUrl, trigger_id: triggerId } = click;
  const [action] = click.actions;
  const thread = container.thread_ts ?? click.message?.thread_ts ?? threadOfBlock(action.block_id);
  const opensThread = !where.direct && !container.is_ephemeral;
  const place = { ...where, thread: thread ?? (opensThread ? container.message_ts : undefined) };
  // The root of a thread names itself as its thread, but is clicked in the channel.
  const seenIn = thread === container.message_ts ? undefined : thread;
  const origin = { channel: container.channel_id, user: user.id, thread: seenIn };
  return {
    type: "action",
    id: triggerId,
    account: qualified(user.id),
    place,
    handle: packHandle({ ...origin, responseUrl, clicked: true, triggerId, place }),
    ...unpackTrigger(action.selected_option?.value ?? action.value ?? ""),
  };
}

export function submissionEvent({ user, view }: ViewSubmission): ActionEvent | undefined {
  const { place } = unpackHandle(view.private_metadata);
  const states = Object.entries(view.state.values).map(([name, state]) => ({ name, ...state[FIELD_ACTION] }));
  const fields = states.filter(({ files }) => !files).map(({ name, value }) => [name, value ?? ""]);
  const files = incoming(states.flatMap((state) => state.files ?? []));
  return (
    place && {
      type: "action",
      id: view.id,
      account: qualified(user.id),
      place,
      handle: view.private_metadata,
      ...unpackTrigger(view.callback_id),
      fields: Object.fromEntries(fields),
      ...(files.length > 0 && { files }),
    }
  );
}
