import type { RunContext } from "../durable/runner.ts";
import { PER_MINUTE } from "../ledger/rates.ts";
import { type Conclusion, hasPaused, openAnswer } from "../messaging/answer.ts";
import { stopKeyOf } from "../messaging/turn-cards.ts";
import { childOf } from "../runtime/deadline.ts";
import { Problem } from "../runtime/problem.ts";
import { tellPrivately, turnAway } from "./admission.ts";
import { tieUp } from "./loose-ends.ts";
import type { Chat } from "./services.ts";
import { botsSituation, membersSituation, type Situation, visitorsSituation } from "./situation.ts";
import { type Question, SOURCED, START, type Thought, think } from "./think.ts";
import { conversationAt, type Turn, WAITING } from "./turns.ts";

const CONCLUSION = "conclusion";
const STOPPED = new Problem("_Stopped._");
const SLOW_DOWN = {
  text: `That is more than ${PER_MINUTE.questions} messages in a minute. Please wait a moment, and ask again.`,
};

export const GAVE_UP = "Something went wrong on my side, and I've given up on this. The operator's log has the cause.";

/** A draft gives way to `text`. An answer that was complete may have been posted, and so is left as it is. */
async function stopWith({ messenger, turns }: Chat, event: Question, run: RunContext, text: string): Promise<void> {
  const { journal, signal } = run;
  const turn = await turns.get(run.id);
  if (turn?.answer === WAITING) await turns.save({ ...turn, answer: text, failed: true });
  if (journal.peek(CONCLUSION))
    await messenger.post(event.place, { text }, { journal: journal.within("stop"), signal });
  else await openAnswer(messenger, event, run).abandon(text);
}

/** Undefined if there is nothing to answer, or nobody to answer it for. */
async function personsSituation(chat: Chat, event: Question, run: RunContext): Promise<Situation | undefined> {
  const { account, place } = event;
  const begun = run.journal.peek(START) !== undefined;
  const addressed = place.direct || event.mentions === "bot";
  const [identity, picked, pace] = await Promise.all([
    chat.identify(account, place),
    chat.selections.of(account, place),
    begun ? "within" : chat.rates("questions", account, event),
  ]);
  if (pace === "just over") await tellPrivately(chat, event, SLOW_DOWN, SLOW_DOWN, run);
  if (pace !== "within") return undefined;

  const situation =
    identity.is === "member"
      ? await membersSituation(chat, event, { asker: identity.asker, picked }, run)
      : await visitorsSituation(chat, event, identity.is === "outsider" ? identity.org : undefined, run);
  // What a member began with their own rights, a visitor must not finish.
  const lapsed = begun && situation?.visitor && !run.journal.peek("visitor");
  if (!situation || lapsed) {
    if (begun) await stopWith(chat, event, run, "I stopped, because the asker no longer has access.");
    else if (addressed && identity.is !== "member") await turnAway(chat, event, identity, run);
    return undefined;
  }
  if (situation.visitor) await run.journal.step("visitor", () => true);
  // Whoever joined in while this message was queued does not change whom it was meant for.
  const justUs = () =>
    situation.earlier.lines.every((line) => line.from !== "person" || line.account === account || line.at > event.at);
  return addressed || (await run.journal.step("for me", justUs)) ? situation : undefined;
}

async function answerIn(chat: Chat, event: Question, situation: Situation, run: RunContext, wanted: AbortSignal) {
  const { id: _id, journal, log } = run;
  const { account, place, at, text: question, files: attached } = event;
  const answer = openAnswer(chat.messenger, event, run);
  const turnWith = ({ text, ...ending }: Conclusion, dm?: string): Turn => ({
    ...{ _id, place, account, askerName: situation.name, at, question, attached, ...ending },
    conversations: dm ? [conversationAt(place), dm] : [conversationAt(place)],
    answer: text,
    private: answer.isPrivate(),
    files: answer.hasPrivateFiles(),
  });
  journal.beforeLetGo(
    async () => void (await Promise.all([answer.pause(), chat.turns.save(turnWith({ text: WAITING }))])),
  );

  function failure(error: unknown): Conclusion {
    if (wanted.reason === STOPPED) return { text: answer.cutShort(STOPPED.message), failed: true };
    if (error instanceof Problem) return { text: error.message, failed: true };
    throw error;
  }
  const began = Date.now();
  let thought: Thought | undefined;
  const conclusion = await journal.step<Conclusion>(CONCLUSION, async () => {
    const thinking = think(chat, event, situation, answer, { ...run, signal: wanted });
    const ending = await thinking.then((result): Conclusion => {
      thought = result;
      return { text: result.text };
    }, failure);
    // Only members can press these buttons.
    return situation.personId ? { ...ending, retriable: ending.failed, sourced: journal.peek(SOURCED) } : ending;
  });
  // Buttons need the turn to be stored before anyone can press them.
  const hasButtons = answer.isPrivate() || conclusion.sourced || conclusion.retriable;
  if (hasButtons) await chat.turns.save(turnWith(conclusion));
  const dm = await answer.finish(conclusion);
  if (!hasButtons || answer.isPrivate()) await chat.turns.save(turnWith(conclusion, dm));
  log.info({ channel: place.channel, ms: Date.now() - began, failed: conclusion.failed }, "a turn ended");
  await thought?.afterwards?.().catch((err) => log.warn({ err }, "what follows an answer failed"));
}

/** From a message to its answer. */
export async function takeTurn(chat: Chat, sent: Question, run: RunContext): Promise<void> {
  const { journal, signal } = run;
  const wanted = childOf(signal);
  journal.watch(stopKeyOf(sent), () => wanted.abort(STOPPED));

  const stale = journal.resumed || sent.retry;
  const event = stale ? { ...sent, place: await chat.messenger.withAudience(sent.place, signal) } : sent;
  if (run.doomed) await stopWith(chat, event, run, GAVE_UP);
  else {
    const situation = await (event.bot ? botsSituation(chat, event) : personsSituation(chat, event, run));
    if (situation) await answerIn(chat, event, situation, run, wanted.signal);
  }
  if (journal.resumed || hasPaused(journal)) await tieUp(chat, event, run);
}
