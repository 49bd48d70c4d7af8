import { z } from "zod";
import { didYouMean, Problem } from "../../runtime/problem.ts";
import type { Builtins } from "../../tools/builtin/categories.ts";
import type { Origins, Tool } from "../../tools/tool.ts";
import { defineNode } from "../node.ts";
import { value } from "../template/schema.ts";

/** The workflow's author chose the arguments, as they choose an HTTP node's URL. */
const FROM_THE_AUTHOR: Origins = { wasGiven: () => true };

export function toolNode(builtins: Builtins) {
  const tools = Object.values(builtins).flat();

  function toolNamed(name: string): Tool {
    const tool = tools.find((each) => each.name === name);
    if (tool) return tool;
    const names = tools.map((each) => each.name);
    const help = didYouMean(name, names) || ` There are: ${names.join(", ")}.`;
    throw new Problem(`no built-in tool "${name}".${help}`, { path: ["tool"] });
  }

  return defineNode({
    type: "TOOL",
    summary: "Calls a built-in tool, and gives its result as text.",
    keys: z.strictObject({ tool: z.string(), arguments: value.optional() }),
    compile(keys, { reaches }) {
      const { name } = toolNamed(keys.tool);
      if (name === "fetch_page") reaches(undefined, ["tool"]);
      return { ...keys, tool: name };
    },
    target: ({ tool }) => tool,
    async run({ config, render, frame, journal, signal }) {
      const args = config.arguments ? render.value(config.arguments) : {};
      const call = await toolNamed(config.tool).prepare(args, FROM_THE_AUTHOR);
      return call.run({ journal, signal, attach: frame.run.attach });
    },
  });
}
