import { yaml } from "@codemirror/lang-yaml";
import { useMemo, useRef, useState } from "react";
import { textOf } from "../document/data.ts";
import { read } from "../document/read.ts";
import { CodeBox } from "../ui/code-box.tsx";
import { Switcher } from "../ui/controls.tsx";
import { type ControlProps, useForm } from "./form.ts";
import { type Syntax, templating } from "./templates.ts";
import { yamlOf } from "./use-scraps.ts";

function useTemplating({ path }: ControlProps, syntax: Syntax | undefined, isYaml: boolean) {
  const form = useForm();
  const latest = useRef({ form, path });
  latest.current = { form, path };
  return useMemo(
    () => [
      syntax ? templating(syntax, () => latest.current.form.variablesAt(latest.current.path)) : [],
      isYaml ? yaml() : [],
    ],
    [syntax, isYaml],
  );
}

const BOXES: Record<string, { syntax?: Syntax; hint: string; className: string }> = {
  text: { syntax: "template", hint: "Type {{ to use a value", className: "prose" },
  prose: { hint: "", className: "prose" },
  condition: { syntax: "condition", hint: "", className: "" },
  code: { syntax: "code", hint: "return { total: inputs.n * 2 }", className: "tall" },
  sql: { hint: "select …", className: "tall" },
};

export const isBoxed = (widget = ""): boolean => Object.hasOwn(BOXES, widget);

export function TemplateBox(props: ControlProps) {
  const { label, schema, value, onChange } = props;
  const { syntax, ...look } = BOXES[schema["x-widget"] ?? ""] ?? {};
  return (
    <CodeBox
      {...look}
      label={label}
      text={textOf(value)}
      readOnly={useForm().readOnly}
      extensions={useTemplating(props, syntax, false)}
      onChange={(text) => onChange(text || undefined)}
    />
  );
}

/** Any value, as YAML. While it does not parse, the manifest keeps the last one that did. */
export function DataBox(props: ControlProps) {
  const { label, schema, path, value, onChange } = props;
  const { scraps, readOnly } = useForm();
  const isTemplate = schema["x-widget"] === "value";

  function type(text: string) {
    const { value: parsed, error } = read(text);
    const next = text.trim() ? parsed : undefined;
    scraps.keep({ path, text, standsFor: yamlOf(error ? value : next), error: error?.message });
    if (!error) onChange(next);
  }
  return (
    <CodeBox
      label={label}
      text={scraps.at(path)?.text ?? yamlOf(value)}
      hint={isTemplate ? 'name: "{{ inputs.name }}"' : undefined}
      readOnly={readOnly}
      extensions={useTemplating(props, isTemplate ? "template" : undefined, true)}
      onChange={type}
    />
  );
}

/** A template that is a text or else data. The person says which, so that "5" and "a: b" stay text if they are. */
export function ValueBox(props: ControlProps) {
  const { label, schema, path, value, onChange } = props;
  const { scraps, readOnly } = useForm();
  const scrap = scraps.at(path);
  const [wanted, setWanted] = useState(schema["x-data"] && typeof value !== "string" ? "YAML" : "Text");
  const isData = scrap?.error !== undefined || (value !== undefined && typeof value !== "string");
  if (isData && wanted !== "YAML") setWanted("YAML");

  function choose(mode: string) {
    if (mode === "Text" && isData) onChange(scrap?.text ?? yamlOf(value));
    setWanted(mode);
  }
  return (
    <div className="value-box">
      {!readOnly && (
        <Switcher label={`${label} is written as`} choices={["Text", "YAML"]} chosen={wanted} onChoose={choose} />
      )}
      {wanted === "YAML" ? <DataBox {...props} /> : <TemplateBox {...props} schema={{ "x-widget": "text" }} />}
    </div>
  );
}
