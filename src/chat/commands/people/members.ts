import { storedRole } from "../../../identity/person.ts";
import { inlineCode, plain } from "../../../messaging/markdown/escape.ts";
import { aRole } from "../../../operations/people/members.ts";
import type { Member } from "../../../operations/people/roster.ts";
import { adminSeatOf, isAdmin } from "../../../operations/seats.ts";
import { nameKey } from "../../../runtime/ids.ts";
import { Problem } from "../../../runtime/problem.ts";
import type { Command } from "../command.ts";
import { verbs } from "./verbs.ts";

const MOST_LISTED = 50;

const actions = verbs([
  ["list", "Show the members, or those with a name"],
  ["admit", "Let someone in, or back in"],
  ["remove", "Shut someone out"],
  ["promote", "Make a member an admin, or an admin an owner"],
  ["demote", "Make an owner an admin, or an admin a member"],
]);

function lineOf(member: Member): string {
  const how = member.listed ? "in the manifest" : member.admitted ? "admitted" : "while the platform vouches for them";
  const standing = member.removed ? "removed" : `${storedRole(member)}, ${how}`;
  return `- **${plain(member.name)}** ${member.accounts.map(inlineCode).join(" ")}: ${standing}`;
}

function listOf(org: string, roster: Member[], typed = ""): string {
  const wanted = nameKey(typed).replace(/^@/, "");
  const found = roster.filter(({ name, accounts }) =>
    [name, ...accounts].some((each) => nameKey(each).includes(wanted)),
  );
  if (found.length === 0) return `${org} knows nobody like that.`;
  const rest = found.length - MOST_LISTED;
  const more = rest > 0 ? `\n\n…and ${rest} more. \`/agent members list <name>\` finds one.` : "";
  return `The people of ${org}:\n${found.slice(0, MOST_LISTED).map(lineOf).join("\n")}${more}`;
}

export const members: Command = {
  name: "members",
  summary: "List, admit, remove, promote or demote members",
  admin: true,
  options: [
    { name: "action", summary: "What to do. Left out, list", suggested: true },
    { name: "person", summary: "A mention, a name or an account's id", suggested: true, ids: true },
  ],

  async choices({ chat, asker }, option) {
    if (option === "action") return actions.choices;
    if (asker.seats.filter(isAdmin).length !== 1) return [];
    return (await chat.people.members.list(asker)).flatMap(({ name, accounts: [value] }) =>
      value ? [{ label: `${name} (${value})`, value }] : [],
    );
  },

  async run({ action: typed, person: whom }, { chat, asker, place }, run) {
    const [action, org, { members }] = [actions.read(typed), plain(adminSeatOf(asker).org.name), chat.people];
    if (action === "list") return { text: listOf(org, await members.list(asker), whom) };
    if (!whom) throw new Problem(`Say whom: \`/agent members ${action} <person>\``);
    const order = { asker, whom, space: place.space };
    if (action === "admit")
      return { text: `**${plain((await members.admit(order, run)).name)}** is admitted to ${org}.` };
    if (action === "remove") {
      const { name, listed } = await members.remove(order, run);
      const note = listed ? " The operator's manifest still lists them, but that does not bring them back." : "";
      return { text: `**${plain(name)}** is removed from ${org}, until an admin admits them again.${note}` };
    }
    const { name, role } = await members.move(order, action, run);
    return { text: `**${plain(name)}** is now ${aRole(role)} of ${org}.` };
  },
};
