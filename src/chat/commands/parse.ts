import type { CommandSpec } from "../../messaging/card.ts";
import { inlineCode, shorten } from "../../messaging/markdown/escape.ts";
import type { CommandEvent, Mention } from "../../messaging/port.ts";
import { didYouMean, Problem } from "../../runtime/problem.ts";

/** One word, or several in straight or curly quotes. */
const FIRST_WORD = /^(?:["“]([^"”]*)["”](?!\S)|(\S+))\s*/;

function takeWord(text: string): [word: string, rest: string] {
  const [whole = "", quoted, bare] = FIRST_WORD.exec(text) ?? [];
  return [quoted ?? bare ?? "", text.slice(whole.length)];
}

export const usageOf = ({ name, options }: CommandSpec): string =>
  ["/agent", name, ...options.map((option) => (option.required ? `<${option.name}>` : `[${option.name}]`))].join(" ");

function optionsIn(text: string, { options }: CommandSpec): Record<string, string> {
  let rest = text;
  const values = options.map(({ name }, at) => {
    const [word, after] = takeWord(rest);
    const value = at === options.length - 1 && after ? rest : word;
    rest = after;
    return [name, value];
  });
  return Object.fromEntries(values.filter(([, value]) => value));
}

/** With no words at all, it is `help`. */
export function parseCommand<Spec extends CommandSpec>(input: CommandEvent["input"], commands: Spec[]) {
  const [typed, rest] = typeof input === "string" ? takeWord(input.trim()) : [input.name, ""];
  const command = commands.find(({ name }) => name === (typed.toLowerCase() || "help"));
  if (!command) {
    const hint =
      didYouMean(
        typed,
        commands.map(({ name }) => name),
      ) || " `/agent help` lists them.";
    throw new Problem(`There is no command ${inlineCode(shorten(typed, 50))}.${hint}`);
  }
  const options = typeof input === "string" ? optionsIn(rest, command) : input.options;
  const missing = command.options.find(({ name, required }) => required && !options[name]);
  if (missing) throw new Problem(`Say which ${missing.name}: ${inlineCode(usageOf(command))}`);
  return { command, options };
}

/** Names are not unique, so in the options that take people, groups or channels each mention becomes its id. */
export function withIds(options: Record<string, string>, command: CommandSpec, mentioned: Mention[] = []) {
  const resolved = command.options
    .filter(({ name, ids }) => ids && options[name])
    .map(({ name }) => {
      const longestFirst = mentioned.toSorted((a, b) => b.text.length - a.text.length);
      return [name, longestFirst.reduce((words, { id, text }) => words.replace(text, id), options[name] ?? "")];
    });
  return { ...options, ...Object.fromEntries(resolved) };
}

/** The command in a message such as `agent select support`. "Agent Smith is who?" and "agent help me" are questions. */
export function commandIn(text: string, commands: CommandSpec[]): string | undefined {
  const words = /^\/?agent(?:\s+|$)(.*)/is.exec(text.trim())?.[1];
  const [first, rest] = takeWord(words ?? "");
  const fits = ({ name, options }: CommandSpec) => name === first.toLowerCase() && (!rest || options.length > 0);
  return !words || commands.some(fits) ? words : undefined;
}
