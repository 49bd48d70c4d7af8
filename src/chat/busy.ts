import { Busy } from "../durable/queue.ts";
import type { RunContext } from "../durable/runner.ts";
import type { ChatEvent } from "../messaging/port.ts";
import { opensThread } from "./recall.ts";
import type { Chat } from "./services.ts";

/** Tells the sender of an event that it was refused. A post that the bot merely listened to needs no word. */
export async function sayBusy({ messenger }: Chat, event: ChatEvent, run: RunContext): Promise<void> {
  const card = { text: new Busy().message };
  run.log.warn({ channel: event.place.channel }, "an event was refused, since its backlog is full");
  if (run.doomed) return;
  if (event.type !== "message") return messenger.respond(event, card, run);
  const overheard = !event.place.direct && event.mentions !== "bot" && opensThread(event);
  if (!event.bot && !overheard) await messenger.post(event.place, card, run);
}
