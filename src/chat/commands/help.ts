import { inlineCode } from "../../messaging/markdown/escape.ts";
import { isAdmin } from "../../operations/seats.ts";
import type { Command } from "./command.ts";
import { usageOf } from "./parse.ts";

/** Commands that help shows together. Those for admins are taken out, and get a section of their own. */
export interface Section {
  /** Markdown. */
  heading: string;
  commands: Command[];
}

const IN_THREADS = "In a thread, mention me and leave out the slash, as in `agent select`.";

const lineOf = (command: Command) => `${inlineCode(usageOf(command))} ${command.summary}`;

/** `sections` is a function, since help is in one of them. */
export const helpOn = (sections: () => Section[]): Command => ({
  name: "help",
  summary: "Show every command",
  options: [],
  async run(_, { asker }) {
    const forAdmins = sections().flatMap(({ commands }) => commands.filter(({ admin }) => admin));
    const lines = [
      ...sections().flatMap(({ heading, commands }) => [
        heading,
        ...commands.filter(({ admin }) => !admin).map(lineOf),
      ]),
      ...(asker.seats.some(isAdmin) ? ["**For admins**", ...forAdmins.map(lineOf)] : []),
    ];
    // One paragraph, because the blank lines around lists would push it past one screen.
    return { text: [...lines, IN_THREADS].join("\n") };
  },
});
