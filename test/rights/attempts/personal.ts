import { nameOf } from "../cast.ts";
import { type Attempt, pressing, saying, shows } from "./attempt.ts";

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

export const onRunsAndAccounts: Record<string, Attempt> = {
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
};
