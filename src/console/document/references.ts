import type { Document } from "yaml";
import type { Language, Path, Schema } from "../contract.ts";
import { dataOf, keysOf, schemaUnder, variantFor } from "./data.ts";
import { set } from "./edit.ts";
import { bodyOf, type Graph, type GraphNode, graphIn } from "./graph.ts";

export interface Renaming {
  root: "nodes" | "inputs";
  from: string;
  to: string;
}

const QUOTED = /"[^"]*"|'[^']*'/.source;
const LIQUID = {
  skipped: QUOTED,
  name: String.raw`[\p{L}\p{M}\p{N}_-]`,
};
const JAVASCRIPT = {
  skipped: /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\/\/.*|\/\*[\s\S]*?\*\//.source,
  name: String.raw`[\p{L}\p{M}\p{N}_$]`,
};
/** What is left as it is, or else what Liquid evaluates. */
const TAG = /\{%-?\s*(raw|comment)\s*-?%\}[\s\S]*?\{%-?\s*end\1\s*-?%\}|(\{\{[\s\S]*?(?=-?\}\})|\{%[\s\S]*?(?=-?%\}))/g;

/** How a template or code reaches `name` from what holds it. */
export const accessOf = (name: string, isCode: boolean): string =>
  new RegExp(`^${(isCode ? JAVASCRIPT : LIQUID).name}+$`, "u").test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;

function inExpression(source: string, { root, from, to }: Renaming, isCode: boolean): string {
  const { skipped, name } = isCode ? JAVASCRIPT : LIQUID;
  const access = String.raw`(\??\.)(${name}+)|((?:\?\.)?\[\s*)(${QUOTED})`;
  const pattern = new RegExp(String.raw`${skipped}|(?<!${name}|(?<!\.)\.)${root}(?:${access})`, "gu");
  return source.replace(pattern, (whole, dot?: string, word?: string, bracket?: string, quoted?: string) => {
    if (quoted?.slice(1, -1) === from) return `${root}${bracket}${quoted[0]}${to}${quoted[0]}`;
    if (word !== from) return whole;
    const next = accessOf(to, isCode);
    return root + (dot === "?." ? `?.${next.replace(/^\./, "")}` : next);
  });
}

/** A template or code with its references renamed. Prose and quoted words that only look like one are left alone. */
export function mended(source: string, widget: Schema["x-widget"], renaming: Renaming): string {
  if (widget === "code" || widget === "condition") return inExpression(source, renaming, widget === "code");
  if (widget !== "text" && widget !== "value") return source;
  return source.replace(TAG, (whole, _, tag?: string) => (tag ? inExpression(tag, renaming, false) : whole));
}

/** Renames what the templates that can see `graph` read. It must be called before the name itself changes. */
export function mendReferences(document: Document, graph: Graph, renaming: Renaming, language: Language): void {
  const manifest: unknown = document.toJS();

  function inValue(value: unknown, given: Schema, path: Path): void {
    const schema = variantFor(given, value);
    if (typeof value === "string") {
      const next = mended(value, schema["x-widget"], renaming);
      if (next !== value) set(document, path, next);
    }
    for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(dataOf(value)))
      inValue(inner, schema["x-widget"] === "value" ? schema : schemaUnder(schema, key), [...path, key]);
  }

  function inNode({ info, data, path }: GraphNode, wanted: (isInner: boolean) => boolean): void {
    for (const [key, schema] of keysOf(info?.keys))
      if (key !== "nodes" && wanted(info?.locals?.keys.includes(key) ?? false))
        inValue(data[key], schema, [...path, key]);
  }

  function inGraph(here: Graph): void {
    for (const node of here.nodes) {
      const body = node.isLoop ? bodyOf(manifest, here, node, language) : undefined;
      const isShadowed = renaming.root === "nodes" && body?.nodes.some(({ id }) => id === renaming.from);
      inNode(node, (isInner) => !(isInner && isShadowed));
      if (body && !isShadowed) inGraph(body);
    }
  }

  inGraph(renaming.root === "inputs" ? graphIn(manifest, [], language) : graph);
  if (graph.parent && renaming.root === "nodes") inNode(graph.parent.node, (isInner) => isInner);
  else inValue(dataOf(manifest).outputs, schemaUnder(language.workflow, "outputs"), ["outputs"]);
}
