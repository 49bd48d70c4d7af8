import { z } from "zod";
import { Problem } from "../runtime/problem.ts";
import { typeIn } from "./flow-order.ts";
import type { NodeType } from "./node.ts";
import { rendererFor } from "./template/render.ts";
import { variablesIn } from "./template/schema.ts";
import type { Traced } from "./trace.ts";

const overItems = z.object({ as: z.string(), items: z.object({ liquid: z.literal("value"), source: z.json() }) });

/** The item that a FOR_EACH gave to the pass that is traced, if its list can be made again. */
function itemOf({ node, passes }: Traced, scope: object): object {
  const { data } = overItems.safeParse(node.config);
  try {
    return data && passes ? { [data.as]: Object(rendererFor(scope).value(data.items))[passes.shown] } : {};
  } catch (error) {
    if (error instanceof Problem) return {};
    throw error;
  }
}

/** What the templates of the node at `address` could read, as far as the journal tells. */
export function scopeAt(address: string, trace: Map<string, Traced>, inputs: unknown) {
  let scope = { inputs, nodes: {} };
  let prefix = "";
  for (const id of address.split("/")) {
    const beside = [...trace.values()].filter((each) => each.address === prefix + each.node.id);
    const outputs = Object.fromEntries(beside.map(({ node, result }) => [node.id, result?.output]));
    scope = { ...scope, nodes: { ...scope.nodes, ...outputs } };
    const loop = prefix + id === address ? undefined : trace.get(prefix + id);
    if (loop) scope = { ...scope, ...{ index: loop.passes?.shown }, ...itemOf(loop, scope) };
    prefix += `${id}/`;
  }
  return scope;
}

/**
 * The run's data that a node read, by the name that it read it under. It is worked out rather than stored, and leaves
 * out the manifest's own text, any of which may be a secret.
 */
export function inputsOf(
  { node, address }: Traced,
  trace: Map<string, Traced>,
  inputs: unknown,
  types: Map<string, NodeType>,
): Map<string, unknown> {
  const type = typeIn(types, node);
  const named = type.runsOnAny ? node.needs.map((need) => need.node) : (type.reads?.(node.config) ?? []);
  const paths = [
    // Code does not say which of the inputs it reads.
    ...(type.reads ? [["inputs"]] : []),
    ...named.map((id) => ["nodes", id]),
    ...variablesIn(node.config).map(({ segments }) => segments),
  ];
  const scope = scopeAt(address, trace, inputs);
  const read = paths
    .filter((path) => path.join(".") !== "nodes")
    .map((path) => {
      // Liquid's `size` and `first` are no keys, so such a path shows the value that it was asked of.
      let [value, length]: [unknown, number] = [scope, 0];
      for (const key of path) {
        if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) break;
        [value, length] = [Object(value)[key], length + 1];
      }
      const isKnown = length >= Math.min(path.length, path[0] === "nodes" || path[0] === "inputs" ? 2 : 1);
      return [path.slice(0, length).join("."), isKnown ? value : undefined] as const;
    });
  return new Map(read.filter(([, value]) => value !== undefined));
}
