import { useState } from "react";
import type { NodeTypeInfo } from "../contract.ts";
import { DRAGGED_TYPE } from "../graph/canvas.tsx";
import { GroupTile } from "../ui/icon.tsx";

const squashed = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");

/** Those whose name has the words come before those whose summary does. */
function matching(types: NodeTypeInfo[], query: string): NodeTypeInfo[] {
  const by = (has: (info: NodeTypeInfo, wanted: string) => boolean) =>
    types.filter((info) => has(info, squashed(query)));
  return [
    ...new Set([
      ...by(({ type }, wanted) => squashed(type).startsWith(wanted)),
      ...by(({ type }, wanted) => squashed(type).includes(wanted)),
      ...by(({ summary }, wanted) => squashed(summary).includes(wanted)),
    ]),
  ];
}

export function Palette({ types, after, onAdd }: { types: NodeTypeInfo[]; after?: string; onAdd(type: string): void }) {
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const found = matching(types, query);

  function search(text: string) {
    setQuery(text);
    setActive(0);
  }
  function add(type: string) {
    onAdd(type);
    search("");
  }
  return (
    <aside className="palette" aria-label="Node types">
      <input
        role="combobox"
        aria-label="Add a node"
        aria-expanded
        aria-controls="palette-list"
        aria-activedescendant={found[active] && `palette-${found[active].type}`}
        placeholder="Add a node  ( / )"
        data-own-undo={query ? "" : undefined}
        value={query}
        onChange={({ target }) => search(target.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && found[active]) add(found[active].type);
          const next = active + ({ ArrowDown: 1, ArrowUp: -1 }[event.key] ?? Number.NaN);
          if (!found[next]) return;
          event.preventDefault();
          setActive(next);
          document.getElementById(`palette-${found[next].type}`)?.scrollIntoView({ block: "nearest" });
        }}
      />
      <div id="palette-list" role="listbox" aria-label="Node types" tabIndex={-1}>
        {found.map(({ type, group, summary }, at) => [
          !query && group !== found[at - 1]?.group && (
            <div className="heading" key={group} aria-hidden>
              {group}
            </div>
          ),
          <button
            key={type}
            id={`palette-${type}`}
            type="button"
            role="option"
            aria-selected={at === active}
            tabIndex={-1}
            title={summary}
            draggable
            onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED_TYPE, type)}
            onClick={() => add(type)}
          >
            <GroupTile group={group} />
            <span>
              {type}
              {query && <small>{summary}</small>}
            </span>
          </button>,
        ])}
        {found.length === 0 && <p className="hint">No type of node matches.</p>}
      </div>
      <p className="hint">{after ? `A new node goes after ${after}.` : "Click one, or drag it onto the graph."}</p>
    </aside>
  );
}
