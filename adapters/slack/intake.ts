import { LRUCache } from "lru-cache";
import type { Inbox, MessageEvent, Place } from "../../src/messaging/port.ts";
import type { Log } from "../../src/runtime/log.ts";
import type { Directory } from "./directory.ts";
import { clickEvent, commandEvent, messageReader, submissionEvent } from "./events.ts";
import { isDm, qualified } from "./ids.ts";
import type { Installation } from "./installation.ts";
import { type EventCallback, payload } from "./payloads.ts";
import type { Receive } from "./transport.ts";

/**
 * A mention arrives as both `message` and `app_mention`. The second to come shares the first one's write, so it is
 * acknowledged only if that succeeds. A twin that goes to another replica, or a retry, is left to the inbox's key.
 */
function pairingTwins(inbox: Inbox) {
  const firsts = new LRUCache<string, { type: string; stored: Promise<boolean> }>({ max: 2000 });
  return (event: MessageEvent, type: string): Promise<boolean> => {
    const key = `${event.place.channel}/${event.id}`;
    const first = firsts.get(key);
    if (first && first.type !== type) {
      firsts.delete(key);
      return first.stored;
    }
    const stored = inbox.accept(event);
    firsts.set(key, { type, stored });
    return stored;
  };
}

/** Takes each payload to the inbox or the directory. */
export function intake(inbox: Inbox, me: Installation, directory: Directory, log: Log): Receive {
  const { eventOf, amendmentOf } = messageReader(me, directory);
  const acceptMention = pairingTwins(inbox);

  /** In a shared channel a payload's team may be its sender's, so it counts only for a token that has none. */
  function placeOf(channel: string, payloadTeam?: string | null): Place {
    const team = me.team ?? payloadTeam;
    const space = team ? qualified(team) : undefined;
    return { space, channel: qualified(channel), direct: isDm(channel) };
  }

  async function onEvent({ event, is_ext_shared_channel, context_team_id, team_id }: EventCallback) {
    if (event.type === "user_change") return directory.forgetUser(event.user.id);
    if (event.type !== "message" && event.type !== "app_mention") return directory.forgetGroups();
    const place = placeOf(event.channel, context_team_id ?? team_id);
    if (is_ext_shared_channel) place.external = true;
    if (event.subtype === "message_changed" || event.subtype === "message_deleted") {
      const change = inbox.amend && (await amendmentOf(event, place));
      return change && inbox.amend?.(change);
    }
    const message = await eventOf(event, place);
    return message && (message.mentions === "bot" ? acceptMention(message, event.type) : inbox.accept(message));
  }

  async function route(body: unknown) {
    const { data, error } = payload.safeParse(body);
    // Sending it again would not help, so it is acknowledged.
    if (!data) return log.debug({ at: error.issues[0]?.path }, "ignored a Slack payload of an unknown shape");
    switch (data.type) {
      case "event_callback":
        return onEvent(data);
      case "block_actions":
        return inbox.accept(clickEvent(data, placeOf(data.container.channel_id, data.team?.id ?? data.user.team_id)));
      case "view_submission": {
        const submission = submissionEvent(data);
        return submission && inbox.accept(submission);
      }
      default:
        return inbox.accept(await commandEvent(data, placeOf(data.channel_id, data.team_id), directory));
    }
  }

  return async (body) => {
    try {
      await route(body);
      return true;
    } catch (err) {
      log.error({ err }, "a Slack event was not stored, so it is not acknowledged");
      return false;
    }
  };
}
