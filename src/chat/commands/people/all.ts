import type { Action, Command } from "../command.ts";

export const peopleCommands: Command[] = [];

export const peopleActions: [string, Action][] = [];
