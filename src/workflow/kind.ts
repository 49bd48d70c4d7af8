import { z } from "zod";
import type { Kind } from "../catalog/kind.ts";
import { readKeys } from "../catalog/read-keys.ts";
import { channelId } from "../identity/id-schemas.ts";
import { Problem } from "../runtime/problem.ts";
import { checkVariables, compileGraph, type Names, within } from "./compile-graph.ts";
import { checkFields, type Fields, fields, misnamed } from "./fields.ts";
import type { Graph } from "./graph.ts";
import type { NodeType } from "./node.ts";
import { type Value, value } from "./template/schema.ts";
import { type Cron, cronKeys, shortestGap } from "./triggers/cron.ts";
import { WEBHOOK_ROOTS, type Webhook, webhookKeys } from "./triggers/webhook.ts";

export const WORKFLOW = "Workflow";

export interface WorkflowSpec {
  /** Where runs that no person started speak. */
  channel?: string;
  runAs: "starter" | "owner";
  inputs: Fields;
  crons: Cron[];
  webhook?: Webhook;
  graph: Graph;
  outputs?: Value;
}

const keys = z.strictObject({
  channel: channelId.optional(),
  runAs: z.enum(["starter", "owner"]).default("starter"),
  inputs: fields.default({}),
  triggers: z.array(z.record(z.string(), z.unknown())).max(20).default([]),
  nodes: z.array(z.record(z.string(), z.unknown())).min(1, "a workflow needs a node"),
  outputs: value.optional(),
});

/** For workflows that the operator did not write. */
const [MOST_CRONS, FEWEST_MINUTES] = [3, 5];

const speaks = (graph: Graph): boolean => graph.some(({ type, body }) => type === "MESSAGE" || speaks(body ?? []));

/** The keys of a node that name people of the publisher's org, or private addresses that it may reach. */
const PUBLISHERS = ["approvers", "declared"];

const forSubscribers = (graph: Graph): Graph =>
  graph.map(({ config, body, ...node }) => {
    const entries = Object.entries(config ?? {}).map(([key, value]) => [key, PUBLISHERS.includes(key) ? [] : value]);
    return { ...node, config: Object.fromEntries(entries), body: body && forSubscribers(body) };
  });

export const workflowKind = (types: Map<string, NodeType>): Kind<WorkflowSpec, typeof keys> => ({
  name: WORKFLOW,
  keys,
  forMarket({ runAs, inputs, graph, outputs }) {
    if (runAs === "owner") throw new Problem("it runs with its owner's rights");
    return { spec: { runAs, inputs, crons: [], graph: forSubscribers(graph), outputs } };
  },
  async compile({ channel, runAs, inputs, triggers, nodes, outputs }, compiler) {
    const start: Names = {
      inputs: Object.keys(inputs),
      roots: ["inputs", "nodes", "run"],
      nodes: [],
      decided: () => false,
    };
    const compilation = { types, compiler: within(compiler, "nodes"), count: { nodes: 0 }, depth: 0 };
    const { graph, names } = await compileGraph(nodes, start, compilation);
    checkVariables({ outputs }, names, compiler);

    const spec: WorkflowSpec = { channel, runAs, inputs, crons: [], graph, outputs };
    for (const [at, trigger] of triggers.entries()) {
      const here = within(compiler, "triggers", at);
      if ("webhook" in trigger) {
        if (spec.webhook) here.fault("a workflow has one webhook", ["webhook"]);
        spec.webhook = readKeys(webhookKeys, trigger, here.fault);
        checkVariables(spec.webhook, { ...start, roots: WEBHOOK_ROOTS }, here);
        const given = spec.webhook?.inputs;
        for (const { message, path } of given ? misnamed(inputs, given.source) : [])
          here.fault(message, ["inputs", ...path]);
        continue;
      }
      const cron = readKeys(cronKeys, trigger, here.fault, ["webhook", ...Object.keys(cronKeys.shape)]);
      if (cron && !compiler.operator && spec.crons.length === MOST_CRONS)
        here.fault(`only the operator can give a workflow more than ${MOST_CRONS} schedules`, ["cron"]);
      else if (cron && !compiler.operator && shortestGap(cron.cron) < FEWEST_MINUTES * 60_000)
        here.fault(`only the operator can schedule runs less than ${FEWEST_MINUTES} minutes apart`, ["cron"]);
      try {
        if (cron) spec.crons.push({ ...cron, inputs: checkFields(inputs, cron.inputs) });
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        here.fault(error.message, ["inputs"]);
      }
    }
    if (triggers.length > 0 && !channel && speaks(graph)) {
      compiler.fault("missing: a run that a trigger starts needs a channel for its MESSAGE nodes", ["channel"]);
    }
    return { spec };
  },
});
