import { rendererFor } from "../../src/workflow/template/render.ts";
import { operatorsCompiler } from "../support/compiler.ts";

/** A node's config, as it comes back from storage. */
export const compile = async (node, keys) =>
  JSON.parse(JSON.stringify(await node.compile(node.keys.parse(keys), operatorsCompiler())));

/** Runs one node with no engine around it. */
export async function runNode(node, keys, { inputs = {}, nodes = {}, locals = {}, ...host } = {}) {
  const scope = { inputs, nodes, ...locals };
  const { signal } = new AbortController();
  return node.run({ config: await compile(node, keys), scope, render: rendererFor(scope), signal, ...host });
}
