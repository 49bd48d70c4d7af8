import { cardsOf, delivered } from "../../messaging/messenger.ts";
import type { ActionEvent } from "../../messaging/port.ts";
import { privateCard } from "../../messaging/turn-cards.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Chat } from "../services.ts";
import type { Turn } from "../turns.ts";
import type { Action } from "./command.ts";

/** A private turn is its asker's alone, and only while they are a member where they asked. */
export async function ownTurn(chat: Chat, { value, account }: ActionEvent): Promise<Turn> {
  const turn = await chat.turns.get(value);
  if (turn?.account !== account) throw new Problem("That answer is only for the person who asked.");
  if ((await chat.identify(account, turn.place)).is !== "member") throw new Problem("You no longer have access there.");
  return turn;
}

export const showMe: Action = async (event, { chat }) => privateCard(await ownTurn(chat, event));

/** What takes the place of the message with the button, which is the answer's last. */
function spent({ messenger }: Chat, turn: Turn, note: string) {
  const last = cardsOf(messenger.on(turn.account), privateCard(turn)).at(-1);
  // A file may hold far more than the answer, such as every row of a query.
  const kept = turn.files ? " Its files stay here, for you to pass on." : "";
  return { text: `${last?.text ?? ""}\n\n_${note}${kept}_`, replace: true };
}

export const share: Action = async (event, { chat }, { id, journal, signal }) => {
  const turn = await ownTurn(chat, event);
  if (!(await chat.turns.claimShare(turn._id, id))) return spent(chat, turn, "Shared in the thread already.");
  const posting = chat.messenger.post(turn.place, { text: turn.answer }, { journal: journal.within("share"), signal });
  if (await delivered(posting)) return spent(chat, turn, "Shared in the thread.");
  await chat.turns.releaseShare(turn._id);
  throw new Problem("I can no longer post in that thread.");
};
