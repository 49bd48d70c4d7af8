// The builder's place in a conversation. It is loaded when someone first talks to it.
import type { AgentSpec } from "../agent/kind.ts";
import type { Task } from "../agent/run-agent.ts";
import type { Asker } from "../identity/asker.ts";
import type { Answer } from "../messaging/answer.ts";
import { delivered } from "../messaging/messenger.ts";
import type { MessageEvent } from "../messaging/port.ts";
import { BUILDER_SPEC, forBuilder } from "../operations/builder/builder.ts";
import type { Sight } from "../operations/builder/reading.ts";
import { BUILDER } from "../operations/builder/stub.ts";
import type { AskForSecrets } from "../operations/builder/writing.ts";
import { MANIFEST } from "./commands/authoring/forms.ts";
import { newPending } from "./commands/authoring/pending.ts";
import { secretsCard } from "./commands/authoring/submit.ts";
import type { Chat } from "./services.ts";

const NO_DM = "I need a secret for this, and I couldn't DM you.";

export interface Builder {
  spec: AgentSpec;
  equip(task: Task, sight: Sight): Task;
  /** A person replies where they were answered, so the builder follows a turn that went to their DMs. */
  follow(turnId: string): Promise<void>;
}

export async function openBuilder(chat: Chat, asker: Asker, { place }: MessageEvent, answer: Answer): Promise<Builder> {
  const { authoring, vocabulary, messenger, turns, selections } = chat;
  // Drafts and the names of a person's resources are theirs alone.
  await answer.conceal();

  const askForSecrets: AskForSecrets = async ({ key, manifest, edits, org, wanted }, { journal, signal }) => {
    const pending = newPending(key, MANIFEST, { typed: { [MANIFEST]: manifest }, edits, org, wanted });
    await authoring.drafts.put(key, asker.account, pending);
    const [card, { to }] = [secretsCard(pending), await answer.venue()];
    if (await delivered(messenger.post(to, card, { journal: journal.within("form"), signal }))) return;
    // The buttons give nothing away, and work only for the draft's author.
    await messenger.post(place, { ...card, text: NO_DM }, { journal: journal.within("noted"), signal });
  };

  return {
    spec: BUILDER_SPEC,
    equip: (task, { visible, open, keyFor }) =>
      forBuilder(task, { authoring, asker, vocabulary, visible, open, keyFor, askForSecrets }),
    async follow(turnId) {
      const [, dm] = (await turns.get(turnId))?.conversations ?? [];
      // They may have left it while it was answering.
      const stays = dm && !place.direct && (await selections.of(asker.account, place)).includes(BUILDER.id);
      if (stays) await selections.setInterim(asker.account, { channel: dm }, BUILDER.id);
    },
  };
}
