// A run, its nodes and its approvals, as the console shows them to one person.
import type { Approval } from "../../approval/approval.ts";
import { tallyOf } from "../../approval/card.ts";
import type { ApprovalView, Datum, NodeData, NodeView, Question, RunSummary, RunView } from "../../console/views.ts";
import type { Asker } from "../../identity/asker.ts";
import { formOf } from "../../operations/decisions.ts";
import { hiderFor } from "../../operations/run-secrets.ts";
import { cut } from "../../runtime/cut.ts";
import { spoken } from "../../runtime/duration.ts";
import { Problem } from "../../runtime/problem.ts";
import { textOf } from "../../tools/connector/styles.ts";
import type { Fields } from "../../workflow/fields.ts";
import { ERROR_EXIT, type Graph } from "../../workflow/graph.ts";
import type { WorkflowSpec } from "../../workflow/kind.ts";
import { inputsOf } from "../../workflow/node-inputs.ts";
import { retryIdOf, type WorkflowRun } from "../../workflow/runs.ts";
import { outcomeText, starterOf } from "../../workflow/status-card.ts";
import { type Traced, traceOf } from "../../workflow/trace.ts";
import type { ConsoleServices } from "./services.ts";

const LONGEST_SHOWN = 20_000;
const MOST_INPUTS = 50;

const shown = (value: unknown): string =>
  cut(typeof value === "string" && value ? value : JSON.stringify(value ?? null, null, 2), LONGEST_SHOWN);
const dataOf = (named: Iterable<[string, unknown]>): Datum[] =>
  [...named].slice(0, MOST_INPUTS).map(([name, value]) => ({ name, text: shown(value) }));

export const questionsOf = (declared: Fields): Question[] =>
  Object.entries(declared).map(([name, field]) => ({
    name,
    type: field.type,
    description: field.description,
    required: field.required && field.default === undefined,
    initial: field.default === undefined ? undefined : textOf(field.default),
    choices: field.enum?.map(String) ?? (field.type === "boolean" ? ["true", "false"] : undefined),
  }));

export function approvalViewOf(approval: Approval): ApprovalView {
  const { _id: id, title, text, askedAt, expiresAt, unknownOutcome = false } = approval;
  const times = { askedAt: askedAt.getTime(), expiresAt: expiresAt.getTime() };
  return {
    id,
    title,
    text,
    unknownOutcome,
    ...times,
    tally: tallyOf(approval),
    questions: questionsOf(formOf(approval)),
  };
}

export function summaryOf({ id, status, input }: WorkflowRun): RunSummary {
  const { workflow, startedAt } = input;
  return { id, status, startedAt, by: starterOf(input), workflow: { id: workflow.id, name: workflow.name } };
}

/** The shape alone, since to run a workflow is not to read it. */
const outlineOf = (graph: Graph): object[] =>
  graph.map(({ id, type, needs, body }) => ({
    id,
    type,
    needs: needs.map(({ node, exit }) => (exit ? `${node}.${exit}` : node)),
    nodes: body && outlineOf(body),
  }));

function nodeViewOf({ node, status, result, began, passes }: Traced): NodeView {
  const ms = result?.ms ?? (began && (status === "running" || status === "waiting") ? Date.now() - began : undefined);
  return { type: node.type, status, exit: result?.exit, note: ms === undefined ? undefined : spoken(ms), passes };
}

export async function runViewOf(
  { runOperations, runs, approvals, catalog, types, stored }: ConsoleServices,
  asker: Asker,
  { id, node = "", passes }: { id: string; node?: string; passes: Map<string, number> },
): Promise<RunView> {
  const { run, controls, causes, outputs } = await runOperations.see(id, asker);
  const { input, outcome, status } = run;
  const [{ graph }, open, retry] = await Promise.all([
    catalog.revisions.read<WorkflowSpec>(input.workflow.revision),
    run.asking ? approvals.openIn(id) : [],
    status === "failed" ? runs.get(retryIdOf(id)) : undefined,
  ]);
  const trace = await traceOf(run, graph, { types, stored, passes, asking: open.map(({ address }) => address.key) });
  const notTheirs = (error: unknown) => (error instanceof Problem ? [] : Promise.reject(error));
  const theirs = (await Promise.all(open.map(({ _id }) => approvals.decidable(_id, asker).catch(notTheirs)))).flat();

  function nodeData(traced: Traced): NodeData {
    const { address, result } = traced;
    const failed = result?.exit === ERROR_EXIT;
    const hide = hiderFor(graph, trace);
    const read = traced.status === "skipped" ? [] : [...inputsOf(traced, trace, input.inputs, types)];
    const error = failed ? Object(result.output).error : result?.ends?.message;
    return {
      address,
      inputs: dataOf(read.map(([name, value]) => [name, hide(value, name)])),
      output: failed || result?.output === undefined ? undefined : shown(hide(result.output)),
      error: error && shown(hide(error)),
    };
  }

  const asked = trace.get(node);
  return {
    ...summaryOf(run),
    outline: JSON.stringify({ nodes: outlineOf(graph) }),
    nodes: Object.fromEntries(Array.from(trace, ([address, traced]) => [address, nodeViewOf(traced)])),
    data: causes && asked ? nodeData(asked) : undefined,
    seesData: causes,
    controls,
    inputs: outputs ? dataOf(Object.entries(input.inputs)) : undefined,
    outputs: outputs && status === "succeeded" ? shown(outcome?.outputs) : undefined,
    reason: outcome && outcomeText(outcome, { outputs: false, causes }),
    approvals: theirs.map(approvalViewOf),
    othersAsked: open.length - theirs.length,
    retryOf: input.retries?.at(-1),
    retriedAs: retry?.id,
  };
}
