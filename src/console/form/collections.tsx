import type { ComponentType } from "react";
import type { Schema } from "../contract.ts";
import { dataOf, freeName, listOf, schemaUnder } from "../document/data.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { type ControlProps, useForm } from "./form.ts";
import { NameInput } from "./scalars.tsx";

type Props = ControlProps & { Control: ComponentType<ControlProps> };

/** What a new or emptied item holds. */
function blankOf({ type, required = [], minimum }: Schema): unknown {
  if (type === "object") return Object.fromEntries(required.map((key) => [key, ""]));
  return minimum ?? "";
}

export function List({ label, schema, path, value, onChange, Control }: Props) {
  const form = useForm();
  const items = listOf(value);
  const item: Schema = { ...schema.items, "x-kind": schema["x-kind"] };
  const kinds = item.anyOf?.every(({ title }) => title) ? item.anyOf : [item];

  function put(at: number, next: unknown) {
    const all = items.toSpliced(at, 1, ...(next === undefined ? [] : [next]));
    if (Array.isArray(value) && all.length > 0) form.set([...path, at], next);
    else onChange(all.length > 0 ? all : undefined);
  }
  return (
    <div className="rows">
      {items.map((each, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: an item has nothing but its place
        <div className="row" key={at} data-boxed={kinds.length > 1 || undefined}>
          <div className="grow">
            <Control
              label={`${label} ${at + 1}`}
              schema={item}
              path={[...path, at]}
              value={each === "" ? undefined : each}
              onChange={(next) => put(at, next ?? "")}
            />
          </div>
          {!form.readOnly && (
            <IconButton icon="close" label={`Remove ${label} ${at + 1}`} onClick={() => put(at, undefined)} />
          )}
        </div>
      ))}
      <div className="adders" hidden={form.readOnly}>
        {kinds.map((kind) => (
          <Button
            key={kind.title ?? ""}
            icon="plus"
            look="quiet"
            aria-label={kind.title ? undefined : `Add to ${label}`}
            onClick={() => put(items.length, blankOf(kind))}
          >
            Add {kind.title}
          </Button>
        ))}
      </div>
    </div>
  );
}

export function Entries({ label, schema, path, value, onChange, Control }: Props) {
  const form = useForm();
  const entries = Object.entries(dataOf(value));
  const names = entries.map(([name]) => name);
  const inner = schemaUnder(schema, "");
  return (
    <div className="rows">
      {entries.map(([name, each], at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row must keep the focus while it is renamed
        <div className="entry" key={at}>
          <div className="row">
            <NameInput
              label={`Name of ${label} ${at + 1}`}
              name={name}
              taken={names}
              onRename={(to) => form.rename([...path, name], to)}
            />
            {!form.readOnly && (
              <IconButton
                icon="close"
                label={`Remove ${name}`}
                onClick={() => (entries.length > 1 ? form.set([...path, name], undefined) : onChange(undefined))}
              />
            )}
          </div>
          <Control
            label={name}
            schema={inner}
            path={[...path, name]}
            value={each === "" ? undefined : each}
            onChange={(next) => form.set([...path, name], next ?? blankOf(inner))}
          />
        </div>
      ))}
      <div className="adders" hidden={form.readOnly}>
        <Button
          icon="plus"
          look="quiet"
          aria-label={`Add to ${label}`}
          onClick={() => form.set([...path, freeName("name", names)], blankOf(inner))}
        >
          Add
        </Button>
      </div>
    </div>
  );
}
