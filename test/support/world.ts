// The whole of Deputy in this process, between a platform's stand-in, a scripted model and a ticket API.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect } from "vitest";
import { startBot } from "../../src/cli/bot.ts";
import { openCore } from "../../src/cli/core.ts";
import { configuredPlatforms } from "../../src/cli/platforms.ts";
import { configFrom } from "../../src/runtime/config.ts";
import { newDatabase, recordingLog } from "./database.ts";
import { startDiscord } from "./discord.ts";
import { freePort, serve, until } from "./http.ts";
import { startModel } from "./model.ts";
import { startSlack } from "./slack.ts";

export const PLATFORMS = ["slack", "discord"];
const STAND_INS = { slack: () => startSlack({ transport: "socket" }), discord: () => startDiscord() };

let serial = 0;
/** A word that appears nowhere else, to follow through prompts and messages. */
export const marker = () => `MARK${++serial}X`;
export const containing = (messages, text) => messages.filter((message) => message.text.includes(text));

/** A promise that the test resolves with `open`, to hold a model or an API at a chosen point. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(opened, { open });
}

/** Rates count by the clock's minute, so a burst must not begin just before one ends. */
export const earlyInMinute = () => until("a new minute", () => Date.now() % 60_000 < 55_000, 10_000);

export const agent = (name, fields = {}) => ({
  kind: "Agent",
  name,
  description: `About ${name}`,
  instructions: `PERSONA-${name}`,
  ...fields,
});
export const skill = (name, fields = {}) => ({
  kind: "Skill",
  name,
  description: `About ${name}`,
  content: `BODY-${name}`,
  ...fields,
});

export const workflow = (name, nodes, fields = {}) => ({ kind: "Workflow", name, nodes, ...fields });

/** What people see and do on one platform's stand-in. */
export function deskAt(chat) {
  const desk = {
    /** The messages with `text`: public ones, or with `name` that person's private ones. */
    all: (text, name) => containing(name ? chat.privateMessages(name) : chat.publicMessages(), text),
    /** The newest such message that has `button`. */
    card: (text, name, button = "Approve") =>
      until(`card "${text}"`, () => desk.all(text, name).findLast(({ buttons }) => buttons.includes(button))),
    /** `message`, once it says `text`. */
    edited: (message, text, name) =>
      until(`edit to "${text}"`, () => desk.all(text, name).find(({ id }) => id === message.id)),
    /** Runs `act`, and returns the new private message with `text` that `name` gets. */
    async told(name, text, act) {
      const seen = new Set(chat.privateMessages(name).map(({ id }) => id));
      await act();
      return until(`"${text}" for ${name}`, () => desk.all(text, name).find(({ id }) => !seen.has(id)));
    },
    press: (name, message, button, reply) => desk.told(name, reply, () => chat.click(name, message, button)),
    say: (name, words, reply) => desk.told(name, reply, () => chat.command(name, ...words.split(" "))),
    form: (name) => until(`form for ${name}`, () => chat.form(name)),
  };
  return desk;
}

const ticketAt = ({ path }, _response) => ({ id: path.split("/")[2], title: "TICKET-BODY" });

/** `tickets.handle` may be replaced, until the end of the test. */
async function startTickets() {
  const tickets = { hits: [], handle: ticketAt };
  const server = await serve((request, response) => {
    tickets.hits.push(request);
    return tickets.handle(request, response);
  });
  return Object.assign(tickets, server);
}

export const ticketsConnector = ({ tickets }, fields = {}) => ({
  kind: "Connector",
  name: "tickets",
  description: "The ticket tracker",
  baseUrl: tickets.url,
  actions: [
    { name: "getTicket", description: "Get a ticket by id", path: "/tickets/{id}" },
    { name: "closeTicket", description: "Close a ticket", method: "POST", path: "/tickets/{id}/close" },
  ],
  ...fields,
});

/** The org "acme": olivia owns it, and alice, bob and carol are members, on every platform of the world. */
export const acme = ({ chats }, fields = {}) => ({
  kind: "Org",
  name: "acme",
  spaces: chats.map(({ space }) => space),
  members: ["olivia", "alice", "bob", "carol"].map((name) => ({
    name,
    role: name === "olivia" ? "owner" : "member",
    accounts: chats.map((chat) => chat.account(name)),
  })),
  ...fields,
});

/** `manifests(world)` gives all that is applied at start. `world.chat` is the first platform's stand-in. */
export async function startWorld(platforms, manifests, extraEnv = {}) {
  const chats = await Promise.all([platforms].flat().map((name) => STAND_INS[name]()));
  const [chat, model, tickets, port] = [chats[0], await startModel(), await startTickets(), await freePort()];
  const folder = await mkdtemp(join(tmpdir(), "deputy-"));
  const { log, lines } = recordingLog();
  const env = Object.assign(newDatabase(), ...chats.map((each) => each.env), model.env);
  Object.assign(env, { PORT: String(port), DEPUTY_MANIFESTS: folder, DEPUTY_LIMITS: "off" }, extraEnv);
  const write = (documents) => writeFile(join(folder, "all.json"), JSON.stringify(documents));
  let bot;

  const world = {
    ...deskAt(chat),
    ...{ chats, chat, model, tickets, env, folder, logged: lines, url: `http://127.0.0.1:${port}`, core: undefined },
    async start() {
      const config = configFrom(env);
      world.core = await openCore(config, {}, log);
      bot = startBot(config, world.core, { platforms: await configuredPlatforms(config, log), manifests: folder }, log);
      await bot.ready;
    },
    async halt() {
      await bot.stop();
      await world.core.close();
    },
    async stop() {
      await world.halt();
      await Promise.all([...chats, model, tickets].map((part) => part.close()));
      await rm(folder, { recursive: true });
    },
    /** Replaces the manifests while the bot runs. */
    async apply(documents) {
      await write(documents);
      return world.core.apply([folder], { prune: true });
    },
    /** Resolves once all that was sent so far has been dealt with: a later command has been, and nothing is in hand. */
    async settle() {
      await world.command("olivia", "help");
      await world.core.runner.idle();
    },

    publicly: (text) => until(`public "${text}"`, () => containing(chat.publicMessages(), text)[0]),
    privately: (name, text) => until(`"${text}" for ${name}`, () => containing(chat.privateMessages(name), text)[0]),
    /** Runs `act`, and returns the private message that `name` gets. */
    async privateReply(name, act) {
      const seen = new Set(chat.privateMessages(name).map(({ id }) => id));
      await act();
      return until(`private reply to ${name}`, () =>
        chat.privateMessages(name).find(({ id, text }) => text && !seen.has(id)),
      );
    },
    command: (name, ...words) => world.privateReply(name, () => chat.command(name, ...words)),

    /** The bot's public messages in a thread. */
    inThread: (thread) => chat.publicMessages().filter((message) => message.thread === thread),
    /** `name` mentions the bot, and the model follows `script`. Returns what the thread says once the turn has ended. */
    async ask(name, script, text = "please help") {
      model.script = script;
      const { thread } = chat.mention(name, text);
      await until(`reply to ${name}`, () => world.inThread(thread)[0]);
      await world.core.runner.idle();
      return world.inThread(thread).map((message) => message.text);
    },

    /** `name` asks, and the model gives the replies in `steps`, then answers with a marker. Waits for the turn's end. */
    async turn(name, steps = [], { text = "please help", dm = false, ...options } = {}) {
      const [from, done, pending] = [model.requests.length, marker(), [...steps]];
      model.script = () => pending.shift() ?? { text: done };
      const sent = dm ? chat.dm(name, text, options) : chat.mention(name, text, options);
      const shown = () => containing([...chat.publicMessages(), ...chat.privateMessages(name)], done)[0];
      await until(`answer to ${name}`, shown);
      await world.core.runner.idle();
      return { ...sent, answer: shown(), done, first: model.requests[from], last: model.requests.at(-1) };
    },
  };
  await write(manifests(world));
  await world.start();
  return world;
}

/** Declares `tests(world)` for each platform, or list of platforms, with one bot for all of them. `world` is filled in before they run. */
export function onPlatforms(title, manifests, tests, { platforms = PLATFORMS, env = {} } = {}) {
  describe.each(platforms.map((each) => [each]))(`${title} on %s`, (platform) => {
    let started;
    const world = new Proxy({}, { get: (_, key) => (key === "platform" ? platform : started[key]) });
    beforeAll(async () => {
      started = await startWorld(platform, manifests, env);
    });
    afterEach(() => {
      Object.assign(world.tickets, { hits: [], handle: ticketAt });
      expect([...world.chats, world.model].flatMap(({ refused }) => refused.splice(0))).toEqual([]);
    });
    afterAll(() => started?.stop());
    tests(world);
  });
}
