import { storedRole } from "../../../src/identity/person.ts";
import { ABROAD } from "../cast.ts";
import { type Attempt, orgIn, orgOf, personIn, pressing, resourceIn, saying, shows } from "./attempt.ts";

const defaultOf = (state, who) => orgIn(state, orgOf(who)).defaults?.[0]?.agent;
const bound = (state) => orgIn(state, "lab").bound?.length > 0;

function standingOf(state, chat, whom, org) {
  const membership = personIn(state, chat, whom).memberships.find(({ orgId }) => orgId === orgIn(state, org)._id);
  return membership && (membership.removed ? "removed" : storedRole(membership));
}

/** Tries `members <action>` on one of acme's people, who should then stand as `wanted` in the asker's org alone. */
const governing = (action, whom, wanted): Attempt => ({
  act: ({ go, chat, who }) => go(who, `members ${action} ${chat.account(whom)}`),
  done: ({ before, after, chat, who }) =>
    ["acme", "globex"].every(
      (org) =>
        standingOf(after, chat, whom, org) === (org === orgOf(who) ? wanted : standingOf(before, chat, whom, org)),
    ),
  alone: true,
});

export const onTheOrg: Record<string, Attempt> = {
  "help: admins' commands": { ...shows("help", "/agent members"), refusal: /agent select/ },
  "usage: who spends": { ...shows("usage", "By day"), refusal: /You: / },
  budget: {
    act: saying("budget 1M"),
    done: ({ after, who }) => String(after.budgets.map(({ _id }) => _id)) === orgIn(after, orgOf(who))._id,
    alone: true,
  },
  "budget: above the operator's": { act: saying("budget 90M"), done: ({ after }) => after.budgets.length > 0 },
  audit: {
    act: saying("audit target=minedocs"),
    done: ({ text, who }) =>
      text.includes(`${who}/minedocs`) && !text.includes(ABROAD.includes(who) ? "author" : "subscriber"),
  },
  "Export the audit log": {
    given: async ({ go }) => ({ card: await go("owner", "audit target=minedocs") }),
    act: pressing("Export"),
    done: ({ chat, who }) => chat.files(who).length > 0,
  },

  "channel show": {
    act: saying("channel show"),
    done: ({ text, who }) => new RegExp(`belongs to \\W*${orgOf(who)}`).test(text),
  },
  "channel set": {
    on: "bot",
    act: saying("channel set NAME"),
    done: (cell) =>
      defaultOf(cell.after, cell.who) && defaultOf(cell.after, cell.who) === resourceIn(cell.after, cell)?._id,
    alone: true,
  },
  "channel clear": {
    given: ({ go }) => Promise.all(["owner", "other"].map((who) => go(who, "channel set minebot"))).then(() => ({})),
    act: saying("channel clear"),
    done: ({ after, who }) => !defaultOf(after, who),
    alone: true,
  },
  "channel bind": { act: saying("channel bind lab"), done: ({ after }) => bound(after), alone: true },
  "channel unbind": {
    given: ({ go }) => go("admin", "channel bind lab").then(() => ({})),
    act: saying("channel unbind"),
    done: ({ after }) => !bound(after),
    alone: true,
  },

  "members list": {
    act: saying("members list"),
    done: ({ text, who }) =>
      text.includes(`people of ${orgOf(who)}`) && !text.includes(ABROAD.includes(who) ? "author" : "subscriber"),
  },
  "members admit": governing("admit", "gone", "member"),
  "members remove": governing("remove", "dave", "removed"),
  "members promote": governing("promote", "dave", "admin"),
  "members demote": governing("demote", "deputyadmin", "member"),
  "members promote: to owner": governing("promote", "deputyadmin", "owner"),
  "members remove: an owner": governing("remove", "coowner", "removed"),
  "members demote: an owner": governing("demote", "coowner", "admin"),
  "members promote: a stated role": governing("promote", "fixedmember", "admin"),
  "members demote: a stated role": governing("demote", "fixedadmin", "member"),
};
