import { delivered, type Messenger, postKeyOf } from "../messaging/messenger.ts";
import { privateCard, showMeCard } from "../messaging/turn-cards.ts";
import type { WorkflowServices } from "../workflow/frame.ts";
import { conversationAt, type Turns } from "./turns.ts";

/** What a private run says is stored as a private turn, so that Share, Show me and follow-ups serve it as any answer. */
export const confider =
  (messenger: Messenger, turns: Turns): WorkflowServices["confide"] =>
  async ({ account, name, place }, question, answer, { journal, signal }) => {
    const _id = postKeyOf(journal, "turn");
    const turn = {
      _id,
      conversations: [],
      place,
      account,
      askerName: name,
      at: Date.now(),
      question,
      answer,
      private: true,
    };
    await turns.save(turn);
    const sending = messenger.post({ account }, privateCard(turn), {
      journal: journal.within("dm"),
      signal,
    });
    if (await delivered(sending))
      await turns.save({ ...turn, conversations: (await sending).slice(0, 1).map(conversationAt) });
    else await messenger.post(place, showMeCard(_id), { journal: journal.within("note"), signal });
  };
