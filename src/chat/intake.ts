import type { RunContext, Runner, Submission } from "../durable/runner.ts";
import { type ChatEvent, Undeliverable } from "../messaging/port.ts";
import { idOf } from "../runtime/ids.ts";
import { fatesAmong, noteOn, wasRefused } from "../tools/write.ts";
import { sayBusy } from "./busy.ts";
import { interact } from "./interaction.ts";
import type { Chat } from "./services.ts";
import type { Question } from "./think.ts";
import { takeTurn } from "./turn.ts";
import { conversationAt, runIdOf, type Turn } from "./turns.ts";

const TURN = "turn";

/** The kinds of durable run that an event can become. Each is stored under a key that every delivery of it shares. */
export function openIntake(services: Omit<Chat, "retryTurn">, runner: Runner) {
  const chat = { ...services, retryTurn };
  const { secrets } = chat;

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
    return (event: Event, how?: Partial<Omit<Submission<string>, "input">>) => {
      // An event holds the token to answer it with, and a form may hold a person's own.
      const input = secrets.seal(JSON.stringify(event));
      return submit({
        id: runIdOf(event),
        input,
        actor: event.account,
        tenant: event.place.space ?? event.account,
        ...how,
      });
    };
  }
  const submitTurn = define<Question>(TURN, takeTurn);

  /** Asks a failed turn's question again, once. The model is told of the writes that it had begun. */
  async function retryTurn(turn: Turn): Promise<boolean> {
    const [[failed], stored] = await Promise.all([
      runner.find<string>(TURN, { ids: [turn._id] }),
      runner.stored<never>(turn._id),
    ]);
    if (!failed) return false;
    const event: Question = JSON.parse(secrets.open(failed.input));
    const begun = fatesAmong([...stored.keys()], (key) => stored.get(key)).filter(({ tried }) => !wasRefused(tried));
    const retry = { notes: [...(event.retry?.notes ?? []), ...begun.map(noteOn)], private: turn.private };
    return submitTurn({ ...event, retry }, { id: idOf(turn._id, "retry"), lane: conversationAt(event.place) });
  }

  return {
    chat,
    submitTurn,
    submitInteraction: define<ChatEvent>("interaction", interact),
    submitRefusal: define<ChatEvent>("refusal", sayBusy),
  };
}
