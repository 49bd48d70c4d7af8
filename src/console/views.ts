// What the console's API answers. It holds types alone, so both sides can import it.
import type { Fault, NodeProgress, Revision } from "./contract.ts";

export interface Me {
  personId: string;
  /** The one to open first. */
  home: string;
  orgs: { name: string; role: string; admin: boolean }[];
  name: string;
}

/** One answer of a form. It is sent as it was typed, and the server reads it. */
export interface Question {
  name: string;
  type: string;
  description?: string;
  required: boolean;
  initial?: string;
  choices?: string[];
}

export interface CatalogItem {
  id: string;
  kind: string;
  /** Such as `knowledge base`. */
  noun: string;
  name: string;
  description: string;
  owner: string;
  /** Why this person sees it. */
  reasons: string[];
  usable: boolean;
  /** The operator's manifests manage it. */
  managed: boolean;
  /** They get a version that others do not. */
  draft: boolean;
  deletable: boolean;
}

export interface WorkflowView {
  name: string;
  readOnly?: string;
  /** Absent for someone who may run it and not read it. */
  manifest?: Revision;
}

export interface WantedSecret {
  name: string;
  destinations: string[];
}

export interface SaveReply {
  /** As it is stored, which is with a placeholder for each secret. */
  text?: string;
  faults: Fault[];
  missing: WantedSecret[];
  saved?: { id: string; version: string; shared: boolean };
  theirs?: Revision;
}

/** Of a workflow that is in use: what uses it. Sending `seen` back deletes it all the same. */
export interface RemovalReply {
  users?: { names: string[]; hidden: number; seen: string };
}

export interface Starting {
  name: string;
  description: string;
  questions: Question[];
}

export interface RunSummary {
  id: string;
  workflow: { id: string; name: string };
  status: Exclude<NodeProgress["status"], "skipped">;
  by: string;
  startedAt: number;
}

export interface ApprovalView {
  id: string;
  title: string;
  /** Markdown, as is `tally`. */
  text: string;
  tally: string;
  askedAt: number;
  expiresAt: number;
  questions: Question[];
  unknownOutcome: boolean;
}

export interface RunList {
  runs: RunSummary[];
  approvals: ApprovalView[];
}

/** A value as text, cut short if it is long. */
export interface Datum {
  name: string;
  text: string;
}

export interface NodeView extends NodeProgress {
  type: string;
  passes?: { count: number; shown: number };
}

export interface NodeData {
  address: string;
  inputs: Datum[];
  output?: string;
  error?: string;
}

export interface RunView extends RunSummary {
  /** The ids, types and needs of its nodes, as a manifest. */
  outline: string;
  nodes: Record<string, NodeView>;
  /** Of the node that was asked for, if this person may see it. */
  data?: NodeData;
  seesData: boolean;
  controls: boolean;
  inputs?: Datum[];
  outputs?: string;
  reason?: string;
  /** Those that this person may decide, and how many others are open. */
  approvals: ApprovalView[];
  othersAsked: number;
  retryOf?: string;
  retriedAs?: string;
}

export interface UsageView {
  own: number;
  all: number;
  /** Null for no limit. */
  limits: { tokensPerDay: number | null; tokensPerPersonPerDay: number | null };
  days?: { day: string; tokens: number }[];
  spenders?: { name: string; tokens: number }[];
}

export interface AuditView {
  entries: {
    id: string;
    at: string;
    category: string;
    who: string;
    agent?: string;
    action: string;
    target: string;
    result: string;
  }[];
  categories: readonly string[];
  /** There are older ones. */
  more: boolean;
  mostExported: number;
}
