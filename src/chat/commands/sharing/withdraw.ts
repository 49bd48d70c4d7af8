import { nounOf } from "../../../catalog/kind.ts";
import { type Card, MAX_CHOICES } from "../../../messaging/card.ts";
import { plain } from "../../../messaging/markdown/escape.ts";
import { delivered } from "../../../messaging/messenger.ts";
import type { Entry } from "../../../operations/authoring/authoring.ts";
import { titleOf } from "../../../operations/authoring/rights.ts";
import { usersText } from "../authoring/delete.ts";
import { choicesWhere, entryNamed } from "../authoring/named.ts";
import { button } from "../authoring/pending.ts";
import type { Action, Command, Request } from "../command.ts";
import { SHARING } from "./actions.ts";

const withdrawable = ({ kept, shared, pending }: Entry) => !kept && (shared || pending);

async function question(id: string, { chat, asker }: Request): Promise<Card> {
  const { market, readers, pending, ...resource } = await chat.sharing.standing(asker, id);
  const lines = [
    `Withdraw ${titleOf(resource)}?`,
    readers && `It is published to ${readers}.`,
    pending && "The review that is under way would end.",
    "Its owner keeps it, and publishing it again takes a new review.",
  ];
  return {
    text: [lines.filter(Boolean).join(" "), ...usersText(await chat.authoring.users(asker, id))].join("\n"),
    controls: [
      button(SHARING.withdrawNow, `${id} everyone`, "Withdraw", "danger"),
      ...(market ? [button(SHARING.withdrawNow, `${id} market`, "Only from the Market")] : []),
    ],
  };
}

export const withdraw: Command = {
  name: "withdraw",
  summary: "Stop sharing something",
  options: [{ name: "name", summary: "What to withdraw", required: true, suggested: true }],
  choices: (request) => choicesWhere(request, withdrawable),
  async run({ name = "" }, request) {
    const found = await entryNamed(request, name, withdrawable, SHARING.withdraw);
    return "id" in found ? question(found.id, request) : found;
  },
};

export const withdrawPicked: Action = ({ value }, request) => question(value, request);

export const withdrawNow: Action = async ({ value }, { chat, asker }, { journal, signal }) => {
  const [id = "", word] = value.split(" ");
  const from = word === "market" ? word : "everyone";
  const at = (key: string) => ({ journal: journal.within(key), signal });
  const { owner, left, ...resource } = await chat.sharing.withdraw(asker, id, from, at("withdraw"));
  const what = `${titleOf(resource)}${from === "market" ? " from the Market" : ""}`;
  const account = owner.find((each) => chat.messenger.find(each));
  if (account)
    await delivered(
      chat.messenger.post({ account }, { text: `${plain(asker.name)} has withdrawn ${what}.` }, at("news")),
    );
  if (from === "market" || left.length === 0) return { text: `Withdrew ${what}.`, replace: true };
  const shown = left.slice(0, MAX_CHOICES);
  const choices = shown.map(({ id, kind, name }) => ({ label: `${name} (${nounOf(kind)})`, value: id }));
  return {
    text: `Withdrew ${what}. What it needed is still shared: ${shown.map(titleOf).join(", ")}.`,
    controls: [{ type: "picker", action: SHARING.withdraw, placeholder: "Withdraw one too", choices }],
    replace: true,
  };
};
