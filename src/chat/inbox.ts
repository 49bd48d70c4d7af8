import { Busy } from "../durable/queue.ts";
import type { Runner } from "../durable/runner.ts";
import type { ActionEvent, ChatEvent, Inbox, MessageEvent } from "../messaging/port.ts";
import { STOP, saysStop, stopButton } from "../messaging/turn-cards.ts";
import { commandIn } from "./commands/parse.ts";
import { commands } from "./commands/registry.ts";
import { openIntake, type Services } from "./intake.ts";
import { suggest } from "./interaction.ts";
import { listens } from "./listen.ts";
import { opensThread, standsAlone } from "./recall.ts";
import { conversationAt, runIdOf } from "./turns.ts";

/** Decides what each event becomes: a turn, a command, a refusal or nothing. */
export function openInbox(services: Services, runner: Runner): Inbox {
  const { chat, amend, submitTurn, submitInteraction, submitRefusal } = openIntake(services, runner);
  const lastTurnOf = ({ place, account }: MessageEvent) =>
    runner.latest({ lane: conversationAt(place), actor: account });

  /**
   * "Stop" would queue behind the very turn that it means, so it counts as a press of a button: that of the sender's turns
   * that are at work or queued here, or failing those, of the ones that wait.
   */
  async function asStop(event: MessageEvent): Promise<ActionEvent | undefined> {
    const { id, account, place, handle } = event;
    const open = await runner.unfinished({ lane: conversationAt(place), actor: account });
    if (open.length === 0) return undefined;
    const active = open.filter(({ status }) => status !== "waiting");
    const turnIds = (active.length > 0 ? active : open).map(({ _id }) => _id);
    return { type: "action", id, account, place, handle, action: STOP, value: stopButton(turnIds, event).value };
  }

  async function route(event: ChatEvent): Promise<boolean> {
    // A token that was typed into a form must not outlive the connection that it makes.
    if (event.type !== "message") return submitInteraction(event, { discreet: "fields" in event || undefined });
    const { place, text, mentions } = event;
    const isEmpty = !text.trim() && !event.files?.length;
    const order = { lane: conversationAt(place), opensLane: opensThread(event) };
    const press = !event.bot && saysStop(text) && (await asStop(event));
    if (press) return submitInteraction(press, { id: runIdOf(event), insists: true });
    if (!event.bot && (place.direct || mentions === "bot")) {
      const isCommand = commandIn(text, commands) !== undefined || (isEmpty && standsAlone(event));
      return isCommand ? submitInteraction(event) : submitTurn(event, order);
    }
    if (order.opensLane) return (await listens(chat, event)) && submitTurn(event, order);
    // Anything else is stored only if it may be a follow-up. The turn then looks at who else is talking.
    const mayFollowUp = mentions === "nobody" && !isEmpty && (await lastTurnOf(event));
    return mayFollowUp ? submitTurn(event, order) : false;
  }

  return {
    commands,
    suggest: (query) => suggest(chat, query),

    // A refusal is stored under the event's own key, so however often the event comes, it is answered or refused once.
    accept: (event) =>
      route(event).catch((error) =>
        error instanceof Busy ? submitRefusal(event, { insists: true }) : Promise.reject(error),
      ),
    amend,
  };
}
