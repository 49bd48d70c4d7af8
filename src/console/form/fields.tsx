import type { Fault, Path, Schema } from "../contract.ts";
import { dataOf, keysOf, startsWith, textOf, variantFor } from "../document/data.ts";
import { Entries, List } from "./collections.tsx";
import { type ControlProps, FormContext, labelOf, useForm } from "./form.ts";
import { Line, Picker, Word } from "./scalars.tsx";
import { DataBox, isBoxed, TemplateBox, ValueBox } from "./template-box.tsx";

/** The widget that a schema calls for. A value of another shape is shown as YAML, so that nothing is hidden. */
function Control(given: ControlProps) {
  const schema = variantFor(given.schema, given.value);
  const props = { ...given, schema };
  const { type, "x-widget": widget } = schema;
  if (widget === "value") return <ValueBox {...props} />;
  if (type === "array") return <List {...props} Control={Control} />;
  if (type === "object" && schema.properties) return <Group {...props} />;
  if (type === "object") return <Entries {...props} Control={Control} />;
  if (typeof props.value === "object" && props.value !== null) return <DataBox {...props} />;
  if (isBoxed(widget)) return <TemplateBox {...props} />;
  // A one-line input would drop the line breaks.
  if (textOf(props.value).includes("\n")) return <TemplateBox {...props} schema={{ "x-widget": "prose" }} />;
  if (schema["x-kind"]) return <Picker {...props} />;
  if (schema.enum || type === "boolean") return <Word {...props} />;
  return typeof type === "string" ? <Line {...props} /> : <DataBox {...props} />;
}

/** An object inside a list or a map. Its faults are listed by the field that holds it. */
function Group({ schema, path, value }: ControlProps) {
  const form = useForm();
  const roots = schema["x-roots"]?.map((name) => ({ name }));
  return (
    <FormContext value={{ ...form, faults: [], ...(roots && { variablesAt: () => roots }) }}>
      <div className="group">
        <Fields schema={schema} path={path} value={value} keepsRequired />
      </div>
    </FormContext>
  );
}

/** Faults in words, each after whatever its path has beyond `under`. */
export const Faults = ({ faults, under }: { faults: Fault[]; under: Path }) =>
  faults.map(({ path, message, warning }) => {
    const where = path.slice(under.length).filter((step) => typeof step === "string");
    return (
      <p className="fault" data-warning={warning} key={`${path.join("/")} ${message}`}>
        {where.length > 0 && <code>{where.join(".")}: </code>}
        {message}
      </p>
    );
  });

interface FieldsProps {
  schema: Schema;
  path: Path;
  value: unknown;
  /** Which keys, in order. By default, all. */
  only?: string[];
  /** An emptied key that is required stays, since it tells which alternative the object is. */
  keepsRequired?: boolean;
}

/** A field for each key of an object's schema. */
export function Fields({ schema, path, value, only, keepsRequired }: FieldsProps) {
  const form = useForm();
  const all = new Map(keysOf(schema));
  return (only ?? [...all.keys()]).map((key) => {
    const [own = {}, here, label] = [all.get(key), [...path, key], labelOf(key)];
    const faults = form.faults.filter((fault) => startsWith(fault.path, here));
    const isRequired = schema.required?.includes(key);
    return (
      <div className="field" key={key} data-key={key} data-faulty={faults.some(({ warning }) => !warning) || undefined}>
        <div className="label">
          {label} {isRequired && <span>required</span>}
        </div>
        <Control
          label={label}
          schema={own}
          path={here}
          value={dataOf(value)[key]}
          onChange={(next) => form.set(here, next ?? (keepsRequired && isRequired ? "" : undefined))}
        />
        <Faults faults={faults} under={here} />
        {own.description && <p className="hint">{own.description}</p>}
      </div>
    );
  });
}
