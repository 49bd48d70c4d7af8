import type { Stub } from "../catalog/stub.ts";
import type { Journal } from "../durable/journal.ts";
import type { Message, Model } from "../model/model.ts";
import { withDeadline } from "../runtime/deadline.ts";
import type { Log } from "../runtime/log.ts";
import { Problem } from "../runtime/problem.ts";
import type { Confirming } from "../tools/confirm.ts";
import type { Invocation } from "../tools/invoke.ts";
import type { Access } from "../tools/shelf.ts";
import type { Delegate } from "./delegation.ts";
import type { AgentSpec, Settings } from "./kind.ts";
import { promptFor } from "./prompt.ts";
import { react, type Said } from "./react.ts";
import { type Equipment, resolveTools } from "./resolve-tools.ts";

const DEFAULTS = { maxSteps: 12, timeout: 300_000, toolMode: "meta" } as const;

export interface AgentServices extends Equipment {
  model: Model;
  skillMode: "stubs" | "inline";
  log: Log;
}

export interface PlanLine {
  title: string;
  status: "pending" | "running" | "done" | "failed" | "skipped";
}

/** Whose rights are in play, and where progress, cards and files go. A turn's delegates share it. */
export interface OnBehalf extends Confirming, Access, Pick<Invocation, "announce" | "attach" | "connect"> {
  visible: Stub[];
  /** Shows a plan as a checklist, in place of the last one. */
  showPlan?(steps: PlanLine[]): void;
}

export interface Task {
  /** Auto has only settings. */
  as: { agent: AgentSpec } | { auto: Settings };
  question: string;
  history: Message[];
  /** The text so far that the model did not write, which a delegate's question is not. It is added to. */
  given: string[];
  journal: Journal;
  signal: AbortSignal;
  onText?(text: string): void;
}

/** Has Auto or an agent answer a question. A `Problem` says why it could not. */
export function runAgent(services: AgentServices, behalf: OnBehalf, task: Task): Promise<Said> {
  const { as, question, history, given, journal, onText } = task;
  const { visible, open, keyFor, askerName, announce } = behalf;
  const agent = "agent" in as ? as.agent : undefined;
  const settings = { ...DEFAULTS, skillMode: services.skillMode, ...("agent" in as ? as.agent : as.auto) };
  const { toolMode, skillMode, maxSteps, timeout } = settings;

  const delegate: Delegate = async (specialist, question, { journal, signal }) => {
    const asItself = { ...behalf, announce: (activity: string) => announce(`${specialist.name}: ${activity}`) };
    const errand = { as: { agent: specialist }, question, history: [], given, journal, signal };
    return (await runAgent(services, asItself, errand)).answer;
  };

  const tooLong = () => new Problem(`I stopped after ${timeout / 1000} s without an answer. Try a narrower question.`);
  return withDeadline(task.signal, timeout, tooLong, async (signal) => {
    const offers = await resolveTools(services, {
      visible,
      open,
      keyFor,
      agent,
      delegate,
      question,
      toolMode,
      skillMode,
    });
    const prompt = promptFor({ instructions: agent?.instructions, askerName, history, question }, offers);
    given.push(agent?.instructions ?? "", ...offers.flatMap((offer) => offer.instructions ?? []));
    const tools = offers.flatMap((offer) => offer.tools);
    const review = offers.find((offer) => offer.review)?.review;
    const loop = { ...behalf, model: services.model, log: services.log, tools, maxSteps, given, journal, signal };
    // What is still to be reviewed must not be seen.
    const said = await react(prompt, { ...loop, onText: review ? undefined : onText });
    const answer = review?.(said.answer, said.results);
    return answer === undefined ? said : { ...said, answer, everything: answer };
  });
}
