import { BaseEdge, type Edge, type EdgeProps } from "@xyflow/react";
import type { Link } from "../document/changes.ts";
import { HEIGHT, type Place } from "./layout.ts";

export type LinkEdge = Edge<{ link: Link; gaps?: Place[] }, "wire">;

function curve(from: Place, to: Place): string {
  const bend = to.y > from.y ? (to.y - from.y) / 2 : HEIGHT;
  return `C ${from.x} ${from.y + bend} ${to.x} ${to.y - bend} ${to.x} ${to.y}`;
}

/** An edge that passes each row of nodes through the gap that the layout left for it. */
function Wire({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<LinkEdge>) {
  let at = { x: sourceX, y: sourceY };
  let path = `M ${at.x} ${at.y}`;
  for (const { x, y } of data?.gaps?.filter((gap) => gap.y > sourceY && gap.y + HEIGHT < targetY) ?? []) {
    path += ` ${curve(at, { x, y })} v ${HEIGHT}`;
    at = { x, y: y + HEIGHT };
  }
  return <BaseEdge path={`${path} ${curve(at, { x: targetX, y: targetY })}`} />;
}

export const EDGE_TYPES = { wire: Wire };
