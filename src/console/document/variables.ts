import type { Language, Path } from "../contract.ts";
import { dataOf, keysOf, namesIn, textOf } from "./data.ts";
import { ancestorsOf, bodyOf, type Graph, type GraphNode, graphIn, nodeAt } from "./graph.ts";

/** Something that a template can read. */
export interface Variable {
  name: string;
  detail?: string;
  members?: Variable[];
}

const named = (names: string[]): Variable[] => names.map((name) => ({ name }));

function outputOf({ id, info, data }: GraphNode): Variable {
  const own = keysOf(info?.keys).flatMap(([key, schema]) => (schema["x-gives"] ? namesIn(data[key]) : []));
  return { name: id, detail: info?.type, members: named([...own, ...(info?.gives ?? [])]) };
}

function localsOf({ info, data }: GraphNode): string[] {
  const [key = "", schema] = keysOf(info?.keys).find(([, each]) => each["x-widget"] === "local") ?? [];
  return (info?.locals?.names ?? []).map((name) => (name === schema?.default && textOf(data[key])) || name);
}

/** What to offer in the template at `path`: the inputs, the nodes that come before it, and its loops' variables. */
export function variablesAt(manifest: unknown, path: Path, language: Language): Variable[] {
  const owner = nodeAt(manifest, path, language);
  const nodes = owner ? [] : [...graphIn(manifest, [], language).nodes];
  const locals: string[] = [];
  if (owner?.node.info?.locals?.keys.includes(String(owner.rest[0]))) {
    locals.push(...localsOf(owner.node));
    nodes.push(...bodyOf(manifest, owner.graph, owner.node, language).nodes);
  }
  for (let at: Graph["parent"] = owner; at; at = at.graph.parent) {
    nodes.push(...ancestorsOf(at.graph, at.node));
    if (at !== owner) locals.push(...localsOf(at.node));
  }
  const inputs = Object.entries(dataOf(dataOf(manifest).inputs)).map(([name, field]) => ({
    name,
    detail: textOf(dataOf(field).description ?? dataOf(field).type),
  }));
  return [
    { name: "inputs", members: inputs },
    { name: "nodes", members: nodes.map(outputOf) },
    ...named([...new Set(locals)]),
    { name: "run", members: named(["id", "startedAt", "trigger", "starter"]) },
  ];
}
