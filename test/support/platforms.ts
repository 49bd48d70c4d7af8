// Each adapter beside its stand-in, and an inbox that only records.
import { once } from "node:events";
import { serve } from "@hono/node-server";
import { onTestFinished } from "vitest";
import { terminalPlatform } from "../../adapters/terminal/platform.ts";
import { createLog } from "../../src/runtime/log.ts";
import { startDiscord } from "./discord.ts";
import { until } from "./http.ts";
import { startSlack } from "./slack.ts";
import { startTerminal } from "./terminal.ts";

const log = createLog("silent");

export function recordingInbox() {
  let read = 0;
  const inbox = {
    commands: [
      { name: "help", summary: "Every command", options: [] },
      { name: "select", summary: "Picks an agent", options: [{ name: "name", summary: "Which", suggested: true }] },
    ],
    events: [],
    queries: [],
    amendments: [],
    amend: async (change) => void inbox.amendments.push(change),
    /** Runs before `accept` resolves, as the core's first steps may. */
    meanwhile: async (_event) => {},
    async accept(event) {
      await inbox.meanwhile(event);
      const repeat = inbox.events.some(({ id }) => id === event.id);
      // Through JSON, since another process may be the one to answer.
      inbox.events.push(JSON.parse(JSON.stringify(event)));
      return !repeat;
    },
    async suggest(query) {
      inbox.queries.push(query);
      return [{ label: "support", value: "support" }];
    },
    /** The next event that has not been read. */
    next: () => until("event", () => inbox.events[read] && inbox.events[read++], 5000),
  };
  return inbox;
}

/** Each of these gives a stand-in, and a way to make adapters for it, with a token other than its own if need be. */
async function slack(transport) {
  const chat = await startSlack({ transport, ackMs: 600 });
  const { slackPlatform } = await import("../../adapters/slack/platform.ts");
  const { SLACK_APP_TOKEN: appToken, SLACK_SIGNING_SECRET: signingSecret, SLACK_API_URL: apiUrl } = chat.env;
  const create = (botToken = chat.env.SLACK_BOT_TOKEN) =>
    slackPlatform({ botToken, appToken, signingSecret, apiUrl }, log);
  return { chat, create };
}

async function discord(messageContent) {
  const chat = await startDiscord({ messageContent });
  const { discordPlatform } = await import("../../adapters/discord/platform.ts");
  const create = (token = chat.env.DISCORD_TOKEN) => discordPlatform({ token, apiUrl: chat.env.DISCORD_API_URL }, log);
  return { chat, create };
}

async function terminal() {
  const chat = startTerminal();
  return { chat, create: () => terminalPlatform({ ...chat.settings, idle: async () => {}, quit() {} }) };
}

/** `overhears`: messages that do not mention the bot reach it with their text. */
export const platforms = [
  { title: "Slack by socket", name: "slack", overhears: true, open: () => slack("socket") },
  { title: "Slack by HTTP", name: "slack", overhears: true, open: () => slack("http") },
  { title: "Discord", name: "discord", overhears: true, open: () => discord(true) },
  { title: "Discord without message content", name: "discord", overhears: false, open: () => discord(false) },
  { title: "the terminal", name: "terminal", overhears: false, open: terminal },
];

/** Starts one of `platforms` for the current test. */
export async function connect({ open }) {
  const { chat, create } = await open();
  const [platform, inbox] = [create(), recordingInbox()];
  const server =
    platform.webhook &&
    serve({ fetch: platform.webhook, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
  onTestFinished(async () => {
    await platform.stop();
    server?.closeAllConnections();
    server?.close();
    await chat.close();
  });
  if (server) {
    await once(server, "listening");
    chat.requestUrl = `http://127.0.0.1:${server.address().port}/slack/events`;
  }
  await platform.start(inbox);
  return { chat, platform, inbox, create };
}
