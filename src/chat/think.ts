import type { AgentSpec, Settings } from "../agent/kind.ts";
import { type OnBehalf, runAgent, type Task } from "../agent/run-agent.ts";
import type { Stub } from "../catalog/stub.ts";
import type { RunContext } from "../durable/runner.ts";
import type { Answer } from "../messaging/answer.ts";
import { shorten } from "../messaging/markdown/escape.ts";
import type { MessageEvent } from "../messaging/port.ts";
import { metered } from "../model/metered.ts";
import { BUILDER, withBuilder } from "../operations/builder/stub.ts";
import { agentInEffect } from "../operations/selection.ts";
import { Problem } from "../runtime/problem.ts";
import { recorder } from "../tools/audited.ts";
import { earlierMessages } from "./earlier-messages.ts";
import { historyOf } from "./history.ts";
import type { Chat } from "./services.ts";
import type { Situation } from "./situation.ts";
import { answerBySearch } from "./without-model.ts";

export const LONGEST_QUESTION = 20_000;
/** The shares of the model's context that earlier messages and attached documents may take. */
const SHARES = { history: 0.3, documents: 0.3 };
/** Stored once the turn has called a tool. */
export const SOURCED = "sourced";
export const START = "start";

/** A message as its turn gets it. */
export interface Question extends MessageEvent {
  /** It is asked again after a failure: the writes that were begun then, and whether that try was private. */
  retry?: { notes: string[]; private: boolean };
}

export interface Thought {
  text: string;
  /** What is worth doing once the answer has been posted. */
  afterwards?(): Promise<void>;
}

/** What the agent in effect answers. A `Problem` says why there is no answer. */
export async function think(
  chat: Chat,
  event: Question,
  situation: Situation,
  answer: Answer,
  run: RunContext,
): Promise<Thought> {
  const { name, personId, asker, visitor, orgs, visible, confirmers, picked, earlier } = situation;
  const { journal, signal, log } = run;
  if (event.text.length > LONGEST_QUESTION && !event.bot) {
    throw new Problem(
      `That message is too long for me. I read up to ${LONGEST_QUESTION.toLocaleString("en")} characters.`,
    );
  }

  /** The audience rule in one place: nothing of a private resource is read until the turn is stored as private. */
  async function open<Spec>(stub: Stub): Promise<Spec> {
    if (stub.private) await answer.conceal();
    return chat.catalog.revisions.read<Spec>(stub.revision);
  }

  const choices = asker ? withBuilder(visible) : visible;
  // A turn that is resumed keeps its agent, and does not take what was said since, its own words included, for history.
  const { agentId, horizon } = await journal.step(START, () => ({
    agentId: agentInEffect(picked, orgs, event.place.channel, choices)?.id,
    horizon: event.retry ? event.at : (earlier.lines.at(-1)?.at ?? 0),
  }));
  const agent = choices.find(({ id }) => id === agentId);
  if (agentId && !agent) throw new Problem("The agent that was answering is no longer available.");

  // In a DM, the agent's org pays if the asker is in it.
  const org = orgs.find(({ _id }) => _id === agent?.orgId) ?? orgs[0];
  const payer = { org: { _id: org._id, budget: org.budget }, personId: personId ?? event.account, visitor };
  const model = metered(chat.agents.model, chat.budgets, payer, log);
  const lines = earlier.lines.filter(({ id, at }) => id !== run.id && at <= horizon);
  const history = historyOf({ ...earlier, lines }, event, model.contextTokens * SHARES.history);
  if (history.private || event.retry?.private) await answer.conceal();

  const builder =
    asker && agent === BUILDER
      ? await (await import("./builder.ts")).openBuilder(chat, asker, event, answer)
      : undefined;
  const spec = builder?.spec ?? (agent && (await open<AgentSpec>(agent)));
  const { missing } = model;
  if (missing) {
    const stubs = visible.filter(({ id }) => spec?.bindings.includes(id) ?? true);
    return { text: await answerBySearch(chat, { question: event.text, stubs, missing }, answer.conceal, signal) };
  }

  const round = { place: event.place, account: event.account, at: event.at, payer, keep: history.keep };
  const record = recorder(chat.audit, { name: visitor ? event.account : name, personId }, [
    ...new Set([org, ...orgs].map(({ _id }) => _id)),
  ]);
  const behalf: OnBehalf = {
    askerName: name,
    agent: agent?.name ?? "Auto",
    readOnly: visitor,
    visible,
    open,
    keyFor: chat.connections.keyFor(personId),
    connect: (need, sending) => chat.connections.connect(need, { ...event, personId: personId ?? "" }, sending),
    confirmers,
    ask: chat.approvals.asking(answer.venue),
    announce: answer.announce,
    showPlan: answer.showPlan,
    attach: answer.attach,
    audit: (use) => journal.step(SOURCED, () => true).then(() => record(use)),
  };
  const reading = { event, lines, tokens: model.contextTokens * SHARES.documents, announce: answer.announce };
  const { attached, images } = await chat.readAttachments(reading, run);
  const words =
    shorten(event.text, LONGEST_QUESTION) || "(They wrote no word with this. Help with what you were shown.)";
  const auto: Settings = orgs[0].auto;
  const task: Task = {
    as: spec ? { agent: spec } : { auto },
    question: [words, ...(event.retry?.notes ?? [])].join("\n\n"),
    images,
    attached,
    tools: history.abridged ? [earlierMessages(chat, round, run)] : undefined,
    history: history.messages,
    given: [event.text, ...history.given, ...attached.map(({ content }) => content)],
    journal: journal.within("think"),
    signal,
    onText: answer.write,
  };
  const said = await runAgent({ ...chat.agents, model, log }, behalf, builder?.equip(task, behalf) ?? task);
  async function afterwards() {
    await builder?.follow(run.id);
    if (history.crowded) await chat.condenseLater(run.id, round);
  }
  return { text: said.everything, afterwards };
}
