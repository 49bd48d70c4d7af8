import { autocompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { Decoration, MatchDecorator, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import { accessOf } from "../document/references.ts";
import type { Variable } from "../document/variables.ts";

/** Where variables are read: inside `{{ }}` and `{% %}`, anywhere in a condition, or anywhere in JavaScript. */
export type Syntax = "template" | "condition" | "code";

function complete(context: CompletionContext, variables: Variable[], syntax: Syntax): CompletionResult | null {
  const before = context.state.sliceDoc(Math.max(0, context.pos - 500), context.pos);
  const isInTag = /\{[{%](?:(?![}%]\}).)*$/s.test(before);
  if (syntax === "template" && !isInTag) return null;
  const chain = (syntax === "code" ? /[\p{L}\p{N}_$.]*$/u : /[\p{L}\p{N}_.-]*$/u).exec(before)?.[0] ?? "";
  if (!chain && !context.explicit && !/\{\{\s*$/.test(before)) return null;
  const steps = chain.split(".");
  const from = context.pos - (steps.pop() ?? "").length;
  const offered = steps.reduce((found, step) => found.find(({ name }) => name === step)?.members ?? [], variables);
  return {
    from,
    options: offered.map(({ name, detail }) => ({
      label: name,
      detail,
      apply(view, _, start, to) {
        const insert = steps.length > 0 ? accessOf(name, syntax === "code") : name;
        const at = steps.length > 0 ? start - 1 : start;
        view.dispatch({ changes: { from: at, to, insert }, selection: { anchor: at + insert.length } });
      },
    })),
  };
}

const tags = new MatchDecorator({
  regexp: /\{\{.*?\}\}|\{%.*?%\}/g,
  decoration: Decoration.mark({ class: "tok-tag" }),
});

const markedTags = ViewPlugin.define(
  (view) => ({
    marks: tags.createDeco(view),
    update(update: ViewUpdate) {
      this.marks = tags.updateDeco(update, this.marks);
    },
  }),
  { decorations: ({ marks }) => marks },
);

/** Completion of variables, and colour for the tags that hold them. */
export const templating = (syntax: Syntax, variablesAt: (position: number) => Variable[]): Extension => [
  syntax === "code" ? [] : markedTags,
  autocompletion({ icons: false, override: [(context) => complete(context, variablesAt(context.pos), syntax)] }),
];
