import type { z } from "zod";
import type { Compiler } from "../catalog/kind.ts";
import type { Journal } from "../durable/journal.ts";
import type { Model } from "../model/model.ts";
import type { Outbound } from "../runtime/outbound.ts";
import type { Sandbox } from "../runtime/sandbox/sandbox.ts";
import type { Shown } from "../tools/write.ts";
import type { Frame } from "./frame.ts";
import type { Ending, GraphNode, Need } from "./graph.ts";
import type { Renderer } from "./template/render.ts";

/** What templates and code can read. Inside a loop there is more, such as `item` and `index`. */
export interface Scope {
  inputs: Record<string, unknown>;
  /** Outputs by node id. Those of enclosing graphs are inherited through its prototype. */
  nodes: Record<string, unknown>;
  [local: string]: unknown;
}

export interface NodeServices {
  sandbox: Sandbox;
  outbound: Outbound;
  /** The values of the operator's variables that are named like secrets. */
  envSecrets: string[];
}

export interface GraphOutcome {
  ending: Ending;
  scope: Scope;
}

export interface NodeContext<Config> {
  node: GraphNode;
  config: Config;
  scope: Scope;
  render: Renderer;
  /** Those of its needs that were taken. */
  arrivals: Need[];
  frame: Frame;
  services: NodeServices;
  /** The model, at the cost of whoever's rights the run has. */
  model(): Promise<Model>;
  journal: Journal;
  /** Aborts at the node's timeout, and when the run fails, is cancelled or is lost. */
  signal: AbortSignal;
  /**
   * Makes a change at most once. If `act` is cut off or throws `OutcomeUnknown`, a person is asked what became of it,
   * and should they say that it went through, the result is undefined. `shown` is stored and shown, so holds no secret.
   */
  write<T>(shown: Shown, act: (signal: AbortSignal) => Promise<T>, approvers?: string[]): Promise<T | undefined>;
  /** Runs a loop's nodes once. */
  runBody(locals: object, journal: Journal, signal: AbortSignal): Promise<GraphOutcome>;
}

/** Returned by a node that ends its graph. */
export class Stop {
  readonly ending: Ending;

  constructor(ending: Ending) {
    this.ending = ending;
  }
}

/** Returned by a node that leaves by a named exit. Any other result is the output of its normal exit. */
export class Exit {
  readonly name: string;
  readonly output: unknown;

  constructor(name: string, output: unknown) {
    this.name = name;
    this.output = output;
  }
}

export interface NodeType<Keys extends z.ZodObject = z.ZodObject, Config = unknown> {
  type: string;
  summary: string;
  /** The node's own keys, besides `id`, `type`, `needs`, `timeout`, `retries` and `backoff`. A strict object. */
  keys: Keys;
  /** The default, in milliseconds. */
  timeout?: number;
  /** It may wait, speak or write through others. So it is never retried, and has no timeout unless given one. */
  pauses?: boolean;
  /** It applies its `timeout` itself. */
  expires?: boolean;
  /** It runs if any of its needs was taken, where others need all. */
  runsOnAny?: boolean;
  /** It has no normal exit, so a follower must name a branch. */
  branchesOnly?: boolean;
  /** The exits that mean "no". One that no node follows ends the run as rejected. */
  refusals?: string[];
  /** Variables that it adds for the templates of some of its keys, and for its own `nodes` if it has any. */
  locals?(keys: z.output<Keys>): { names: string[]; keys: string[]; nodes?: Record<string, unknown>[] };
  /** Turns the keys into the plain JSON that is stored. Paths, here and in a `Problem`, start at the node. */
  compile(keys: z.output<Keys>, compiler: Compiler): Config | Promise<Config>;
  /** Its named exits, besides `error`. */
  exits?(config: Config): string[];
  /** The ids of the nodes that it reads other than through templates, as far as can be told. */
  reads?(config: Config): string[];
  /** What it reaches outside the run, if anything, for the audit log. */
  target?(config: Config): string;
  /** Its result is stored, so it runs once unless it is cut off. A `Problem` fails the node with that message. */
  run(context: NodeContext<Config>): unknown;
}

/** A node type is a schema and a function. Most store their keys as they are, and so need no `compile`. */
export function defineNode<Keys extends z.ZodObject, Config>(type: NodeType<Keys, Config>): NodeType<Keys, Config>;
export function defineNode<Keys extends z.ZodObject>(
  type: Omit<NodeType<Keys, z.output<Keys>>, "compile">,
): NodeType<Keys, z.output<Keys>>;
export function defineNode(type: Omit<NodeType, "compile">): NodeType {
  return { compile: (keys) => keys, ...type };
}
