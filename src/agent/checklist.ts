import type { PlanLine } from "../messaging/progress.ts";

export type ShowPlan = (steps: PlanLine[]) => void;

/** A turn has one checklist, and Auto and each of its delegates may have a plan. This gives each a part of it. */
export function sharedChecklist(show: ShowPlan | undefined): (prefix?: string) => ShowPlan {
  const parts: PlanLine[][] = [];
  return (prefix = "") => {
    const own = parts.push([]) - 1;
    return (steps) => {
      parts[own] = steps.map(({ title, status }) => ({ title: prefix + title, status }));
      show?.(parts.flat());
    };
  };
}
