import { useCallback, useMemo, useState } from "react";
import type { RunGraphProps } from "../contract.ts";
import { type GraphNode, graphIn } from "../document/graph.ts";
import { read } from "../document/read.ts";
import { Empty } from "../ui/controls.tsx";
import { Canvas } from "./canvas.tsx";
import { Trail } from "./trail.tsx";

/** A workflow's graph, lit by how far a run has come. It fills its parent. */
export function RunGraph({ text, language, progress, selected, onSelect }: RunGraphProps) {
  const { value, error } = useMemo(() => read(text), [text]);
  const [opened, setOpened] = useState("");
  // A selected node is always in sight, wherever it was selected from.
  const prefix = selected?.replace(/[^/]*$/, "") ?? opened;
  if (prefix !== opened) setOpened(prefix);
  const trail = useMemo(() => prefix.split("/").slice(0, -1), [prefix]);
  const graph = useMemo(() => graphIn(value, trail, language), [value, trail, language]);
  const selection = useMemo(() => (selected ? [selected.slice(prefix.length)] : []), [selected, prefix]);
  const remarksOn = useCallback(
    ({ id }: GraphNode) => (Object.hasOwn(progress, prefix + id) ? { progress: progress[prefix + id] } : {}),
    [progress, prefix],
  );

  if (error) return <Empty title="This workflow cannot be drawn">{error.message}</Empty>;
  return (
    <div className="stage">
      <Trail trail={trail} onLeave={(depth) => onSelect(trail.slice(0, depth + 1).join("/"))} />
      <Canvas
        key={prefix}
        graph={graph}
        remarksOn={remarksOn}
        selection={selection}
        onSelect={(keys) => onSelect(keys.length > 0 ? prefix + keys.at(-1) : undefined)}
        onOpen={(key) => {
          setOpened(`${prefix}${key}/`);
          onSelect(undefined);
        }}
      />
    </div>
  );
}
