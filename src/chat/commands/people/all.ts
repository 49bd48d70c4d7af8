import type { Action, Command } from "../command.ts";
import { channel } from "./channel.ts";
import { confirm, LINK, link, unlink } from "./link.ts";
import { members } from "./members.ts";

export const peopleCommands: Command[] = [link, members, channel];

export const peopleActions: [string, Action][] = [
  [LINK.confirm, confirm],
  [LINK.unlink, unlink],
];
