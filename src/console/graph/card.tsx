import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { createContext, memo, use } from "react";
import type { NodeProgress, NodeStatus } from "../contract.ts";
import { keysOf, listOf, textOf } from "../document/data.ts";
import type { GraphNode } from "../document/graph.ts";
import { Badge, counted, type Tone } from "../ui/controls.tsx";
import { GroupTile, Icon } from "../ui/icon.tsx";

/** What the editor or a run has to say of a node. */
export type Remarks = {
  fault?: string;
  isWarning?: boolean;
  progress?: NodeProgress;
};

export type CardData = Remarks & {
  id: string;
  type: string;
  group?: string;
  gist: string;
  ports: string[];
  /** How many nodes it holds, if it is a loop. */
  holds?: number;
};

export type CardNode = Node<CardData, "card">;

export const STATUS_TONES: Record<NodeStatus, Tone> = {
  running: "accent",
  waiting: "warn",
  succeeded: "good",
  failed: "bad",
  rejected: "bad",
  skipped: "neutral",
  cancelled: "neutral",
};

export const OpenLoop = createContext<(key: string) => void>(() => {});

/** A handle's id cannot be empty, and the normal exit's name is. */
export const handleOf = (exit: string): string => `.${exit}`;

export function cardOf({ id, info, data, isLoop }: GraphNode, ports: string[]): CardData {
  const said = keysOf(info?.keys).flatMap(([key]) =>
    ["number", "boolean"].includes(typeof data[key]) ? `${key} ${data[key]}` : textOf(data[key]).slice(0, 80) || [],
  );
  return {
    id,
    type: info?.type ?? textOf(data.type),
    group: info?.group,
    gist: said.slice(0, 2).join(" · ") || (info?.summary ?? ""),
    ports,
    holds: isLoop ? listOf(data.nodes).length : undefined,
  };
}

function Card({ id: key, data, isConnectable }: NodeProps<CardNode>) {
  const { id, type, group, gist, ports, holds, fault, isWarning, progress } = data;
  const open = use(OpenLoop);
  const faultTone = fault && (isWarning ? "warn" : "bad");
  return (
    <div
      className="card"
      data-tone={progress ? STATUS_TONES[progress.status] : faultTone}
      data-status={progress?.status}
    >
      <Handle type="target" position={Position.Top} isConnectable={isConnectable} isConnectableStart={false} />
      <header>
        <GroupTile group={group} />
        <strong>{id || "no id"}</strong>
        {progress ? <Badge tone={STATUS_TONES[progress.status]}>{progress.status}</Badge> : <small>{type}</small>}
      </header>
      <div className="gist">
        <span title={fault} data-tone={faultTone}>
          {fault && <Icon name="alert" />}
          {fault ?? (progress ? [type, progress.note].filter(Boolean).join(" · ") : gist)}
        </span>
        {holds !== undefined && (
          <button
            type="button"
            className="nodrag"
            aria-label={`Open the nodes of ${id}`}
            onClick={(event) => {
              event.stopPropagation();
              open(key);
            }}
          >
            {counted(holds, "node")}
            <Icon name="next" />
          </button>
        )}
      </div>
      <footer>
        {ports.map((exit) => (
          <div key={exit} title={exit}>
            <span>{exit || "next"}</span>
            <Handle id={handleOf(exit)} type="source" position={Position.Bottom} isConnectable={isConnectable} />
          </div>
        ))}
      </footer>
    </div>
  );
}

// Each keystroke reads the manifest anew, and all but one card come out the same.
export const NODE_TYPES = {
  card: memo(Card, (a, b) => a.isConnectable === b.isConnectable && JSON.stringify(a.data) === JSON.stringify(b.data)),
};
