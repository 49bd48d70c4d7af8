import { useCallback } from "react";
import type { EditorProps, Fault } from "../contract.ts";
import { renameEntry } from "../document/changes.ts";
import { startsWith } from "../document/data.ts";
import { set } from "../document/edit.ts";
import type { GraphNode } from "../document/graph.ts";
import { variablesAt } from "../document/variables.ts";
import { type Form, FormContext } from "../form/form.ts";
import { Canvas } from "../graph/canvas.tsx";
import type { Remarks } from "../graph/card.tsx";
import { Trail } from "../graph/trail.tsx";
import { Empty } from "../ui/controls.tsx";
import { NodeForm, WorkflowForm } from "./inspector.tsx";
import { Palette } from "./palette.tsx";
import type { Board } from "./use-board.ts";
import type { Draft } from "./use-draft.ts";

type Props = Pick<EditorProps, "language" | "resources"> & {
  draft: Draft;
  board: Board;
  faults: Fault[];
  readOnly: boolean;
};

export function GraphView({ draft, board, faults, readOnly, language, resources }: Props) {
  const { graph, selected, selection, pinned } = board;
  const form: Form = {
    manifest: draft.value,
    readOnly,
    faults,
    resources,
    scraps: draft.scraps,
    set: (path, value) => draft.change((document) => set(document, path, value), path.join("/")),
    rename: (path, name) => draft.change(renameEntry(path, name, language)),
    variablesAt: (path) => variablesAt(draft.value, path, language),
  };
  const remarksOn = useCallback(
    (node: GraphNode): Remarks => {
      const own = faults.filter(({ path }) => startsWith(path, node.path));
      const first = own.find(({ warning }) => !warning) ?? own[0];
      const key = first?.path.slice(node.path.length).findLast((step) => typeof step === "string");
      return first ? { fault: [key, first.message].filter(Boolean).join(": "), isWarning: first.warning } : {};
    },
    [faults],
  );

  return (
    <>
      {!readOnly && <Palette types={language.nodeTypes} after={selected?.id} onAdd={board.add} />}
      <div className="stage">
        <Trail trail={board.trail} onLeave={board.leave} />
        <Canvas
          key={board.address}
          {...{ graph, remarksOn, selection, pinned }}
          onSelect={board.select}
          onOpen={board.open}
          editing={readOnly ? undefined : board}
        />
        {graph.nodes.length === 0 && (
          <Empty title={graph.parent ? "This loop has no nodes yet" : "No nodes yet"}>
            {!readOnly && (
              <p>
                Pick one from the list, or press <kbd>/</kbd> and type its name.
              </p>
            )}
          </Empty>
        )}
      </div>
      <FormContext value={form}>
        <aside className="inspector" aria-label="Settings" key={selected?.path.join("/")}>
          {selected ? (
            <NodeForm node={selected} board={board} language={language} />
          ) : (
            <WorkflowForm language={language} />
          )}
        </aside>
      </FormContext>
    </>
  );
}
