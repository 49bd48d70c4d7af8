import type { RunContext } from "../durable/runner.ts";
import type { MessageEvent } from "../messaging/port.ts";
import { fatesAmong } from "../tools/write.ts";
import type { Chat } from "./services.ts";
import { conversationAt } from "./turns.ts";

/** It names nothing, since the turn may be private. */
const UNKNOWN =
  "**Outcome unknown.** A change that was approved for this question was sent, and no answer came back. Please check whether it happened.";

/** A turn can end without getting back to a card that it posted, or to a write that was cut off. */
export async function tieUp(
  { approvals, messenger, summaries }: Chat,
  { place }: MessageEvent,
  run: RunContext,
): Promise<void> {
  const { id, journal, signal } = run;
  await approvals.withdrawAll(id, signal);
  // A DM may have been summarised meanwhile, without this answer.
  if (place.direct) await summaries.drop([conversationAt(place)], [id]);
  if (fatesAmong(journal.keys(), journal.peek).some(({ tried, answered }) => !tried.known && !answered))
    await messenger.post(place, { text: UNKNOWN }, { journal: journal.within("open writes"), signal });
}
