import type { Directory } from "../../identity/directory.ts";
import { castOf } from "./casting.ts";
import { judge } from "./judge.ts";
import type { readQuestions } from "./suite.ts";
import { type Stage, type Trial, tryOut } from "./trial.ts";

export interface Verdict extends Trial {
  ask: string;
  /** `file:line` */
  where: string;
  as: string;
  agent: string;
  /** Empty if it passed. */
  failures: string[];
}

/** Checks every name before the first token is spent. Questions are asked one at a time, so that their times compare. */
export async function* evaluate(
  { questions, report }: Awaited<ReturnType<typeof readQuestions>>,
  stage: Stage & { directory: Directory },
): AsyncGenerator<Verdict> {
  const cast = [];
  for (const question of questions) cast.push(await castOf(question, stage.directory, stage.catalog));
  report.stopIfFaulty();

  for (const [at, question] of questions.entries()) {
    const who = cast[at];
    if (!who) continue;
    const trial = await tryOut(question, who, stage);
    const { ask, where, expect } = question;
    yield { ask, where, as: who.name, agent: who.agent?.name ?? "auto", failures: judge(expect, trial), ...trial };
  }
}
