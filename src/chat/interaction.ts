import type { Stub } from "../catalog/stub.ts";
import type { RunContext } from "../durable/runner.ts";
import type { Asker } from "../identity/asker.ts";
import { PER_MINUTE } from "../ledger/rates.ts";
import { type Choice, MAX_CHOICES } from "../messaging/card.ts";
import { delivered } from "../messaging/messenger.ts";
import type { ChatEvent, Inbox, IncomingFile, Place } from "../messaging/port.ts";
import { STOP } from "../messaging/turn-cards.ts";
import { adminSeatOf } from "../operations/seats.ts";
import { nameKey } from "../runtime/ids.ts";
import { Problem } from "../runtime/problem.ts";
import { REQUEST_ACCESS, tellPrivately, turnAway, visibleAt } from "./admission.ts";
import { requestAccess } from "./commands/access.ts";
import type { Outcome, Request } from "./commands/command.ts";
import { stop } from "./commands/control.ts";
import { offerForm } from "./commands/form.ts";
import { commandIn, parseCommand, withIds } from "./commands/parse.ts";
import { errandIn } from "./commands/people/errands.ts";
import { actions, commands } from "./commands/registry.ts";
import { opensThread } from "./recall.ts";
import type { Chat } from "./services.ts";
import { GAVE_UP } from "./turn.ts";

const NO_DM = { text: "I answer commands in private, and I couldn't DM you. Please use `/agent` instead." };

const SLOW_DOWN = {
  text: `That is more than ${PER_MINUTE.commands} commands and clicks in a minute. Please wait a moment.`,
};

function requestOf(chat: Chat, asker: Asker, place: Place, files: IncomingFile[] = []): Request {
  let visible: Promise<Stub[]> | undefined;
  return { chat, asker, place, files, visible: () => (visible ??= visibleAt(chat, asker, place)) };
}

async function carryOut(event: ChatEvent, request: Request, run: RunContext): Promise<Outcome> {
  if (event.type === "action") {
    const action = actions.get(event.action);
    if (!action) throw new Problem("That button no longer does anything.");
    return action(event, request, run);
  }
  const input = event.type === "command" ? event.input : (commandIn(event.text, commands) ?? "");
  const { command, options } = parseCommand(input, commands);
  if (command.admin) adminSeatOf(request.asker);
  return command.run(withIds(options, command, event.mentioned), request, run);
}

async function reply(chat: Chat, event: ChatEvent, run: RunContext, act: (run: RunContext) => Promise<Outcome>) {
  const { journal, signal } = run;
  const outcome = await journal.scope("act", (journal) =>
    act({ ...run, journal }).catch((error): Outcome | Promise<never> =>
      error instanceof Problem ? { text: error.message } : Promise.reject(error),
    ),
  );
  if ("form" in outcome) {
    const button = await offerForm(chat, event, outcome, run);
    return button && tellPrivately(chat, event, button, NO_DM, run);
  }
  const { replace, sealed, ...kept } = outcome;
  const card = sealed ? { ...kept, text: chat.secrets.open(kept.text) } : kept;
  const replacing = { journal: journal.within("replaced"), signal };
  if (replace && (await delivered(chat.messenger.respond(event, card, replacing, true)))) return;
  await tellPrivately(chat, event, card, NO_DM, run);
}

/** From a command or a click to its private reply. A message that says a command is one too. */
export async function interact(chat: Chat, event: ChatEvent, run: RunContext): Promise<void> {
  if (run.doomed) return tellPrivately(chat, event, { text: GAVE_UP }, { text: GAVE_UP }, run);
  if (event.type === "action" && event.action === STOP) return reply(chat, event, run, () => stop(chat, event));
  const [identity, pace] = await Promise.all([
    chat.identify(event.account, event.place),
    run.journal.resumed ? "within" : chat.rates("commands", event.account, { id: run.id, at: Date.now() }),
  ]);
  // A command that gets no reply shows as an error, so each gets one, which nobody else sees.
  if (pace !== "within") return tellPrivately(chat, event, SLOW_DOWN, SLOW_DOWN, run);
  if (event.type === "action" && event.action === REQUEST_ACCESS) {
    return reply(chat, event, run, ({ signal }) => requestAccess(chat, event, signal));
  }
  const errand = errandIn(chat, event);
  if (errand) return reply(chat, event, run, errand);
  if (identity.is !== "member") return turnAway(chat, event, identity, run);

  // A command said at the top of a channel is about the channel, and not about the thread that a reply would open.
  const place = event.type === "message" && opensThread(event) ? { ...event.place, thread: undefined } : event.place;
  await reply(chat, event, run, (inner) => carryOut(event, requestOf(chat, identity.asker, place, event.files), inner));
}

export async function suggest(
  chat: Chat,
  { account, place, command, option, typed }: Parameters<Inbox["suggest"]>[0],
): Promise<Choice[]> {
  const identity = await chat.identify(account, place);
  if (identity.is !== "member") return [];
  const choices = await commands
    .find(({ name }) => name === command)
    ?.choices?.(requestOf(chat, identity.asker, place), option);
  return (choices ?? []).filter(({ label }) => nameKey(label).includes(nameKey(typed))).slice(0, MAX_CHOICES);
}
