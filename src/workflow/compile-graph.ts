import { z } from "zod";
import type { Compiler } from "../catalog/kind.ts";
import { readKeys } from "../catalog/read-keys.ts";
import { duration } from "../runtime/duration.ts";
import { didYouMean, type KeyPath, Problem } from "../runtime/problem.ts";
import { checkGraph, type Outline } from "./check-graph.ts";
import { ERROR_EXIT, type Graph, type GraphNode } from "./graph.ts";
import { LIMITS } from "./limits.ts";
import type { NodeType } from "./node.ts";
import { variablesIn } from "./template/schema.ts";

export const NAME = z.string().regex(/^\p{L}[\p{L}\p{N}_-]{0,63}$/u, "expected a word of letters, digits, _ and -");

export const commonKeys = z.object({
  id: NAME,
  type: z.string().toUpperCase(),
  needs: z.preprocess((needs) => (typeof needs === "string" ? [needs] : (needs ?? [])), z.array(z.string())),
  timeout: duration.optional(),
  retries: z.int().min(0).max(10).optional(),
  backoff: duration.optional(),
});

/** What the templates at some point of a workflow may read. */
export interface Names {
  inputs: string[];
  /** Every variable, `inputs` and `nodes` among them. */
  roots: string[];
  /** Every node in sight, and whether one has been decided by this point. */
  nodes: string[];
  decided(id: string): boolean;
}

export interface Compilation {
  types: Map<string, NodeType>;
  compiler: Compiler;
  /** Nodes so far, over all of a workflow's graphs. */
  count: { nodes: number };
  depth: number;
}

/** A compiler whose paths start at `root`. */
export const within = (compiler: Compiler, ...root: KeyPath): Compiler => ({
  ...compiler,
  reference: (kind, name, path) => compiler.reference(kind, name, [...root, ...path]),
  principal: (word, path) => compiler.principal(word, [...root, ...path]),
  inspect: (id, path, check) => compiler.inspect(id, [...root, ...path], check),
  reaches: (url, path) => compiler.reaches(url, [...root, ...path]),
  fault: (message, path) => compiler.fault(message, [...root, ...path]),
  warn: (message, path) => compiler.warn(message, [...root, ...path]),
});

function unreadable([root = "", name]: string[], names: Names): string | undefined {
  if (!names.roots.includes(root)) return `there is no "${root}" here. There are ${names.roots.join(", ")}.`;
  if (name === undefined) return undefined;
  if (root === "inputs" && !names.inputs.includes(name)) return `no input "${name}".${didYouMean(name, names.inputs)}`;
  if (root !== "nodes" || names.decided(name)) return undefined;
  if (!names.nodes.includes(name)) return `no node "${name}".${didYouMean(name, names.nodes)}`;
  return `${name} cannot have run before this. Add it to \`needs\`.`;
}

export function checkVariables(config: unknown, names: Names, { fault }: Compiler): void {
  for (const { path, segments } of variablesIn(config)) {
    const problem = unreadable(segments, names);
    if (problem) fault(problem, path);
  }
}

async function compileNode(fields: Record<string, unknown>, types: Map<string, NodeType>, compiler: Compiler) {
  const common = readKeys(commonKeys, fields, compiler.fault);
  const type = common && types.get(common.type.replace(/[\s-]/g, "_"));
  if (common && !type)
    compiler.fault(`unknown node type "${common.type}".${didYouMean(common.type, types.keys())}`, ["type"]);
  const own = Object.fromEntries(Object.entries(fields).filter(([key]) => !Object.hasOwn(commonKeys.shape, key)));
  const keys =
    type && readKeys(type.keys, own, compiler.fault, Object.keys({ ...commonKeys.shape, ...type.keys.shape }));
  const needs = (common?.needs ?? []).map((need) => {
    const [node = "", ...exit] = need.trim().split(".");
    return { node, exit: exit.join(".") || undefined };
  });
  const outline: Outline = { id: String(fields.id), needs, runsOnAny: type?.runsOnAny };
  if (!common || !type || !keys) return { outline };

  if (common.retries && type.pauses)
    compiler.fault(`a ${type.type} node cannot be retried, since only reads are`, ["retries"]);
  if (type.runsOnAny && needs.length === 0) compiler.fault("missing: the branches to join", ["needs"]);
  try {
    const config = await type.compile(keys, compiler);
    const named = [...(type.exits?.(config) ?? []), ...(type.refusals ?? []), ERROR_EXIT];
    const node: GraphNode = { ...common, type: type.type, needs, config };
    return { outline: { ...outline, exits: { named, normal: !type.branchesOnly } }, built: { node, type, keys } };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    compiler.fault(error.message, error.path);
    return { outline };
  }
}

/** Checks and compiles a list of nodes. Returns it with the names that hold once it has ended. */
export async function compileGraph(
  listed: Record<string, unknown>[],
  outer: Names,
  compilation: Compilation,
): Promise<{ graph: Graph; names: Names }> {
  const { types, compiler, count, depth } = compilation;
  count.nodes += listed.length;
  if (count.nodes > LIMITS.nodes)
    throw new Problem(`a workflow has at most ${LIMITS.nodes} nodes`, { path: ["nodes"] });
  if (depth > LIMITS.depth) {
    compiler.fault(`loops nest at most ${LIMITS.depth} deep`, []);
    return { graph: [], names: { ...outer, decided: () => true } };
  }

  const compiled = [];
  for (const [at, fields] of listed.entries()) compiled.push(await compileNode(fields, types, within(compiler, at)));
  const precedes = checkGraph(
    compiled.map(({ outline }) => outline),
    compiler.fault,
  );
  const own = new Set(compiled.map(({ outline }) => outline.id));
  const nodes = [...outer.nodes, ...own];

  const graph: Graph = [];
  for (const [at, { built }] of compiled.entries()) {
    if (!built) continue;
    const { node, type, keys } = built;
    const here = within(compiler, at);
    const names = { ...outer, nodes, decided: (id: string) => (own.has(id) ? precedes(id, at) : outer.decided(id)) };
    const locals = type.locals?.(keys);
    const { inside, outside } = split(keys, locals?.keys ?? []);
    checkVariables(outside, names, here);
    for (const id of type.reads?.(node.config) ?? []) {
      const problem = unreadable(["nodes", id], names);
      if (problem) here.fault(problem, []);
    }
    if (locals) {
      const deeper = { ...compilation, compiler: within(here, "nodes"), depth: depth + 1 };
      const inner = { ...names, roots: [...names.roots, ...locals.names] };
      const body = locals.nodes && (await compileGraph(locals.nodes, inner, deeper));
      checkVariables(inside, body?.names ?? inner, here);
      node.body = body?.graph;
    }
    graph.push(node);
  }
  const names: Names = { ...outer, nodes, decided: (id) => own.has(id) || outer.decided(id) };
  return { graph, names };
}

/** A node's keys: those that see its locals, and those that do not. Its own nodes are neither. */
function split(keys: Record<string, unknown>, inner: string[]) {
  const entries = Object.entries(keys).filter(([key]) => key !== "nodes");
  const part = (wanted: boolean) => Object.fromEntries(entries.filter(([key]) => inner.includes(key) === wanted));
  return { inside: part(true), outside: part(false) };
}
