import { inlineCode, plain, shorten } from "../../messaging/markdown/escape.ts";
import type { UsageReport } from "../../operations/oversight.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Command } from "./command.ts";

const DAYS_SHOWN = 7;
const SCALES: Record<string, number> = { "": 1, k: 1e3, m: 1e6 };

const count = (tokens: number) => tokens.toLocaleString("en");
const limitText = (limit: number) => (limit === Infinity ? "no limit" : count(limit));
const share = (tokens: number, limit: number) =>
  `${count(tokens)}${limit === Infinity ? ", with no limit" : ` of ${count(limit)}`}`;

function inWords({ org, limits, own, all, days, spenders = [] }: UsageReport): string {
  return [
    `**Tokens used today in ${plain(org)}**`,
    `- You: ${share(own, limits.tokensPerPersonPerDay)}`,
    `- Everyone: ${share(all, limits.tokensPerDay)}`,
    spenders.length > 0 &&
      `- The most: ${spenders.map(({ name, tokens }) => `${plain(name)} ${count(tokens)}`).join(" · ")}`,
    days && `- By day: ${days.map(({ day, tokens }) => `${day.slice(5)} ${count(tokens)}`).join(" · ")}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export const usage: Command = {
  name: "usage",
  summary: "Show today's tokens and their limits",
  options: [],
  async run(_, { chat, asker }) {
    const reports = await chat.oversight.usage(asker, DAYS_SHOWN);
    return { text: [...reports.map(inWords), "A day ends at midnight UTC."].join("\n\n") };
  },
};

/** Reads `200000`, `200,000`, `200k` and `1.5M`. Null for `reset`, and undefined for `-` or nothing. */
export function tokensTyped(typed = "-"): number | null | undefined {
  const word = typed.trim().toLowerCase();
  if (word === "-") return undefined;
  if (word === "reset") return null;
  // `1.500` and `1,5m` mean different things in different countries, so neither is guessed at.
  const [, whole, scaled, scale = ""] =
    /^(?:(\d+|\d{1,3}(?:[,_ ]\d{3})+)|(\d+(?:\.\d{1,2})?) ?([km]))$/.exec(word) ?? [];
  const tokens = Math.round(Number(whole?.replace(/\D/g, "") ?? scaled) * (SCALES[scale] ?? 1));
  if (Number.isSafeInteger(tokens)) return tokens;
  throw new Problem(
    `${inlineCode(shorten(typed, 50))} is not a number of tokens. Give one such as \`200000\` or \`200k\`, \`reset\`, or \`-\` for no change.`,
  );
}

export const budget: Command = {
  name: "budget",
  summary: "Lower the daily token limits",
  admin: true,
  options: [
    { name: "org", summary: "Tokens a day for everyone together, such as 2M. Or reset, or - for no change" },
    { name: "person", summary: "Tokens a day for each person, such as 200k. Or reset" },
  ],
  async run({ org, person }, { chat, asker }, { id }) {
    const wanted = { tokensPerDay: tokensTyped(org), tokensPerPersonPerDay: tokensTyped(person) };
    const { tokensPerDay, tokensPerPersonPerDay } = await chat.oversight.limit(asker, wanted, id);
    return {
      text: `Tokens a day: ${limitText(tokensPerDay)} for everyone together, and ${limitText(tokensPerPersonPerDay)} for each person.`,
    };
  },
};
