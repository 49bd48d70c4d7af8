import { z } from "zod";
import { messageOf, Problem } from "../../runtime/problem.ts";
import { isRecord } from "../../runtime/record.ts";
import { defineNode } from "../node.ts";
import { text, value } from "../template/schema.ts";
import { listKeys, reshape } from "./data/list.ts";

export const setNode = defineNode({
  type: "SET",
  summary: "Names some values.",
  keys: z.strictObject({ values: value.refine(({ source }) => isRecord(source), "expected a map of names to values") }),
  run: ({ config, render }) => render.value(config.values),
});

export const templateNode = defineNode({
  type: "TEMPLATE",
  summary: "Writes a text.",
  keys: z.strictObject({ text }),
  run: ({ config, render }) => render.text(config.text),
});

export const listNode = defineNode({
  type: "LIST",
  summary: "Filters, sorts, maps and groups a list.",
  keys: listKeys,
  locals: () => ({ names: ["item", "index"], keys: ["filter", "unique", "sort", "map", "group"] }),
  run: ({ config, render, signal }) => reshape(config, render, signal),
});

const format = z.enum(["json", "yaml", "csv", "markdown"]);

function converting<T>(what: string, convert: () => T): T {
  try {
    return convert();
  } catch (error) {
    throw new Problem(`The input cannot be ${what}: ${messageOf(error).replace(/:?\n.*/s, "")}.`);
  }
}

export const transformNode = defineNode({
  type: "TRANSFORM",
  summary: "Reads or writes JSON, YAML, CSV or a Markdown table.",
  keys: z.strictObject({
    input: value,
    from: format.optional(),
    to: format.optional(),
    columns: z.array(z.string()).min(1).optional(),
  }),
  compile(keys) {
    if (!keys.from && !keys.to) throw new Problem("expected `from`, `to` or both");
    if (keys.columns && keys.to !== "csv" && keys.to !== "markdown") {
      throw new Problem("only `to: csv` and `to: markdown` have columns", { path: ["columns"] });
    }
    return keys;
  },
  async run({ config: { input, from, to, columns }, render }) {
    const { formats } = await import("./data/formats.ts");
    const given = render.value(input);
    const data = !from
      ? given
      : converting(`read as ${from}`, () => {
          if (typeof given !== "string") throw new Problem("it is not text. For data, leave out `from`");
          return formats[from].read(given.replace(/^\ufeff/, ""));
        });
    return to ? converting(`written as ${to}`, () => formats[to].write(data, columns)) : data;
  },
});
