import { nounOf } from "../../../catalog/kind.ts";
import type { Card } from "../../../messaging/card.ts";
import { inlineCode, plain } from "../../../messaging/markdown/escape.ts";
import type { Entry } from "../../../operations/authoring/authoring.ts";
import type { Users } from "../../../operations/authoring/remove.ts";
import { titleOf } from "../../../operations/authoring/rights.ts";
import type { Action, Command, Request } from "../command.ts";
import { choicesWhere, entryNamed } from "./named.ts";
import { ACTIONS, button } from "./pending.ts";

const MOST_NAMED = 20;

const deletable = ({ kept }: Entry) => !kept;

/** The lines that name what would miss a resource, if anything would. */
export function usersText({ resources, channels, hidden }: Users): string[] {
  const named = [
    ...resources.map(({ kind, name, ownerName }) => `the ${nounOf(kind)} **${plain(`${ownerName}/${name}`)}**`),
    ...channels.map((channel) => `the channel ${inlineCode(channel)}, as its default agent`),
  ];
  const users = [
    ...named.slice(0, MOST_NAMED),
    ...(named.length > MOST_NAMED ? [`${named.length - MOST_NAMED} more`] : []),
    ...(hidden > 0 ? [`${hidden} that you cannot see`] : []),
  ];
  return users.length > 0 ? ["\nIt is in use by:", ...users.map((user) => `- ${user}`)] : [];
}

async function question(id: string, { chat, asker }: Request): Promise<Card> {
  const [users, entry] = await Promise.all([chat.authoring.users(asker, id), chat.authoring.read(asker, id)]);
  const whose = entry.own ? "" : `, which is ${plain(entry.ownerName)}'s`;
  const shared = entry.shared ? " It is shared, and everyone will lose it." : "";
  const lines = usersText(users);
  return {
    text: [`Delete ${titleOf(entry)}${whose}? This cannot be undone.${shared}`, ...lines].join("\n"),
    controls: [
      button(ACTIONS.confirm, `${id} ${users.seen}`, lines.length > 0 ? "Delete anyway" : "Delete", "danger"),
      button(ACTIONS.keep, id, "Keep it"),
    ],
  };
}

export const remove: Command = {
  name: "delete",
  summary: "Delete something that you made",
  options: [{ name: "name", summary: "What to delete", required: true, suggested: true }],
  choices: (request) => choicesWhere(request, deletable),
  async run({ name = "" }, request) {
    const found = await entryNamed(request, name, deletable, ACTIONS.delete);
    return "id" in found ? question(found.id, request) : found;
  },
};

export const deletePicked: Action = async ({ value }, request) => ({
  ...(await question(value, request)),
  replace: true,
});

export const confirmDeletion: Action = async ({ value }, request) => {
  const [id = "", seen] = value.split(" ");
  const removal = await request.chat.authoring.remove(request.asker, id, seen);
  // Otherwise it has found new users since the card was shown.
  return {
    ...(removal.removed ? { text: `Deleted ${titleOf(removal)}.` } : await question(id, request)),
    replace: true,
  };
};

export const keepIt: Action = async () => ({ text: "Nothing was deleted.", replace: true });
