import type { MessageEvent } from "../messaging/port.ts";
import type { Chat } from "./services.ts";

/** Whether a top-level post that nobody addressed to the bot is answered, by its channel's `listen`. */
export async function listens({ directory, rates, log }: Chat, event: MessageEvent): Promise<boolean> {
  const { place, bot, mentions, text } = event;
  if (!text.trim() || (!bot && mentions === "others")) return false;
  const listen = (await directory.orgAt(place))?.channels.find((each) => each.id === place.channel)?.listen;
  if (listen !== "all" && !(listen === "bots" && bot)) return false;
  // So that a storm of alerts cannot run up a bill.
  const pace = await rates("listened", place.channel, event);
  if (pace === "just over") log.warn({ channel: place.channel }, "too many posts to answer this minute");
  return pace === "within";
}
