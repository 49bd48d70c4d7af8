import { useState } from "react";
import type { EditorProps, Path } from "../contract.ts";
import { nodeAt } from "../document/graph.ts";
import { rangeOf } from "../document/read.ts";
import { Button, Empty, IconButton, Notice } from "../ui/controls.tsx";
import { GraphView } from "./graph-view.tsx";
import { Problems } from "./problems.tsx";
import { ConflictDialog, Toolbar, type View } from "./toolbar.tsx";
import { useBoard } from "./use-board.ts";
import { useCheck } from "./use-check.ts";
import { useDraft } from "./use-draft.ts";
import { useSaving } from "./use-saving.ts";
import { FIRST_CONTROL, focusOn, useShortcuts } from "./use-shortcuts.ts";
import { YamlView } from "./yaml-view.tsx";

/** A workflow as a graph and as YAML. It fills its parent. */
export function WorkflowEditor(props: EditorProps) {
  const { language, resources, onRun } = props;
  const readOnly = Boolean(props.readOnly);
  const draft = useDraft(props);
  const checking = useCheck(draft, props.check);
  const saving = useSaving(draft, checking, props);
  const board = useBoard(draft, props);
  const [view, setView] = useState<View>("Graph");
  const [cursor, setCursor] = useState<{ at: number }>();
  useShortcuts(draft, saving.save);

  function showText(at: number) {
    setView("YAML");
    setCursor({ at });
  }
  const showYaml = (path = board.selected?.path ?? []) => showText((draft.error ?? rangeOf(draft.document, path)).from);
  function show(path?: Path) {
    if (!path || view === "YAML") return showYaml(path);
    board.show(path);
    const [key = ""] = nodeAt(draft.value, path, language)?.rest ?? path;
    requestAnimationFrame(() => focusOn(`.inspector [data-key="${CSS.escape(String(key))}"] ${FIRST_CONTROL}`));
  }

  const { notice } = saving;
  const shared = { draft, language, readOnly, faults: checking.faults };
  return (
    <div className="editor">
      <Toolbar
        {...{ draft, saving, readOnly, view, onRun }}
        onView={(next) => (next === "YAML" ? showYaml() : setView(next))}
        onTidy={view === "Graph" && board.pinned.size > 0 ? () => board.pin(new Map()) : undefined}
      />
      {readOnly && <Notice tone="neutral">{props.readOnly}</Notice>}
      {notice && (
        <Notice
          tone={notice.tone}
          actions={<IconButton icon="close" label="Dismiss" onClick={() => saving.setNotice(undefined)} />}
        >
          {notice.text}
        </Notice>
      )}
      <div className="workbench">
        {view === "YAML" ? (
          <YamlView {...shared} cursor={cursor} />
        ) : draft.error ? (
          <Empty title="The YAML cannot be read, so there is no graph to draw">
            <p>{draft.error.message}</p>
            <Button onClick={() => showYaml()}>Go to the line</Button>
          </Empty>
        ) : (
          <GraphView {...shared} board={board} resources={resources} />
        )}
      </div>
      <Problems {...{ draft, checking, language }} onShow={show} />
      <ConflictDialog draft={draft} saving={saving} onClash={showText} />
    </div>
  );
}
