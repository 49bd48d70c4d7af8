import { Schema } from "mongoose";
import type { Packed } from "../runtime/mongo/blobs.ts";
import { uniqueWhereSet } from "../runtime/mongo/collection.ts";

export interface Run {
  _id: string;
  kind: string;
  input: Packed;
  /** The runs of one lane take turns, oldest first. */
  lane: string;
  /** The account that started it. */
  actor?: string;
  tags?: string[];
  /** Its input is dropped when it ends. */
  discreet?: boolean;
  /** Whose share of the room it takes. Empty for Deputy's own work. */
  tenant: string;
  /** A run is queued while another holds its lane, and ready once it lacks only a process with room. */
  status: "queued" | "ready" | "running" | "waiting" | "done" | "failed";
  queuedAt: number;
  /** The lane, while this run has its turn. A unique index makes that one run at a time. */
  holds?: string;
  /** The process that has the lease. */
  owner?: string;
  /** When the sweep should look: the end of the lease, or of the wait. */
  dueAt?: Date;
  /** How often a process has taken it up. */
  starts: number;
  /** How many executions in a row have died. */
  crashes: number;
  signals: number;
  finishedAt?: Date;
}

export type NewRun = Pick<Run, "_id" | "kind" | "input" | "lane" | "actor" | "tags" | "discreet" | "tenant">;

/** The runs of one kind and tenant share their seats and their backlog. */
export type Line = Pick<Run, "kind" | "tenant">;
export type Backlog = Line & { queued: number; ready: number };

export const BACKLOGGED = { status: { $in: ["queued", "ready"] } } as const;

export const runSchema = new Schema<Run>({
  _id: String,
  kind: String,
  input: Schema.Types.Mixed,
  lane: String,
  actor: String,
  tags: { type: [String], default: undefined },
  tenant: String,
  discreet: Boolean,
  status: String,
  queuedAt: Number,
  holds: String,
  owner: String,
  dueAt: Date,
  starts: Number,
  crashes: Number,
  signals: Number,
  finishedAt: Date,
})
  .index({ lane: 1, queuedAt: 1 })
  .index({ tags: 1, queuedAt: -1 }, { partialFilterExpression: { tags: { $gt: "" } } })
  .index({ holds: 1 }, uniqueWhereSet("holds"))
  .index({ status: 1, kind: 1, tenant: 1, queuedAt: 1 }, { partialFilterExpression: BACKLOGGED })
  .index({ dueAt: 1 }, { sparse: true });
