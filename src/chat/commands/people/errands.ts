import type { RunContext } from "../../../durable/runner.ts";
import type { ChatEvent, CommandEvent } from "../../../messaging/port.ts";
import { nameKey } from "../../../runtime/ids.ts";
import type { Chat } from "../../services.ts";
import type { Outcome } from "../command.ts";
import { commandIn, parseCommand } from "../parse.ts";
import { bind, channel, unbind } from "./channel.ts";
import { agree, cancel, enterCode, isCode, LINK, link } from "./link.ts";

type Errand = (run: RunContext) => Promise<Outcome>;

const commands = [channel, link];

function optionsOf(input: CommandEvent["input"] | undefined): Record<string, string | undefined> {
  const ours =
    typeof input === "string"
      ? commandIn(`agent ${input}`, commands)
      : commands.some(({ name }) => name === input?.name);
  return input && ours ? parseCommand(input, commands).options : {};
}

/**
 * What someone may do where they are no member, or no admin: enter a code from their other account, or move a channel
 * between orgs. Each works out its own rights.
 */
export function errandIn(chat: Chat, event: ChatEvent): Errand | undefined {
  if (event.type === "action") {
    if (event.action === LINK.agree) return (run) => agree(chat, event, run);
    return event.action === LINK.cancel ? () => cancel(chat, event) : undefined;
  }
  const {
    code,
    action = "",
    agent,
  } = optionsOf(event.type === "command" ? event.input : commandIn(event.text, commands));
  if (isCode(code)) return (run) => enterCode(chat, event, code, run);
  if (nameKey(action) === "bind") return (run) => bind(chat, event, agent, run);
  return nameKey(action) === "unbind" ? (run) => unbind(chat, event, run) : undefined;
}
