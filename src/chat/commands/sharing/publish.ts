import type { RunContext } from "../../../durable/runner.ts";
import type { Card } from "../../../messaging/card.ts";
import { inlineCode } from "../../../messaging/markdown/escape.ts";
import type { Entry } from "../../../operations/authoring/authoring.ts";
import { titleOf } from "../../../operations/authoring/rights.ts";
import type { Wish } from "../../../operations/sharing/sharing.ts";
import { idOf } from "../../../runtime/ids.ts";
import { choicesWhere, entryNamed, nameAndRest } from "../authoring/named.ts";
import { button } from "../authoring/pending.ts";
import type { Action, Command, Request } from "../command.ts";
import { SHARING } from "./actions.ts";

const publishable = ({ readOnly }: Entry) => !readOnly;

async function preview({ chat, asker }: Request, run: RunContext, id: string, words?: string): Promise<Card> {
  const { summary, wish, behind } = await chat.sharing.preview(asker, id, words);
  const review = idOf("review", run.id);
  await chat.authoring.drafts.put(review, asker.account, wish);
  const notes = behind.map((each) => `Your newer edit of ${titleOf(each)} is no part of this. Publish it by itself.`);
  return {
    text: [
      `An admin will read each of these in full, without its secrets, and then decide:\n${summary}`,
      ...notes,
    ].join("\n\n"),
    controls: [button(SHARING.ask, review, "Ask for a review", "primary")],
  };
}

export const publish: Command = {
  name: "publish",
  summary: "Share something that you made",
  options: [
    { name: "name", summary: "What to share", required: true, suggested: true },
    { name: "with", summary: "org, market, or some groups", suggested: true, ids: true },
  ],
  async choices(request, option) {
    if (option === "name") return choicesWhere(request, publishable);
    const groups = request.asker.seats.flatMap(({ org }) => org.groups.map(({ name }) => name));
    return [...new Set(["org", "market", ...groups])].map((word) => ({ label: word, value: word }));
  },
  async run(options, request, run) {
    const [name, words] = await nameAndRest(request, options.name ?? "", options.with);
    const asked = idOf("with", run.id);
    const found = await entryNamed(request, name, publishable, SHARING.publish, words && asked);
    if ("id" in found) return preview(request, run, found.id, words);
    // The words may be too long for a picker to carry.
    if (words) await request.chat.authoring.drafts.put(asked, request.asker.account, { words });
    return found;
  },
};

export const publishPicked: Action = async ({ value }, request, run) => {
  const [id = "", asked] = value.split(" ");
  const wish = asked ? await request.chat.authoring.drafts.get<Pick<Wish, "words">>(asked, request.asker.account) : {};
  return preview(request, run, id, wish.words);
};

export const askForReview: Action = async ({ value: review }, request, run) => {
  const { chat, asker } = request;
  const wish = await chat.authoring.drafts.get<Wish>(review, asker.account);
  if (await chat.sharing.publish(asker, wish, review, run))
    return { text: "The admins have been asked. I will DM you their decision.", replace: true };
  const card = await preview(request, run, wish.id, wish.words);
  return { ...card, text: `It has changed since then. ${card.text}`, replace: true };
};

export const sendPapers: Action = async ({ value }, { chat, asker }, { journal, signal }) => {
  const [review = "", orgId = ""] = value.split(" ");
  const unsent = await chat.sharing.sendPapers(asker, orgId, review, { journal: journal.within("papers"), signal });
  if (unsent.length === 0) return { text: "The files are in your DMs." };
  return {
    text: `I couldn't DM you ${unsent.map(inlineCode).join(", ")}. A file has at most 8 MB, and DMs must be open.`,
  };
};
