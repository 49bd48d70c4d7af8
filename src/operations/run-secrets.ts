// A run's data can hold credentials that are not its reader's, such as the token that a login with the operator's key gave.
import { scrubberOf } from "../runtime/outbound-secrets.ts";
import type { Graph, GraphNode } from "../workflow/graph.ts";
import { scopeAt } from "../workflow/node-inputs.ts";
import { type Variable, variablesIn } from "../workflow/template/schema.ts";
import type { Traced } from "../workflow/trace.ts";
import { slotAt } from "./manifests/secrets.ts";

const HIDDEN = "[secret]";
/** Narrower than for a manifest, since data is full of issues' keys and pages' tokens. */
const CREDENTIAL = /(^|\.)((access|refresh|id|api|auth|client)?[_-]?(token|secret|password)|(api|private)[_-]?key)$/i;
const TEMPLATED_PARAMETER = /[?&]([\w.-]+)=(\{\{.*?\}\})/g;

/** What a node reads into the places where a manifest would hold a secret. */
function sentAsSecrets({ type, config }: GraphNode): Variable[] {
  const parameters = [...String(Object(config).url?.source).matchAll(TEMPLATED_PARAMETER)];
  const query = Object.fromEntries(parameters.map(([, name, source]) => [name, { liquid: "text", source }]));
  return [...variablesIn(config), ...variablesIn({ query })].filter(({ path }) => {
    const slot = slotAt({ nodes: [{ type }] }, ["nodes", 0, ...path]);
    return slot?.secret && slot.form === "whole";
  });
}

/** Hides, in the value that has `name`, what is named as a credential and what any node sends as one, or is yet to. */
export function hiderFor(graph: Graph, trace: Map<string, Traced>): (value: unknown, name?: string) => unknown {
  const secretsIn = (nodes: Graph, prefix: string): string[] =>
    nodes.flatMap((node) => {
      const address = prefix + node.id;
      if (node.body) return secretsIn(node.body, `${address}/`);
      const read = ({ segments }: Variable) =>
        segments.reduce<unknown>((at, key) => Object(at)[key], scopeAt(address, trace, {}));
      return sentAsSecrets(node)
        .map(read)
        .filter((value) => typeof value === "string");
    });
  const scrub = scrubberOf(secretsIn(graph, ""));
  const hide = (key: string, part: unknown) =>
    typeof part !== "string" ? part : CREDENTIAL.test(key) ? HIDDEN : scrub(part);
  return (value, name = "") =>
    typeof value === "string" ? hide(name, value) : JSON.parse(JSON.stringify(value ?? null), hide);
}
