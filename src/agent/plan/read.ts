import { jsonrepair } from "jsonrepair";
import { cut } from "../../runtime/cut.ts";
import { Problem } from "../../runtime/problem.ts";
import { isRecord } from "../../runtime/record.ts";

/** Past these it is no plan, but a model that has run away. */
const [MOST_DRAFTS, LONGEST_PLAN] = [100, 100_000];
const [LONGEST_ID, LONGEST_TITLE] = [40, 80];

export interface Step {
  id: string;
  /** For the checklist. */
  title: string;
  task: string;
  needs: string[];
}

const textOf = (value: unknown) => (typeof value === "string" || typeof value === "number" ? `${value}`.trim() : "");
const idOf = (value: unknown) => cut(textOf(value).toLowerCase(), LONGEST_ID);

function parsed(json: string): unknown {
  try {
    return JSON.parse(jsonrepair(json));
  } catch (cause) {
    throw new Problem("it is not JSON", { cause });
  }
}

/** Models leave out keys, and use the names that they know from other planners. */
function draftOf(item: unknown, at: number): Step[] {
  const fields = isRecord(item) ? item : { task: item };
  const task = textOf(fields.task) || textOf(fields.description) || textOf(fields.title);
  const needs = fields.needs ?? fields.depends_on ?? fields.dependsOn ?? fields.dependencies;
  const step = {
    id: idOf(fields.id) || `${at + 1}`,
    title: cut((textOf(fields.title) || task).replace(/\s+/g, " "), LONGEST_TITLE),
    task,
    needs: (Array.isArray(needs) ? needs : textOf(needs).split(",")).map(idOf).filter(Boolean),
  };
  return task ? [step] : [];
}

/** The steps in the arguments of a `plan` call, as the model meant them. Their ids and needs are not yet checked. */
export function readPlan(json: string): Step[] {
  if (json.length > LONGEST_PLAN) throw new Problem("it is too long");
  const plan = parsed(json);
  const steps = isRecord(plan) ? plan.steps : plan;
  const list = typeof steps === "string" ? parsed(steps) : steps;
  if (!Array.isArray(list)) throw new Problem("it has no list of steps");
  if (list.length > MOST_DRAFTS) throw new Problem("it has too many steps");
  return list.flatMap(draftOf);
}
