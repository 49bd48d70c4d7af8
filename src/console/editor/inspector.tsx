import { useState } from "react";
import type { Language, Path, Schema } from "../contract.ts";
import { dataOf, keysOf, startsWith, valueAt } from "../document/data.ts";
import { type GraphNode, needFrom, needText } from "../document/graph.ts";
import { Faults, Fields } from "../form/fields.tsx";
import { useForm } from "../form/form.ts";
import { NameInput } from "../form/scalars.tsx";
import { Button, IconButton } from "../ui/controls.tsx";
import { GroupTile } from "../ui/icon.tsx";
import type { Board } from "./use-board.ts";

const namesOf = (schema?: Schema) => keysOf(schema).map(([key]) => key);
const without = (keys: string[], others: string[]) => keys.filter((key) => !others.includes(key));

/** Keys that are seldom needed. They open by themselves if one is at fault. */
function More({ title, ...fields }: { title: string; schema: Schema; path: Path; value: unknown; only: string[] }) {
  const { faults } = useForm();
  const [isOpen, setOpen] = useState(fields.only.some((key) => key in dataOf(fields.value)));
  const isFaulty = fields.only.some((key) => faults.some(({ path }) => startsWith(path, [...fields.path, key])));
  return (
    <details open={isOpen || isFaulty} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      <Fields {...fields} />
    </details>
  );
}

/** The faults that no field shows, and the keys that no schema knows, which are kept until they are emptied. */
function Rest({ path, known, shown }: { path: Path; known: string[]; shown: string[] }) {
  const { manifest, faults } = useForm();
  const value = valueAt(manifest, path);
  const unknown = without(Object.keys(dataOf(value)), known);
  const loose = faults.filter((fault) => {
    const [key = "", ...deeper] = fault.path.slice(path.length);
    const isElsewhere = [...shown, ...unknown].includes(String(key)) || (key === "nodes" && deeper.length > 0);
    return startsWith(fault.path, path) && !isElsewhere;
  });
  return (
    <>
      <Faults faults={loose} under={path} />
      <Fields schema={{}} path={path} value={value} only={unknown} />
    </>
  );
}

function Needs({ node, board }: { node: GraphNode; board: Board }) {
  const { faults, readOnly } = useForm();
  const [chosen, choose] = useState("");
  const path = [...node.path, "needs"];
  const exits = board.graph.nodes.flatMap((other) =>
    other === node ? [] : other.exits.map((exit) => needText({ node: other.id, exit })),
  );
  const offered = without([...new Set(exits)], node.needs.map(needText));
  return (
    <div className="field" data-key="needs">
      <div className="label">Runs after</div>
      <div className="chips">
        {[...new Set(node.needs.map(needText))].map((need) => (
          <span key={need}>
            {need}
            {!readOnly && (
              <IconButton
                icon="close"
                label={`Disconnect from ${need}`}
                onClick={() => board.remove([], [{ target: node.key, need: needFrom(need) }])}
              />
            )}
          </span>
        ))}
        {node.needs.length === 0 && <p className="hint">Nothing, so it starts at once.</p>}
      </div>
      {/* A button confirms, since the arrow keys change a closed list's value as they pass through it. */}
      <div className="row" hidden={readOnly || offered.length === 0}>
        <select aria-label="Exit to run after" value={chosen} onChange={({ target }) => choose(target.value)}>
          <option value="">Choose an exit…</option>
          {offered.map((need) => (
            <option key={need}>{need}</option>
          ))}
        </select>
        <Button onClick={() => offered.includes(chosen) && board.connect({ target: node.key, need: needFrom(chosen) })}>
          Connect
        </Button>
      </div>
      <Faults faults={faults.filter((fault) => startsWith(fault.path, path))} under={path} />
    </div>
  );
}

export function NodeForm({ node, board, language }: { node: GraphNode; board: Board; language: Language }) {
  const { info, path, data: value } = node;
  const { readOnly } = useForm();
  const own = without(namesOf(info?.keys), ["nodes"]);
  const tries = without(namesOf(language.node), ["id", "type", "needs"]);
  const types: Schema = { properties: { type: { enum: language.nodeTypes.map(({ type }) => type) } } };
  return (
    <>
      <header>
        <GroupTile group={info?.group} />
        <h2>{info?.type ?? "Unknown type"}</h2>
        {!readOnly && <IconButton icon="trash" label={`Delete ${node.id}`} onClick={() => board.remove([node.key])} />}
        <IconButton icon="close" label="Back to the workflow's settings" onClick={() => board.select([])} />
      </header>
      <p className="hint">{info?.summary}</p>
      <div className="field" data-key="id">
        <div className="label">ID</div>
        <NameInput
          label="ID"
          name={node.id}
          taken={board.graph.nodes.map(({ id }) => id)}
          pattern={language.node.properties?.id?.pattern}
          onRename={(id) => board.rename(node, id)}
        />
      </div>
      {!info && <Fields schema={types} path={path} value={value} />}
      <Rest
        path={path}
        known={[...namesOf(language.node), ...namesOf(info?.keys)]}
        shown={[...own, ...tries, "needs", ...(info ? [] : ["type"])]}
      />
      {node.isLoop && (
        <Button icon="next" onClick={() => board.open(node.key)}>
          Open its nodes
        </Button>
      )}
      {info && <Fields schema={info.keys} path={path} value={value} only={own} />}
      <Needs node={node} board={board} />
      <More title="Timeout and retries" schema={language.node} path={path} value={value} only={tries} />
    </>
  );
}

const FIRST = ["name", "description", "inputs", "outputs", "triggers", "channel"];

export function WorkflowForm({ language: { workflow: schema } }: { language: Language }) {
  const { manifest } = useForm();
  const shown = without(namesOf(schema), ["kind", "nodes"]);
  return (
    <>
      <header>
        <h2>Workflow</h2>
      </header>
      <Rest path={[]} known={namesOf(schema)} shown={shown} />
      <Fields schema={schema} path={[]} value={manifest} only={FIRST} />
      <More title="Rights and sharing" schema={schema} path={[]} value={manifest} only={without(shown, FIRST)} />
    </>
  );
}
