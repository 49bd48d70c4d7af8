import { LIFETIME_MS } from "../../operations/sessions.ts";
import { nameKey } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Command } from "./command.ts";

export const openConsole: Command = {
  name: "console",
  summary: "Get a link to the console, where workflows are drawn and watched",
  options: [{ name: "action", summary: "Say logout to be signed out in every browser" }],
  async run({ action }, { chat: { sessions, secrets }, asker }) {
    if (action && !/^(log|sign)[ -]?out$/.test(nameKey(action)))
      throw new Problem("Say `/agent console` for a link, or `/agent console logout`.");
    if (action) {
      await sessions.endAll(asker);
      return { text: "You are signed out of the console in every browser." };
    }
    const terms = `It works once, for ${LIFETIME_MS.link / 60_000} minutes, and whoever uses it is signed in as you.`;
    return { text: secrets.seal(`[Open the console](${await sessions.link(asker)}). ${terms}`), sealed: true };
  },
};
