import { useId, useState } from "react";
import { textOf, valueAt } from "../document/data.ts";
import { type ControlProps, useForm } from "./form.ts";

type Option = { name: string; description?: string };

/** What is written stays on offer even if it is no choice, so that opening a form never changes it. */
function Choice(props: ControlProps & { options: Option[]; blank: string; read?(name: string): unknown }) {
  const { label, value, options, blank, onChange, read = (name) => name } = props;
  const written = textOf(value);
  const chosen = options.find(({ name }) => name === written);
  return (
    <>
      <select
        aria-label={label}
        value={written}
        disabled={useForm().readOnly}
        onChange={({ target }) => onChange(target.value ? read(target.value) : undefined)}
      >
        <option value="">{blank}</option>
        {written && !chosen && <option>{written}</option>}
        {options.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      {chosen?.description && <p className="hint clamped">{chosen.description}</p>}
    </>
  );
}

export function Word(props: ControlProps) {
  const { enum: words = [true, false], default: usual } = props.schema;
  const options = words.map((word) => ({ name: textOf(word) }));
  const blank = usual === undefined ? "Not set" : `Default (${textOf(usual)})`;
  return <Choice {...props} options={options} blank={blank} read={(name) => words.find((w) => textOf(w) === name)} />;
}

export function Picker(props: ControlProps) {
  const { resources, manifest } = useForm();
  const { "x-kind": kind, "x-member-of": neighbour } = props.schema;
  const owner = neighbour && valueAt(manifest, [...props.path.slice(0, -1), neighbour]);
  const ofKind = resources.filter((each) => each.kind === kind);
  const options = neighbour ? (ofKind.find(({ name }) => name === owner)?.members ?? []) : ofKind;
  // A server that is down lists no tools, and an approver may be an account, so those can be typed.
  if (kind === "Principal" || (owner && options.length === 0)) return <Line {...props} suggestions={options} />;
  const none = neighbour ? `Choose the ${neighbour} first` : "There is none that you can see";
  return <Choice {...props} options={options} blank={options.length > 0 ? "Choose…" : none} />;
}

const NUMBER = /^-?\d+(\.\d+)?$/;

export function Line({ label, schema, value, onChange, suggestions }: ControlProps & { suggestions?: Option[] }) {
  const id = useId();
  // "1.0" on the way to "1.05" must not be shown as the number that it is.
  const [typed, setTyped] = useState<{ text: string; value: unknown }>();
  const isNumeric = schema.type === "integer" || schema.type === "number";
  const widget = schema["x-widget"];
  return (
    <>
      <input
        aria-label={label}
        type={widget === "secret" ? "password" : "text"}
        inputMode={isNumeric ? "numeric" : undefined}
        autoComplete="off"
        list={suggestions && id}
        readOnly={useForm().readOnly}
        placeholder={textOf(schema.default) || (widget === "duration" ? "Such as 30s, 5m or 24h" : undefined)}
        value={typed && typed.value === value ? typed.text : textOf(value)}
        onChange={({ target: { value: text } }) => {
          const next = isNumeric && NUMBER.test(text.trim()) ? Number(text) : text || undefined;
          setTyped({ text, value: next });
          onChange(next);
        }}
      />
      {suggestions && (
        <datalist id={id}>
          {suggestions.map(({ name, description }) => (
            <option key={name} value={name} label={description} />
          ))}
        </datalist>
      )}
    </>
  );
}

/** A name that others refer to. It changes on Enter or on leaving, and never to one that would tangle references. */
export function NameInput(props: {
  label: string;
  name: string;
  taken: string[];
  pattern?: string;
  onRename(name: string): void;
}) {
  const { label, name, taken, pattern = "", onRename } = props;
  const [typed, setTyped] = useState<string>();
  const wanted = typed?.trim() ?? name;
  const isTaken = wanted !== name && taken.includes(wanted);
  const isOdd = wanted !== name && !new RegExp(pattern, "u").test(wanted);
  function commit() {
    if (isTaken || isOdd) return;
    if (wanted && wanted !== name) onRename(wanted);
    setTyped(undefined);
  }
  return (
    <div className="name-input">
      <input
        aria-label={label}
        aria-invalid={isTaken || isOdd}
        data-own-undo={typed === undefined ? undefined : ""}
        spellCheck={false}
        readOnly={useForm().readOnly}
        value={typed ?? name}
        onChange={({ target }) => setTyped(target.value)}
        onBlur={commit}
        onKeyDown={(event) => {
          if (event.key === "Enter") commit();
          if (event.key !== "Escape" || typed === undefined) return;
          event.preventDefault();
          setTyped(undefined);
        }}
      />
      {isTaken && <p className="fault">That name is taken.</p>}
      {isOdd && <p className="fault">Use one word that starts with a letter.</p>}
    </div>
  );
}
