import type { RunContext, Runner } from "../durable/runner.ts";
import { type ChatEvent, type Inbox, Undeliverable } from "../messaging/port.ts";
import { STOP, stopButton } from "../messaging/turn-cards.ts";
import { idOf } from "../runtime/ids.ts";
import type { Secrets } from "../runtime/secrets.ts";
import { fatesAmong, noteOn, wasRefused } from "../tools/write.ts";
import { commandIn } from "./commands/parse.ts";
import { commands } from "./commands/registry.ts";
import { interact, suggest } from "./interaction.ts";
import { listens } from "./listen.ts";
import { opensThread, standsAlone } from "./recall.ts";
import type { Chat } from "./services.ts";
import type { Question } from "./think.ts";
import { takeTurn } from "./turn.ts";
import { conversationAt, type Turn } from "./turns.ts";

const TURN = "turn";
const SAYS_STOP = /^(stop|cancel)[.!]*$/i;

/** Stores each event as a durable run, under a key that every delivery of it shares. */
export function openInbox(services: Omit<Chat, "retryTurn">, runner: Runner, secrets: Secrets): Inbox {
  const chat = { ...services, retryTurn };

  function define<Event extends ChatEvent>(
    kind: string,
    handle: (chat: Chat, event: Event, run: RunContext) => Promise<void>,
  ) {
    const submit = runner.define<string>(kind, (sealed, run) => {
      const event: Event = JSON.parse(secrets.open(sealed));
      return handle(chat, event, run).catch((err) => {
        if (!(err instanceof Undeliverable)) throw err;
        run.log.warn({ err, channel: event.place.channel }, "the platform refused a reply");
      });
    });
    return (event: Event, order?: { id?: string; lane: string; opensLane: boolean }) => {
      // An event holds the token to answer it with, and a form may hold a person's own.
      const input = secrets.seal(JSON.stringify(event));
      return submit({ id: idOf(event.type, event.place.channel, event.id), input, actor: event.account, ...order });
    };
  }
  const submitTurn = define<Question>(TURN, takeTurn);
  const submitInteraction = define<ChatEvent>("interaction", interact);

  /** Asks a failed turn's question again, once. The model is told of the writes that it had begun. */
  async function retryTurn(turn: Turn): Promise<boolean> {
    const [[failed], stored] = await Promise.all([
      runner.find<string>(TURN, { ids: [turn._id] }),
      runner.stored<never>(turn._id),
    ]);
    if (!failed) return false;
    const event: Question = JSON.parse(secrets.open(failed.input));
    const notes = fatesAmong([...stored.keys()], (key) => stored.get(key))
      .filter(({ tried }) => !wasRefused(tried))
      .map(noteOn);
    const retry = { notes: [...(event.retry?.notes ?? []), ...notes], private: turn.private };
    return submitTurn(
      { ...event, retry },
      { id: idOf(turn._id, "retry"), lane: conversationAt(event.place), opensLane: false },
    );
  }

  /** "Stop" would queue behind the very turn that it means, so it counts as a press of that turn's button. */
  async function asStop(event: Question): Promise<ChatEvent | undefined> {
    const last = await runner.latest({ lane: conversationAt(event.place), actor: event.account });
    if (last?.status !== "running") return undefined;
    const { id, account, place, handle } = event;
    return { type: "action", id, account, place, handle, action: STOP, value: stopButton(last._id, event).value };
  }

  return {
    commands,
    suggest: (query) => suggest(chat, query),

    async accept(event) {
      if (event.type !== "message") return submitInteraction(event);
      const { place, account, text, mentions } = event;
      const isEmpty = !text.trim() && !event.files?.length;
      const order = { lane: conversationAt(place), opensLane: opensThread(event) };
      const press = !event.bot && SAYS_STOP.test(text.trim()) && (await asStop(event));
      if (press) return submitInteraction(press);
      if (!event.bot && (place.direct || mentions === "bot")) {
        const isCommand = commandIn(text, commands) !== undefined || (isEmpty && standsAlone(event));
        return isCommand ? submitInteraction(event) : submitTurn(event, order);
      }
      if (order.opensLane) return (await listens(chat, event)) && submitTurn(event, order);
      // Anything else is stored only if it may be a follow-up. The turn then looks at who else is talking.
      const mayFollowUp =
        mentions === "nobody" && !isEmpty && (await runner.latest({ lane: order.lane, actor: account }));
      return mayFollowUp ? submitTurn(event, order) : false;
    },
  };
}
