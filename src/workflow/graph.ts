/** An exit of a node. With no `exit`, its normal one. */
export interface Need {
  node: string;
  exit?: string;
}

/** A node as it is stored. */
export interface GraphNode {
  id: string;
  type: string;
  needs: Need[];
  timeout?: number;
  retries?: number;
  backoff?: number;
  config: unknown;
  /** The graph inside a loop. */
  body?: Graph;
}

export type Graph = GraphNode[];

export const ERROR_EXIT = "error";

/** What a node came to. It is stored under the node's key. */
export interface NodeResult {
  /** How long it took, pauses included. */
  ms?: number;
  /** Undefined for the normal exit. */
  exit?: string;
  output?: unknown;
  /** Set if the node ends its graph: it is an END, or it failed or was refused and no node handles that. */
  ends?: Ending;
}

export interface Ending {
  status: "succeeded" | "failed" | "rejected";
  /** The node that ended it. */
  node?: string;
  /** Why, if it did not succeed. It may hold a node's data. */
  message?: string;
}

/** The journal key of a top-level node's result is `run/<id>`. */
export const GRAPH_KEY = "run";
