import { platformOf } from "../../identity/org.ts";
import type { Card } from "../../messaging/card.ts";
import { plain } from "../../messaging/markdown/escape.ts";
import { persist } from "../../messaging/messenger.ts";
import type { ActionEvent } from "../../messaging/port.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Chat } from "../services.ts";

/** The one thing that someone who is not a member can do. */
export async function requestAccess(
  chat: Chat,
  { account, value, place }: ActionEvent,
  signal: AbortSignal,
): Promise<Card> {
  const org = await chat.directory.orgWith(value);
  if (!org) throw new Problem("That org no longer exists.");
  const space = place.space ?? org.spaces.find((each) => platformOf(each) === platformOf(account));
  const identity = await chat.identify(account, { direct: true, channel: "", space });
  if (identity.is === "member" && identity.asker.seats.some((seat) => seat.org._id === org._id)) {
    return { text: `You are a member of ${plain(org.name)} already.` };
  }
  const profile = space ? await persist(signal, () => chat.messenger.on(account).profile(account, space)) : undefined;
  await chat.requestAccess({ account, name: profile?.name ?? account, org });
  return { text: `I've asked the admins of ${plain(org.name)}, and will DM you what they decide.` };
}
