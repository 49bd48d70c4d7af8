import type { Journal } from "../../durable/journal.ts";
import type { ToolCall } from "../../model/model.ts";
import { Problem } from "../../runtime/problem.ts";
import { type Invocation, invoke } from "../../tools/invoke.ts";
import type { Offer } from "../../tools/toolkit.ts";
import type { ShowPlan } from "../checklist.ts";
import { type Conversation, promptFor } from "../prompt.ts";
import { type Loop, react, type Said } from "../react.ts";
import { type Mended, mend } from "./mend.ts";
import { readPlan } from "./read.ts";
import { type Ending, runSteps, type Tracked, tracked } from "./schedule.ts";
import { briefOf, GAVE_UP, PLAN_TOOL, PLANNING, reportOf, withoutPlan } from "./wording.ts";
import { writesUnder } from "./writes.ts";

interface Equipped {
  offers: Offer[];
  loop: Loop;
}

export interface Planning extends Equipped {
  conversation: Conversation;
  /** The same tools, with the hints that suit a step's task. */
  equip(task: string, journal: Journal, signal: AbortSignal): Promise<Equipped>;
  maxReplans: number;
  show: ShowPlan;
}

const isPlan = (call: ToolCall) => call.function.name === PLAN_TOOL.name;

/**
 * A step has no stored result of its own. Its loop is replayed, which calls nothing, and restores the URLs that were
 * given. Only a failure is stored, for what follows was built on it.
 */
async function runStep(planning: Planning, step: Tracked, needs: Tracked[], journal: Journal): Promise<Ending> {
  const { conversation, equip } = planning;
  const { signal } = planning.loop;
  const failure = (reason: string) => ({ answer: `FAILED: ${reason}`, results: [] });

  async function work() {
    const reason = journal.peek<string>("failed");
    if (reason !== undefined) return failure(reason);
    try {
      const { offers, loop } = await equip(step.task, journal, signal);
      const question = briefOf(conversation.question, step, needs);
      return await react(promptFor({ ...conversation, history: [], question }, offers), loop);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Problem)) throw error;
      return failure(await journal.step("failed", () => error.message));
    }
  }

  const { answer, results } = await work();
  // A step that is shown as done is never run again.
  await journal.flush();
  const writes = writesUnder(journal);
  // What follows a write that was refused must not go ahead as if it had been made.
  const failed = GAVE_UP.test(answer) || writes.some(({ begun }) => !begun);
  return { status: failed ? "failed" : "done", answer: answer.replace(GAVE_UP, ""), results, writes };
}

/**
 * The DAG engine: a ReAct loop with one more tool, `plan`. So a question that needs no plan pays for none, the call that
 * checks the results is also the write-up or the next plan, and a loop whose plan is unusable simply goes on without.
 */
export async function planAndAct(planning: Planning): Promise<Said> {
  const { conversation, offers, loop, maxReplans, show } = planning;
  const steps: Tracked[] = [];
  let plansLeft = 1 + maxReplans;

  async function carryOut(call: ToolCall, journal: Journal): Promise<string> {
    if (plansLeft === 0) return withoutPlan("no further plan can be made");
    let plan: Mended;
    try {
      plan = mend(readPlan(call.function.arguments), steps);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      plansLeft = 0;
      return withoutPlan(error.message);
    }
    plansLeft--;
    const fresh = plan.steps.map(tracked);
    steps.push(...fresh);
    // The key is a position, since an id is the model's text.
    const run = (step: Tracked, needs: Tracked[]) =>
      runStep(planning, step, needs, journal.within(`${fresh.indexOf(step)}`));
    await runSteps(steps, run, journal, () => show(steps));
    // In the plan's order, so that citations get the same numbers however the steps raced.
    for (const step of fresh) for (const { adopt } of offers) Object.assign(step, adopt?.(step));
    return reportOf(fresh, plan.leftOut, plansLeft > 0);
  }

  async function invokeOrPlan(calls: ToolCall[], invocation: Invocation): Promise<string[]> {
    const others = await invoke(
      calls.filter((call) => !isPlan(call)),
      invocation,
    );
    const results: string[] = [];
    for (const [at, call] of calls.entries())
      results.push(
        isPlan(call) ? await carryOut(call, invocation.journal.within(`plan/${at}`)) : (others.shift() ?? ""),
      );
    return results;
  }

  const extension = { tools: () => (plansLeft > 0 ? [PLAN_TOOL] : []), invoke: invokeOrPlan };
  const prompt = promptFor(conversation, [...offers, { tools: [], instructions: PLANNING }]);
  const said = await react(prompt, { ...loop, extension });
  const own = said.results.filter(({ tool }) => tool !== PLAN_TOOL.name);
  return { ...said, results: [...own, ...steps.flatMap(({ results }) => results)] };
}
