import { yaml } from "@codemirror/lang-yaml";
import { type Diagnostic, lintGutter } from "@codemirror/lint";
import { highlightActiveLine, lineNumbers } from "@codemirror/view";
import { useMemo, useRef } from "react";
import type { Fault, Language } from "../contract.ts";
import { pathAt, rangeOf } from "../document/read.ts";
import { variablesAt } from "../document/variables.ts";
import { templating } from "../form/templates.ts";
import { CodeBox } from "../ui/code-box.tsx";
import type { Draft } from "./use-draft.ts";

interface Props {
  draft: Draft;
  faults: Fault[];
  language: Language;
  readOnly: boolean;
  cursor?: { at: number };
}

export function YamlView({ draft, faults, language, readOnly, cursor }: Props) {
  const { text, document, error } = draft;
  // A template that is half typed often breaks the YAML, so completion goes by the last text that could be read.
  const readable = useRef(draft);
  if (!error) readable.current = draft;
  const extensions = useMemo(() => {
    const offered = (offset: number) =>
      variablesAt(readable.current.value, pathAt(readable.current.document.contents, offset), language);
    return [lineNumbers(), lintGutter(), highlightActiveLine(), yaml(), templating("template", offered)];
  }, [language]);

  const diagnostics = useMemo(() => {
    const found = error
      ? [{ ...error, warning: false }]
      : faults.map((each) => ({ ...each, ...rangeOf(document, each.path) }));
    return found.map(
      ({ from, to, message, warning }): Diagnostic => ({
        from: Math.min(from, text.length),
        to: Math.min(to, text.length),
        message,
        severity: warning ? "warning" : "error",
      }),
    );
  }, [text, document, error, faults]);

  return (
    <CodeBox
      className="yaml-view"
      label="The manifest"
      onChange={(next) => draft.write(next, "yaml")}
      {...{ text, extensions, diagnostics, readOnly, cursor }}
    />
  );
}
