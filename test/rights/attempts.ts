// How each of the table's operations is tried.
import { storedRole } from "../../src/identity/person.ts";
import { until } from "../support/http.ts";
import { callAgent, execute, readSkill } from "../support/model.ts";
import { ABROAD, nameOf, TIERS } from "./cast.ts";

export interface Attempt {
  /** The end of the name of the tier's resource that it is tried on. With it, `hid` is checked against a misspelling. */
  on?: string;
  /** Sets the scene. What it returns joins the cell. */
  given?(cell): Promise<object>;
  /** Gives the last reply. A cell has the stage, `who`, `tier` and `name`. */
  act(cell): Promise<{ text: string }>;
  /** Whether it had its effect. The cell now has the reply's `text`, and what is stored `before` and `after`. */
  done(cell): boolean;
  /** One person's success would spoil or hide another's. */
  alone?: boolean;
  /** Where there is no name to misspell, the reply for something that does not exist. */
  missing?: RegExp;
  /** What `no` reads like, if not like the usual refusals. */
  refusal?: RegExp;
}

export const misspelled = (name) => `${name}x`;

const orgOf = (who) => (ABROAD.includes(who) ? "globex" : "acme");
const orgIn = ({ orgs }, name) => orgs.find((org) => org.name === name);
const personIn = ({ people }, chat, who) => people.find(({ accounts }) => accounts.includes(chat.account(who)));
const resourceIn = ({ resources }, { name, tier, who }) =>
  resources.find((each) => each.name === name && (tier !== "own" || each.ownerName === who));
const saying =
  (words, ...buttons) =>
  ({ go, who, name }) =>
    go(who, words.replace("NAME", name), ...buttons);
const pressing =
  (button) =>
  ({ press, who, card }) =>
    press(who, card, button);
const shows = (words, part) => ({ act: saying(words), done: ({ text }) => text.includes(part) });

/** Each person has one turn, in which the model tries every tool on every tier. */
function inTurn(on, call, proof): Attempt {
  const callsOf = (tier) => [nameOf(tier, on), misspelled(nameOf(tier, on))];
  const names = TIERS.flatMap(callsOf);
  async function take({ world, chat, mention, who }) {
    const asked = `${on} for ${who}.`;
    const mine = () => world.model.requests.filter((request) => request.asked.includes(asked));
    world.model.script = ({ raw, results }) => {
      const persona = /PERSONA-[\w-]+/.exec(raw)?.[0];
      return persona || results.length > 0
        ? { text: persona ?? "Done." }
        : { calls: names.flatMap((name) => call(name).calls) };
    };
    mention(who, asked);
    const turnedAway = () =>
      mine().length === 0 && chat.privateMessages(who).find(({ buttons }) => buttons.includes("Request access"));
    const { results, text } = await until(`turn of ${who}`, () => turnedAway() || mine()[1], 20_000);
    await world.core.runner.idle();
    return (name) => ({ text: text ?? results[names.indexOf(name)] });
  }
  return { on, act: async (cell) => (await cell.once(() => take(cell)))(cell.name), done: proof };
}

const withdrawal = {
  on: "bot",
  alone: true,
  done: (cell) => resourceIn(cell.before, cell)?.reviewed && !resourceIn(cell.after, cell).reviewed,
};
const deletion = {
  on: "bot",
  alone: true,
  done: (cell) => resourceIn(cell.before, cell) && !resourceIn(cell.after, cell),
};
/** The author has come as far as the question. */
const confirming = (words, button, { on, ...effect }): Attempt => ({
  ...effect,
  given: async ({ go, tier }) => ({ name: nameOf(tier, on), card: await go("author", `${words} ${nameOf(tier, on)}`) }),
  act: ({ press, who, card }) => press(who, card, button, "author"),
  missing: /no longer exists/,
});

const ticketsIn = (state, { chat, who }) => personIn(state, chat, who)?.memberships[0].subscriptions?.length ?? 0;
const subscribing = (button, change): Attempt => ({
  on: "bot",
  act: saying("market NAME", button),
  done: (cell) => Math.sign(ticketsIn(cell.after, cell) - ticketsIn(cell.before, cell)) === change,
  refusal: /agent, author at acme/,
});

const started =
  (inputs, button) =>
  async ({ go, chat, tier }) => {
    await go("member", `run ${nameOf(tier, "holdup")}${inputs}`);
    return { card: chat.publicMessages().find(({ buttons }) => buttons.includes(button)) };
  };
const announced =
  (pattern) =>
  ({ chat }) =>
    chat.publicMessages().some(({ text }) => pattern.test(text));
const onRun = (inputs, button, outcome): Attempt => ({
  given: started(inputs, button),
  act: pressing(button),
  done: outcome,
  alone: true,
  missing: /no such run/,
});

const connected = (state, who) => state.connections.some(({ name }) => name === `mail-${who}`);
const revoked = ({ before, after }, who) => connected(before, who) && !connected(after, who);
const revoke = ({ next, chat, who }, card, whose) => next(who, () => chat.pick(who, card, `mail-${whose}`));
const holds = (documents, { chat, who }) => JSON.stringify(documents).includes(`"${chat.account(who)}"`);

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

export const ATTEMPTS: Record<string, Attempt> = {
  list: {
    on: "bot",
    act: ({ go, who, once }) => once(() => go(who, "list")),
    done: ({ text, name }) => text.includes(name),
  },
  select: {
    on: "bot",
    act: saying("select NAME"),
    done: (cell) =>
      cell.after.selections.some(
        ({ account, agentId }) =>
          account === cell.chat.account(cell.who) && agentId === resourceIn(cell.after, cell)?._id,
      ),
  },
  search: { on: "docs", act: saying("search NAME"), done: ({ text, name }) => text.includes(`FACT-${name}`) },
  run: {
    on: "flow",
    act: saying("run NAME"),
    done: ({ chat, who }) =>
      [...chat.publicMessages(), ...chat.privateMessages(who)].some(({ text }) =>
        text.includes(`succeeded, started by ${who}`),
      ),
  },
  "turn: call an agent": inTurn("bot", callAgent, ({ text, name, who, tier }) => {
    const edited = who === "author" && ["org", "group", "market"].includes(tier);
    return /PERSONA-[\w-]+/.exec(text)?.[0] === `PERSONA-${name}${edited ? "-UNREVIEWED" : ""}`;
  }),
  "turn: read a skill": inTurn("skill", readSkill, ({ text, name }) => text.includes(`BODY-${name}`)),
  "turn: search a knowledge base": inTurn(
    "docs",
    (kb) => ({ calls: [["kb_retrieve", { kb, query: "says" }]] }),
    ({ text, name }) => text.includes(`FACT-${name}`),
  ),
  "turn: call a connector": inTurn(
    "api",
    (name) => execute(name, "getTicket", { id: "1" }),
    ({ text }) => text.includes("TICKET-BODY"),
  ),

  create: {
    act: ({ fill, who }) => fill(who, "create agent", { Name: "fresh", Instructions: "New" }),
    done: ({ after, who }) => resourceIn(after, { name: "fresh", tier: "own", who })?.sharedWith.length === 0,
  },
  edit: {
    on: "bot",
    act: ({ fill, who, name }) => fill(who, `edit ${name}`, { Instructions: `By ${who}` }),
    done: (cell) => resourceIn(cell.before, cell)?.latest.revision !== resourceIn(cell.after, cell)?.latest.revision,
    alone: true,
  },
  publish: {
    on: "bot",
    act: saying("publish NAME", "Ask for a review"),
    done: (cell) => resourceIn(cell.after, cell)?.pending,
    alone: true,
  },
  "Approve a review": {
    given: async ({ next, go, tier }) => ({
      name: nameOf(tier, "skill"),
      card: await next("owner", () => go("author", `publish ${nameOf(tier, "skill")}`, "Ask for a review")),
    }),
    act: pressing("Approve"),
    done: (cell) => resourceIn(cell.after, cell).sharedWith.length > 0,
    alone: true,
  },
  withdraw: { ...withdrawal, act: saying("withdraw NAME", "Withdraw") },
  Withdraw: confirming("withdraw", "Withdraw", withdrawal),
  delete: { ...deletion, act: saying("delete NAME", "Delete") },
  Delete: confirming("delete", "Delete", deletion),
  market: {
    on: "bot",
    act: saying("market NAME"),
    done: ({ text, name }) => text.includes(`About ${name}`) && !text.includes("PERSONA"),
  },
  "market: subscribe": subscribing("Subscribe", 1),
  "market: leave": subscribing("Leave", -1),

  runs: {
    async given(cell) {
      await started(" go=yes", "Cancel")(cell);
      return { id: /`(\w+)`/.exec((await cell.go("member", "runs")).text)[1] };
    },
    act: ({ go, who, id }) => go(who, `runs ${id}`),
    done: ({ text }) => text.includes("is waiting, started by member"),
    missing: /no such run/,
  },
  "Cancel a run": onRun(" go=yes", "Cancel", announced(/was cancelled/)),
  "Retry a run": onRun(
    "",
    "Retry",
    ({ chat }) => chat.publicMessages().filter(({ text }) => / failed, /.test(text)).length > 1,
  ),
  approvals: { ...shows("approvals", "holdup"), given: started(" go=yes", "Approve"), missing: /Nothing waits/ },
  "Approve a step": onRun(" go=yes", "Approve", announced(/ succeeded, /)),
  "Reject a step": onRun(" go=yes", "Reject", announced(/ was rejected, /)),

  help: shows("help", "/agent select"),
  usage: shows("usage", "You: "),
  link: { act: saying("link"), done: (cell) => holds(cell.after.linkOffers, cell) },
  console: { act: saying("console"), done: (cell) => holds(cell.after.sessions, cell) },
  "console logout": {
    act: ({ go, who }) => go(who, "console").then(() => go(who, "console logout")),
    done: (cell) => cell.text.includes("signed out") && !holds(cell.after.sessions, cell),
  },
  connections: {
    act: saying("connections"),
    done: ({ text, who }) => String(text.match(/mail-\w+/g)) === `mail-${who}`,
  },
  "connections: revoke": {
    async act(cell) {
      const card = await cell.go(cell.who, "connections");
      return card.choices.length > 0 ? revoke(cell, card, cell.who) : card;
    },
    done: (cell) => revoked(cell, cell.who),
  },
  "Revoke the author's": {
    given: async ({ go }) => ({ card: await go("author", "connections") }),
    act: (cell) => revoke(cell, cell.card, "author"),
    done: (cell) => revoked(cell, "author"),
    refusal: /not connected/,
    alone: true,
  },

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
