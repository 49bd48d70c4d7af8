import { expect } from "vitest";
import { sleep } from "../../support/http.ts";
import { callAgent, execute } from "../../support/model.ts";
import { marker } from "../../support/world.ts";
import { inChat } from "../measure.ts";
import { times } from "../org.ts";
import { calling, command, lookUp } from "../site.ts";

/** Gives the command, and returns its reply once that can be clicked. */
async function cardFor(chat, words, reply) {
  return { card: await chat.desk.say("olivia", words, reply) };
}

const timedCommand = (words, reply, unit = "resources") =>
  inChat({ name: `/agent ${words}`, unit, run: ({ chat }) => command(chat, words, reply) });

export const turns = [
  { name: "An answer", run: ({ ask, chat }) => ask(chat) },
  { name: "With a connector call", run: calling(lookUp, "TICKET") },
  { name: "With a delegate", run: calling(callAgent("agent1"), "and so on") },
].flatMap((each) => inChat({ unit: "resources", ...each }));

const inThreadOf = (count) =>
  async function fill({ chat, scale, tidy }) {
    await tidy();
    const { thread } = chat.say("bob", "What happened last night?");
    for (let at = 1; at < count * scale; at++)
      chat.say("bob", `Message ${at} says little of use.`, { thread, bot: true });
    // Events arrive in order, so the bot has now seen them all.
    await command(chat, "help", "select");
    return { thread };
  };
const askInThread = ({ ask, chat, thread }) => ask(chat, [], { thread });

export const threads = [
  { name: "First question, short thread", count: 2, rounds: 10, prepare: inThreadOf(2) },
  { name: "First question, long thread", count: 200, rounds: 3, warmUp: 1, prepare: inThreadOf(200) },
  { name: "Later question, long thread", count: 200, rounds: 10, setUp: inThreadOf(200) },
].flatMap((each) => inChat({ unit: "messages", run: askInThread, ...each }));

const steps = times(5, (at) => ({ id: `s${at}`, title: `Step ${at}`, task: "look it up", needs: [] }));

export const plan = inChat({
  name: "Five independent steps of 1 s",
  unit: "resources",
  rounds: 3,
  warmUp: 1,
  limitMs: 1500,
  setUp: async ({ chat }) => void (await chat.desk.say("carol", "select planner", "answers you")),
  async run({ ask, chat }) {
    const worker = () => sleep(1000, { text: "FOUND" });
    const report = await ask(chat, [{ calls: [["plan", { steps }]] }], { name: "carol", worker });
    expect(report.match(/FOUND/g)).toHaveLength(steps.length);
  },
});

export const commands = [
  ...timedCommand("help", "select"),
  ...timedCommand("list", "Your agents here"),
  ...timedCommand("members", "The people of", "members"),
  ...timedCommand("usage", "midnight", "members"),
];

export const autocomplete = [
  ["select", "agent1"],
  ["run", "flow1"],
].map(([subcommand, typed]) => ({
  name: `/agent ${subcommand}`,
  through: "Discord",
  unit: "resources",
  // The stand-in's own promise polls, so it is left to settle by itself.
  run: ({ chat }) => chat.hear(typed, () => chat.autocomplete("olivia", subcommand, typed)),
}));

export const clicks = [
  {
    name: "Pick an agent",
    prepare: ({ chat }) => cardFor(chat, "select", "Who should answer"),
    run: ({ chat, card }) => chat.hear("answers you", () => chat.pick("olivia", card, "Auto")),
  },
  {
    name: "Approve a write, to the answer",
    rounds: 10,
    async prepare({ ask, chat }) {
      const id = marker();
      const answered = ask(chat, [execute("tickets", "closeTicket", { id })]);
      return { answered, card: await chat.desk.card(id) };
    },
    async run({ chat, card, answered }) {
      chat.click("olivia", card, "Approve");
      expect(await answered).toContain("TICKET");
    },
  },
].flatMap((each) => inChat({ unit: "resources", ...each }));

export const create = inChat({
  name: "Submit the form for an agent",
  unit: "resources",
  rounds: 10,
  async prepare({ chat }) {
    await chat.command("bob", "create", "agent");
    await chat.desk.form("bob");
  },
  run: ({ chat }) =>
    chat.hear("Created the agent", () => chat.submit("bob", { Name: marker(), Instructions: "Be brief." })),
});

export const audit = [
  ...timedCommand("audit", "in UTC", "turns"),
  ...timedCommand("audit who=nobody", "nothing like that", "turns"),
  ...inChat({
    name: "Export as CSV",
    unit: "turns",
    rounds: 5,
    prepare: ({ chat }) => cardFor(chat, "audit", "in UTC"),
    run: ({ chat, card }) => chat.hear("entries by DM", () => chat.click("olivia", card, "Export")),
  }),
];
