// What the model is told of manifests. The keys come from the schemas that check them, so they cannot drift apart.
import type { Kind } from "../../catalog/kind.ts";
import type { NodeTypeInfo, Schema } from "../../console/contract.ts";
import { didYouMean, Problem } from "../../runtime/problem.ts";
import { WORKFLOW } from "../../workflow/kind.ts";
import type { NodeType } from "../../workflow/node.ts";
import { squashed } from "../apply/declarations.ts";
import { manifestSchemas, workflowLanguage } from "../json-schema.ts";
import { SHARING_KEYS } from "../manifests/schemas.ts";
import { PRIMERS } from "./primers.ts";

export interface Vocabulary {
  kinds: Kind[];
  types: Map<string, NodeType>;
}

type Shape = Schema & { const?: unknown; oneOf?: Shape[] };

/** Keys that a member may not write, or that matter only once a resource is shared. */
const LEFT_OUT = [...SHARING_KEYS.filter((key) => key !== "org"), "answers"];
const WIDGETS: Partial<Record<string, string>> = {
  text: "template",
  value: "value",
  condition: "condition",
  duration: "duration",
  nodes: "node[]",
};

const alternatives = (types: string[]) => [...new Set(types)].join(" | ");

/** A schema in the manner of TypeScript, which takes a fraction of its JSON's tokens. */
function typeOf(shape: Shape): string {
  const { type = "any", properties, items, additionalProperties: values } = shape;
  const [widget, variants] = [WIDGETS[shape["x-widget"] ?? ""], shape.anyOf ?? shape.oneOf];
  const words = "const" in shape ? [shape.const] : shape.enum;
  if (widget) return widget;
  if (words) return alternatives(words.map((word) => JSON.stringify(word)));
  if (variants) return alternatives(variants.map(typeOf));
  if (items) return `${typeOf(items).replace(/^.* \| .*$/, "($&)")}[]`;
  if (properties) return `{ ${keysOf(shape, ({ key }) => key).join(", ")} }`;
  return typeof values === "object" ? `{ [name]: ${typeOf(values)} }` : alternatives([type].flat());
}

function keysOf({ properties = {}, required = [] }: Shape, line: (entry: { key: string; note?: string }) => string) {
  return Object.entries(properties).map(([name, shape]) => {
    const preset = typeof shape.default === "object" ? undefined : JSON.stringify(shape.default);
    const key = `${name}${required.includes(name) ? "" : "?"}: ${typeOf(shape)}${preset ? ` = ${preset}` : ""}`;
    return line({ key, note: shape.description });
  });
}

const listed = (shape: Shape) => keysOf(shape, ({ key, note }) => (note ? `${key}  # ${note}` : key)).join("\n");

function aboutKind(shape: Shape, { advice, example }: { advice: string; example: string }): string {
  const properties = Object.entries(shape.properties ?? {}).filter(([key]) => !LEFT_OUT.includes(key));
  return [listed({ ...shape, properties: Object.fromEntries(properties) }), advice, `Example:\n${example}`].join(
    "\n\n",
  );
}

const aboutNode = ({ type, summary, keys, exits, gives }: NodeTypeInfo): string =>
  [
    `${type}: ${summary}`,
    listed(keys),
    `Exits: ${exits.map((exit) => exit || "(normal)").join(", ")}`,
    gives.length > 0 && `Its output has: ${gives.join(", ")}`,
  ]
    .filter(Boolean)
    .join("\n");

/** The reference for a kind that the builder makes, or for a type of node. */
export function referenceFor(topic: string, { kinds, types }: Vocabulary): string {
  const { workflow, node, nodeTypes } = workflowLanguage(types);
  // AGENT is a node and Agent a kind, so the exact spelling is tried first.
  const topics = [...PRIMERS.keys(), ...types.keys()];
  const meant = topics.find((each) => each === topic) ?? topics.find((each) => squashed(each) === squashed(topic));
  const [primer, info] = [PRIMERS.get(meant ?? ""), nodeTypes.find(({ type }) => type === meant)];
  if (info) return aboutNode(info);
  if (!primer)
    throw new Problem(`There is no such topic.${didYouMean(topic, topics)} There are: ${topics.join(", ")}.`);
  if (meant !== WORKFLOW) return aboutKind(manifestSchemas(kinds, types)[`${meant?.toLowerCase()}.json`] ?? {}, primer);
  const summaries = nodeTypes.map(({ type, summary }) => `- ${type}: ${summary}`).join("\n");
  return [aboutKind(workflow, primer), `Every node has:\n${listed(node)}`, `Node types:\n${summaries}`].join("\n\n");
}
