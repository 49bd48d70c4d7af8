// The terminal's own commands, which stand in for what a person does with a mouse in Slack or Discord.
import type { Inbox } from "../../src/messaging/port.ts";
import { didYouMean } from "../../src/runtime/problem.ts";
import { paint } from "./paint.ts";
import { idOf, type Org, placeOf, type Seat, seatIn } from "./seat.ts";

const USAGE = {
  "/agent help": "Deputy's own commands, as in Slack and Discord",
  "/as <person>": "Speak as someone else; an unlisted name is a visitor",
  "/new": "Start a new thread",
  "/attach <path>": "Send a file with your next message or command",
  "/post <text>": "Post in the channel as a monitoring bot, for an agent that listens",
  "/dm": "Go to your DM with Deputy, or back to the channel",
  "/org <name>": "Go to another org's channel",
  "/help": "Show this list",
  "/quit": "Leave (or Ctrl-D)",
};
const NAMES = Object.keys(USAGE).map((usage) => usage.replace(/ .*/, ""));

export const HELP = [
  "A line is a message to Deputy, and a number on offer presses that button. Tab completes.",
  ...Object.entries(USAGE).map(([usage, summary]) => `  ${paint("cyan", usage.padEnd(16))}${summary}`),
  "",
].join("\n");

export function greeting({ org, person }: Seat, orgs: Org[]): string {
  const other = peopleOf(org, orgs).find((name) => name !== person) ?? "guest";
  const [list, as, help] = ["/agent list", `/as ${other}`, "/help"].map((command) => paint("cyan", command));
  const title = `${paint(["bold", "magenta"], "Deputy")}, in your terminal.`;
  return `${title} You are ${paint("bold", person)} of ${paint("bold", org)}.
Ask a question, or try ${list}, ${as} or ${help}.\n`;
}

const peopleOf = (org: string, orgs: Org[]): string[] => orgs.find(({ name }) => name === org)?.people ?? [];

/** Where a command leaves the person, and what they are told. */
export function move(seat: Seat, command: string, argument: string, orgs: Org[]): { seat: Seat; note: string } {
  const people = peopleOf(seat.org, orgs);
  switch (command) {
    case "/as": {
      if (!argument) return { seat, note: `Say who: ${people.join(", ") || "any name"}.` };
      const person = people.find((name) => name.toLowerCase() === argument.toLowerCase()) ?? argument;
      const visitor = people.includes(person) ? "." : `, a visitor to ${seat.org}.${didYouMean(person, people)}`;
      return { seat: { ...seat, person }, note: `You are ${person}${visitor}` };
    }
    case "/dm": {
      const note = seat.direct ? "Back in the channel." : "In your DM with Deputy. /dm goes back.";
      return { seat: { ...seat, direct: !seat.direct }, note };
    }
    case "/org": {
      const org = orgs.find(({ name }) => name === argument);
      if (!org) return { seat, note: `Say which: ${orgs.map(({ name }) => name).join(", ") || seat.org}.` };
      const next = org.people.includes(seat.person) ? { ...seatIn(org), person: seat.person } : seatIn(org);
      return { seat: next, note: `You are ${next.person} of ${next.org}.` };
    }
    default:
      return { seat, note: `There is no ${command}.${didYouMean(command, NAMES)} /help lists the commands.` };
  }
}

/** The whole lines that begin with `line`. */
export async function completions(line: string, seat: Seat, orgs: Org[], inbox: Inbox): Promise<string[]> {
  const before = line.split(" ");
  const typed = before.pop() ?? "";
  const [command, subcommand, ...given] = before;

  async function words(): Promise<string[]> {
    if (command === undefined) return NAMES;
    if (command === "/as") return peopleOf(seat.org, orgs);
    if (command === "/org") return orgs.map(({ name }) => name);
    if (command !== "/agent") return [];
    if (subcommand === undefined) return inbox.commands.map(({ name }) => name);
    const option = inbox.commands.find(({ name }) => name === subcommand)?.options[given.length];
    if (!option?.suggested) return [];
    const query = { account: idOf(seat.person), place: placeOf(seat), command: subcommand, option: option.name, typed };
    return (await inbox.suggest(query)).map(({ value }) => value);
  }

  return (await words()).filter((word) => word.startsWith(typed)).map((word) => [...before, word].join(" "));
}
