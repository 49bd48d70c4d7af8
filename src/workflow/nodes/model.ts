import { z } from "zod";
import type { Message, Model } from "../../model/model.ts";
import { Problem } from "../../runtime/problem.ts";
import { isRecord } from "../../runtime/record.ts";
import { jsonOrText } from "../../tools/schema/coerce.ts";
import { mapValues } from "../../tools/schema/schema.ts";
import { checkFields, type Fields, fields } from "../fields.ts";
import { defineNode, Exit, type NodeContext } from "../node.ts";
import { text, value } from "../template/schema.ts";
import { exitName } from "./condition.ts";
import { ask, briefing } from "./model/ask.ts";

const TIMEOUT = 300_000;
const model = z.enum(["main", "fast"]);
const smallJob = { input: value, instructions: text.optional(), model: model.default("fast") };
type SmallJob = z.output<z.ZodObject<typeof smallJob>>;

async function modelOf({ config, model }: NodeContext<Pick<SmallJob, "model">>): Promise<Model> {
  const main = await model();
  return config.model === "fast"
    ? { ...main, complete: (request) => main.complete({ ...request, model: "fast" }) }
    : main;
}

/** Has the model do `task` to the node's `input`. */
async function perform<T>(context: NodeContext<SmallJob>, task: string, read: (answer: string) => T): Promise<T> {
  const { config, render, signal } = context;
  const messages = briefing(
    [task, config.instructions && render.text(config.instructions)],
    render.value(config.input),
  );
  return ask(await modelOf(context), messages, read, signal);
}

export const llmNode = defineNode({
  type: "LLM",
  summary: "Asks the model, with no tools.",
  keys: z.strictObject({ prompt: text, input: value.optional(), model: model.default("main") }),
  timeout: TIMEOUT,
  async run(context) {
    const { config, render, signal } = context;
    const prompt = render.text(config.prompt);
    const messages: Message[] = config.input
      ? briefing([prompt], render.value(config.input))
      : [{ role: "user", content: prompt }];
    return ask(await modelOf(context), messages, (text) => ({ text }), signal);
  },
});

/** Models dress a one-word answer in quotes, emphasis and a full stop. */
const bare = (word: string): string => word.replace(/^[\s"'`*_]+|(?<![\s"'`*_.。])[\s"'`*_.。]+$/g, "").toLowerCase();

const labels = z
  .preprocess(
    (given) => (Array.isArray(given) ? Object.fromEntries(given.map((label) => [label, ""])) : given),
    z.record(exitName, z.string()),
  )
  .refine((all) => Object.keys(all).length > 1, "expected at least two labels")
  .refine((all) => new Set(Object.keys(all).map(bare)).size === Object.keys(all).length, "two labels read the same");

export const classifyNode = defineNode({
  type: "CLASSIFY",
  summary: "Has the model pick a label, and leaves by the exit of that name.",
  keys: z.strictObject({ ...smallJob, labels }),
  timeout: TIMEOUT,
  exits: (config) => Object.keys(config.labels),
  run(context) {
    const names = Object.keys(context.config.labels);
    const lines = Object.entries(context.config.labels).map(
      ([name, meaning]) => `- ${name}${meaning && `: ${meaning}`}`,
    );
    const task = ["Classify the input. Answer with exactly one of these labels, and nothing else:", ...lines].join(
      "\n",
    );
    return perform(context, task, (answer) => {
      const label = names.find((name) => bare(name) === bare(answer));
      if (!label) throw new Problem(`It must be exactly one of: ${names.join(", ")}.`);
      return new Exit(label, { label });
    });
  },
});

const schemaOf = (wanted: Fields) => ({
  type: "object",
  properties: mapValues(wanted, ({ type, description, enum: members }) => ({ type, description, enum: members })),
  required: Object.keys(wanted).filter((name) => wanted[name]?.required),
  additionalProperties: false,
});

export const extractNode = defineNode({
  type: "EXTRACT",
  summary: "Has the model fill in typed fields from the input.",
  keys: z.strictObject({
    ...smallJob,
    fields: fields.refine((all) => Object.keys(all).length > 0, "expected at least one field"),
  }),
  timeout: TIMEOUT,
  run(context) {
    const wanted = context.config.fields;
    const task = [
      "Extract fields from the input. Leave out any that it does not give: never guess.",
      `Answer with one JSON object, and nothing else, that fits this schema: ${JSON.stringify(schemaOf(wanted))}`,
    ].join("\n");
    return perform(context, task, (answer) => {
      // The object often comes in a code fence, or after a few words.
      const found = jsonOrText(answer.slice(answer.search(/[{[]/), answer.lastIndexOf("}") + 1));
      if (!isRecord(found)) throw new Problem("It must be one JSON object.");
      return checkFields(wanted, found);
    });
  },
});

export const rewriteNode = defineNode({
  type: "REWRITE",
  summary: "Has the model shorten, translate or restyle a text.",
  keys: z.strictObject({ ...smallJob, instructions: text, maxLength: z.int().positive().optional() }),
  timeout: TIMEOUT,
  run(context) {
    const { maxLength } = context.config;
    const limit = maxLength ? `, in at most ${maxLength} characters` : "";
    const task = `Rewrite the input as told below, and add no facts. Answer with the new text alone${limit}.`;
    return perform(context, task, (text) => {
      const { length } = [...text];
      if (maxLength && length > maxLength) throw new Problem(`It has ${length} characters, and may have ${maxLength}.`);
      return { text };
    });
  },
});
