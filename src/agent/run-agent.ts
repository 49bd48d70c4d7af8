import type { Stub } from "../catalog/stub.ts";
import type { Journal } from "../durable/journal.ts";
import type { Image, Message, Model } from "../model/model.ts";
import { withDeadline } from "../runtime/deadline.ts";
import type { Log } from "../runtime/log.ts";
import { Problem } from "../runtime/problem.ts";
import type { Invocation } from "../tools/invoke.ts";
import type { Access } from "../tools/shelf.ts";
import type { Call, Tool } from "../tools/tool.ts";
import { type ShowPlan, sharedChecklist } from "./checklist.ts";
import type { Delegate } from "./delegation.ts";
import type { AgentSpec, Settings } from "./kind.ts";
import { countLacking, noteOnLacking, withCaveat } from "./lacking.ts";
import { writesOnce } from "./plan/writes.ts";
import { promptFor } from "./prompt.ts";
import { react, type Said } from "./react.ts";
import { type Equipment, resolveTools } from "./resolve-tools.ts";

const DEFAULTS = { engine: "react", maxSteps: 12, maxReplans: 2, timeout: 300_000, toolMode: "meta" } as const;

export interface AgentServices extends Equipment {
  model: Model;
  skillMode: "stubs" | "inline";
  log: Log;
}

/** Whose rights are in play, and where progress, cards and files go. A turn's delegates share it. */
export interface OnBehalf extends Access, Omit<Invocation, "tools" | "journal" | "signal" | "given" | "log"> {
  visible: Stub[];
  /** For an open channel: of the built-in tools, only those that reach nothing are offered. */
  readOnly?: boolean;
  /** Shows a plan as a checklist, in place of the last one. */
  showPlan?: ShowPlan;
  /** Sees each call before anyone is asked about it. It may put another in its place, or throw a `Problem`. */
  screen?(call: Call): Call;
}

export interface Task {
  /** Auto has only settings. */
  as: { agent: AgentSpec } | { auto: Settings };
  question: string;
  /** These two go with the question, and with each step of a plan. */
  images?: Image[];
  attached?: Message[];
  /** More tools for this task and its plans, but not for its delegates. */
  tools?: Tool[];
  history: Message[];
  /** The text so far that the model did not write, which a delegate's question is not. It is added to. */
  given: string[];
  journal: Journal;
  signal: AbortSignal;
  onText?(text: string): void;
}

const screened = (tools: Tool[], screen: OnBehalf["screen"]): Tool[] =>
  screen ? tools.map((tool) => ({ ...tool, prepare: (...args) => tool.prepare(...args).then(screen) })) : tools;

/** Has Auto or an agent answer a question. A `Problem` says why it could not. */
export function runAgent(services: AgentServices, behalf: OnBehalf, task: Task): Promise<Said> {
  const { as, question, images, attached, history, given, journal } = task;
  const { visible, open, keyFor, askerName, announce, readOnly } = behalf;
  const { model, log } = services;
  const agent = "agent" in as ? as.agent : undefined;
  const settings = { ...DEFAULTS, skillMode: services.skillMode, ...("agent" in as ? as.agent : as.auto) };
  const { engine, toolMode, skillMode, maxSteps, maxReplans, timeout, model: modelName } = settings;
  const screen = engine === "dag" ? writesOnce(journal, behalf) : behalf.screen;
  const checklist = sharedChecklist(behalf.showPlan);
  const lacking = countLacking(agent, visible);

  const delegate: Delegate = async (specialist, question, { journal, signal }) => {
    const { name } = specialist;
    const asItself = {
      ...behalf,
      agent: name,
      screen,
      announce: (activity: string) => announce(`${name}: ${activity}`),
      showPlan: checklist(`${name}: `),
    };
    const errand = { as: { agent: specialist }, question, history: [], given, journal, signal };
    return (await runAgent(services, asItself, errand)).answer;
  };

  /** The tools and the loop for one question: the asker's, or the task of a plan's step. */
  async function equip(question: string, journal: Journal, signal: AbortSignal) {
    const wishes = { question, toolMode, skillMode, readOnly };
    const offers = await resolveTools(services, { visible, open, keyFor, agent, delegate, ...wishes });
    if (lacking > 0) offers.push(noteOnLacking(lacking));
    const tools = screened([...offers.flatMap((offer) => offer.tools), ...(task.tools ?? [])], screen);
    return { offers, loop: { ...behalf, model, modelName, log, tools, maxSteps, given, journal, signal } };
  }

  const tooLong = () => new Problem(`I stopped after ${timeout / 1000} s without an answer. Try a narrower question.`);
  return withDeadline(task.signal, timeout, tooLong, async (signal) => {
    const { offers, loop } = await equip(question, journal, signal);
    given.push(agent?.instructions ?? "", ...offers.flatMap((offer) => offer.instructions ?? []));
    const conversation = { instructions: agent?.instructions, askerName, history, attached, question, images };
    const review = offers.find((offer) => offer.review)?.review;
    // What is still to be reviewed must not be seen.
    const speaking = { ...loop, onText: review ? undefined : task.onText };
    const said = await (engine === "dag"
      ? (await import("./plan/engine.ts")).planAndAct({
          conversation,
          offers,
          loop: speaking,
          equip,
          maxReplans,
          show: checklist(),
        })
      : react(promptFor(conversation, offers), speaking));
    const answer = review?.(said.answer, said.results);
    const reviewed = answer === undefined ? said : { ...said, answer, everything: answer };
    return lacking > 0 ? withCaveat(reviewed) : reviewed;
  });
}
