import type { RunContext, Runner, Submission } from "../durable/runner.ts";
import { type Amendment, type ChatEvent, Undeliverable } from "../messaging/port.ts";
import { idOf } from "../runtime/ids.ts";
import { Problem } from "../runtime/problem.ts";
import { fatesAmong, noteOn, wasRefused } from "../tools/write.ts";
import { retryIdOf } from "../workflow/runs.ts";
import { sayBusy } from "./busy.ts";
import { type Condensing, condense } from "./condense.ts";
import { interact } from "./interaction.ts";
import type { Chat } from "./services.ts";
import type { Question } from "./think.ts";
import { takeTurn } from "./turn.ts";
import { conversationAt, runIdOf, type Turn } from "./turns.ts";

const TURN = "turn";

/** All but those that submit runs, which the intake adds. */
export type Services = Omit<Chat, "retryTurn" | "condenseLater">;

/** The kinds of durable run that an event can become. Each is stored under a key that every delivery of it shares. */
export function openIntake(services: Services, runner: Runner) {
  const chat = { ...services, retryTurn, condenseLater };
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

  // The next turn that finds the conversation crowded tries again.
  const submitSummary = runner.define<Condensing>("summary", async (round, run) => {
    if (run.doomed) return;
    await condense(chat, round, run).catch((err) => {
      run.signal.throwIfAborted();
      run.log.warn({ err, channel: round.place.channel }, "a thread could not be summarised");
    });
  });

  /** It has a lane beside the conversation's, so that no follow-up waits for it. */
  function condenseLater(turnId: string, input: Condensing): Promise<boolean> {
    const { place, account } = input;
    const [lane, tenant] = [`summaries ${conversationAt(place)}`, place.space ?? account];
    return submitSummary({ id: idOf(turnId, "summary"), input, lane, tenant, actor: account });
  }

  /** Asks a failed turn's question again, once and as it reads by now. The model is told of the writes that it had begun. */
  async function retryTurn(turn: Turn): Promise<boolean> {
    const [[failed], stored] = await Promise.all([
      runner.find<string>(TURN, { ids: [turn._id] }),
      runner.stored<never>(turn._id),
    ]);
    if (!failed) return false;
    const event: Question = JSON.parse(secrets.open(failed.input));
    if (turn.deleted) throw new Problem("That question has been deleted.");
    const begun = fatesAmong([...stored.keys()], (key) => stored.get(key)).filter(({ tried }) => !wasRefused(tried));
    const retry = { notes: [...(event.retry?.notes ?? []), ...begun.map(noteOn)], private: turn.private };
    const order = { id: retryIdOf(turn._id), lane: conversationAt(event.place) };
    await chat.turns.setAside(turn._id);
    return submitTurn({ ...event, text: turn.question, retry }, order);
  }

  /** A message's turn and each retry of it, if it had any. */
  async function triesFrom(id: string): Promise<string[]> {
    const [run] = await runner.find(TURN, { ids: [id] });
    return run ? [id, ...(await triesFrom(retryIdOf(id)))] : [];
  }

  /** A thread is read afresh for each turn, so only what was stored of it has to follow. */
  async function amend(change: Amendment): Promise<void> {
    const first = runIdOf({ ...change, type: "message" });
    // In a DM every message is a question, and its change may overtake it.
    const isQuestion = change.place.direct && change.account !== undefined;
    const ids = isQuestion ? [first, ...(await triesFrom(retryIdOf(first)))] : await triesFrom(first);
    const conversations = await Promise.all(ids.map((id) => chat.turns.amend(id, change)));
    await chat.summaries.drop([conversationAt(change.place), ...conversations.flat()], [change.id, ...ids]);
  }

  return {
    chat,
    amend,
    submitTurn,
    submitInteraction: define<ChatEvent>("interaction", interact),
    submitRefusal: define<ChatEvent>("refusal", sayBusy),
  };
}
