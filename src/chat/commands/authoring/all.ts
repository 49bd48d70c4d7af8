import type { Action, Command } from "../command.ts";

export const authoringCommands: Command[] = [];

export const authoringActions: [string, Action][] = [];
