import type { PlanLine } from "../../messaging/progress.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Step } from "./read.ts";

/** The most steps of one plan that are run. */
export const MOST_STEPS = 12;

export interface Mended {
  /** Each has an id that no other step of the turn has, and needs only steps that come before it. */
  steps: Step[];
  /** Those past the limit. */
  leftOut: Step[];
}

type Earlier = Step & PlanLine;

interface Node {
  draft: Step;
  id: string;
  /** It restates a step that is done, and stands for it. */
  kept: boolean;
  needs: Node[];
}

/** Models number each plan from 1, and reword as they go, so no one field tells. */
const restates = (draft: Step, done: Step) =>
  (["id", "title", "task"] as const).filter((field) => draft[field] === done[field]).length >= 2;

function nodesOf(drafts: Step[], earlier: Earlier[]): Node[] {
  const taken = new Set(earlier.map(({ id }) => id));
  return drafts.map((draft) => {
    const done = earlier.find((step) => step.status === "done" && restates(draft, step));
    if (done) return { draft, id: done.id, kept: true, needs: [] };
    let { id } = draft;
    for (let serial = 2; taken.has(id); serial++) id = `${draft.id}-${serial}`;
    taken.add(id);
    return { draft, id, kept: false, needs: [] };
  });
}

/** These nodes and all that they wait for, each after its needs. */
function withNeeds(nodes: Node[], found = new Set<Node>()): Set<Node> {
  for (const node of nodes) if (!found.has(node)) withNeeds(node.needs, found).add(node);
  return found;
}

/**
 * Makes any list of steps a graph that can be run after the `earlier` ones. A need that names no step is dropped, and
 * one that names several waits for them all. In a cycle, the order in which the steps were written decides.
 */
export function mend(drafts: Step[], earlier: Earlier[] = []): Mended {
  const nodes = nodesOf(drafts, earlier);
  const fresh = nodes.filter(({ kept }) => !kept);
  if (fresh.length === 0) throw new Problem("it has no step that is still to be done");

  const named = (node: Node, among: Node[]) => among.filter(({ draft }) => node.draft.needs.includes(draft.id));
  for (const node of fresh) node.needs = named(node, nodes.slice(0, nodes.indexOf(node)));
  for (const node of fresh) {
    const later = named(node, nodes.slice(nodes.indexOf(node) + 1));
    node.needs.push(...later.filter((need) => !withNeeds([need]).has(node)));
  }

  const steps = [...withNeeds(fresh)]
    .filter(({ kept }) => !kept)
    .map((node) => {
      const isOld = (id: string) => !nodes.some((other) => other !== node && other.draft.id === id);
      const old = earlier.filter(({ id }) => node.draft.needs.includes(id) && isOld(id));
      return { ...node.draft, id: node.id, needs: [...new Set([...old, ...node.needs].map(({ id }) => id))] };
    });
  return { steps: steps.slice(0, MOST_STEPS), leftOut: steps.slice(MOST_STEPS) };
}
