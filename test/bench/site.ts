// A running Deputy with an org of some scale, between Slack, Discord, a scripted model and a ticket API.
import { expect, onTestFinished } from "vitest";
import { startDiscord } from "../support/discord.ts";
import { serve } from "../support/http.ts";
import { execute, startModel } from "../support/model.ts";
import { startSlack } from "../support/slack.ts";
import { deskAt, marker } from "../support/world.ts";
import { deputyOn } from "./deputy.ts";
import { sizesAt, times, writeCatalog, writeOrg } from "./org.ts";

const PATIENCE_MS = 60_000;
const AT_ONCE = 50;
const ANSWER = "and so on ".repeat(20);

export const lookUp = execute("tickets", "getTicket", { id: "1" });

/** Resolves when the reply to olivia's command arrives. */
export const command = (chat, words, reply) => chat.hear(reply, () => chat.command("olivia", ...words.split(" ")));

/** A turn in which the model makes `call`, whose result must hold `text`. */
export const calling =
  (call, text) =>
  async ({ ask, chat }) =>
    expect(await ask(chat, [call])).toContain(text);

/** Hears the bot's calls as they arrive, since polling would cost more than most of what is timed. None is kept. */
function listenTo(chat) {
  const listeners = new Map();
  chat.calls.push = ({ args }) => {
    const json = JSON.stringify(args);
    for (const [text, heard] of listeners) if (json.includes(text)) heard();
  };
  /** Does `act`, and resolves when the bot sends `text`. */
  const hear = (text, act) =>
    new Promise((resolve, reject) => {
      const last = () =>
        [...chat.publicMessages(), ...chat.privateMessages("olivia")].slice(-3).map(({ text }) => text);
      const timer = setTimeout(() => reject(new Error(`no "${text}" on ${chat.name}, but ${last()}`)), PATIENCE_MS);
      listeners.set(text, () => resolve(clearTimeout(timer)));
      Promise.resolve(act()).catch(reject);
    }).finally(() => listeners.delete(text));
  return Object.assign(chat, { hear, desk: deskAt(chat) });
}

export async function startSite(installation, scale, nodeOptions = "") {
  const parts = await Promise.all([startSlack(), startDiscord(), startModel(), serve(() => ({ title: "TICKET" }))]);
  onTestFinished(() => Promise.all(parts.map((part) => part.close())));
  const [slack, discord, model, tickets] = parts;
  const chats = [slack, discord].map(listenTo);
  const variables = { ...slack.env, ...discord.env, ...model.env, DEPUTY_MANIFESTS: "manifests" };
  const deputy = await deputyOn(installation, variables, nodeOptions);

  /** How the model goes on, by the marker in the question. */
  const scripts = new Map();
  model.script = (request) => {
    model.requests.length = 0;
    const summarising = request.system.startsWith("Summarise");
    const script = !summarising && scripts.get(request.asked.match(/MARK\d+X/g)?.at(-1));
    return script ? script(request) : { text: ANSWER };
  };

  /** Someone asks, and the model gives `steps` and an answer. Resolves at its last word, with the tools' results. */
  async function ask(chat, steps = [], { name = "olivia", worker = undefined, ...options } = {}) {
    const [asked, done] = [marker(), marker()];
    let results: string[] = [];
    scripts.set(asked, (request) => {
      if (request.asked.includes("Your step:")) return worker();
      results = request.results;
      return steps[results.length] ?? { text: ANSWER + done };
    });
    await chat.hear(done, () => chat.mention(name, `please help with ${asked}`, options));
    scripts.delete(asked);
    return results.join("\n");
  }

  const site = {
    ...deputy,
    ...{ scale, sizes: sizesAt(scale), chats, slack, discord, tickets, ask },

    /** Members take turns of one tool call each, many at once. Returns how many were on Discord, which allows fewer. */
    async crowd(turns, first = discord) {
      let [begun, onDiscord] = [0, 0];
      async function member(at) {
        while (begun++ < turns) {
          const chat = at === 0 ? first : slack;
          if (chat === discord) onDiscord++;
          expect(await ask(chat, [lookUp], { name: `p${at}` })).toContain("TICKET");
        }
      }
      await Promise.all(times(AT_ONCE, member));
      return onDiscord;
    },

    /** The stand-ins go through all their messages for some calls, so they forget them between measurements. */
    async tidy() {
      await deputy.idle();
      for (const { messages } of [slack.workspace, discord.world]) messages.clear();
      expect(
        [slack, discord, model].flatMap(({ refused }) => refused.filter((why) => !why.includes("acknowledged"))),
      ).toEqual([]);
    },
  };
  await writeOrg(site);
  await site.start();
  return site;
}

/** Gives the org a past, and then its catalog: in that order the turns take less time. */
export async function furnished(site) {
  await site.crowd(site.sizes.turns);
  await site.tidy();
  await writeCatalog(site);
  await site.cli(["apply", "manifests", "--wait"]);
  return site;
}
