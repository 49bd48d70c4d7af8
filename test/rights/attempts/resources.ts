import { until } from "../../support/http.ts";
import { callAgent, execute, readSkill } from "../../support/model.ts";
import { nameOf, TIERS } from "../cast.ts";
import { type Attempt, misspelled, personIn, pressing, resourceIn, saying } from "./attempt.ts";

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

export const onResources: Record<string, Attempt> = {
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
};
