import type { Journal } from "../../durable/journal.ts";
import type { PlanLine } from "../../messaging/progress.ts";
import type { Findings } from "../../tools/toolkit.ts";
import type { Step } from "./read.ts";
import type { SettledWrite } from "./writes.ts";

export interface Ending extends Findings {
  status: "done" | "failed";
  writes: SettledWrite[];
}

/** A step, and what has come of it so far. */
export interface Tracked extends Step, PlanLine, Omit<Ending, "status"> {}

export const tracked = (step: Step): Tracked => ({ ...step, status: "pending", answer: "", results: [], writes: [] });

/**
 * Starts each pending step as soon as its own needs are done, and skips it if one is not going to be. No branch waits
 * for another: the step that ends starts those that it has freed. So when all that run wait for people, the run lets go.
 */
export function runSteps(
  steps: Tracked[],
  run: (step: Tracked, needs: Tracked[]) => Promise<Ending>,
  journal: Journal,
  onChange: () => void,
): Promise<unknown> {
  const needsOf = (step: Tracked) => steps.filter(({ id }) => step.needs.includes(id));

  function advance(): Promise<unknown> {
    const ready: Tracked[] = [];
    // Needs come first, so one pass carries a failure all the way down.
    for (const step of steps.filter(({ status }) => status === "pending")) {
      const needs = needsOf(step).map(({ status }) => status);
      if (needs.includes("failed") || needs.includes("skipped")) step.status = "skipped";
      else if (needs.every((status) => status === "done")) {
        step.status = "running";
        ready.push(step);
      }
    }
    onChange();
    return journal.all(
      ready.map((step) => async () => {
        Object.assign(step, await run(step, needsOf(step)));
        return advance();
      }),
    );
  }
  return advance();
}
