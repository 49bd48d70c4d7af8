// All that the editor needs from the server. It holds types alone, so both sides can import it.

export type Path = readonly (string | number)[];

/** What a schema says to a form, beyond what it says to a validator. */
export type Marks = {
  /** `text`, `value` and `condition` are templates. `nodes` is a graph, and `local` names a loop's variable. */
  "x-widget"?: "text" | "value" | "condition" | "prose" | "code" | "sql" | "duration" | "nodes" | "local" | "secret";
  /** A value that is more often a map, a list or a number than a text. */
  "x-data"?: boolean;
  /** It names a `Resource` of this kind. */
  "x-kind"?: string;
  /** It names instead one of the `members` of that resource, which this neighbouring key names. */
  "x-member-of"?: string;
  /** With this key the node has these exits, after the names that the key holds if `own`. */
  "x-exits"?: { own?: boolean; fixed?: string[] };
  /** The names that it holds are keys of the node's output. */
  "x-gives"?: boolean;
  /** Its templates read these variables, and no others. */
  "x-roots"?: string[];
};

/** The part of JSON Schema that forms read. */
export type Schema = Marks & {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  pattern?: string;
  minimum?: number;
  maximum?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
};

export interface NodeTypeInfo {
  type: string;
  summary: string;
  /** Its heading in the palette. */
  group: string;
  /** Its own keys. */
  keys: Schema;
  /** The exits that it always has. The normal one is "". */
  exits: string[];
  /** The keys that its output always has. */
  gives: string[];
  /** Variables that it adds for some of its keys, and for its own nodes. */
  locals?: { names: string[]; keys: string[] };
}

/** What a workflow may say. `workflowLanguage` in operations/json-schema.ts makes it. */
export interface Language {
  workflow: Schema;
  /** The keys that every node has. */
  node: Schema;
  nodeTypes: NodeTypeInfo[];
}

/** Something that the person can see, for a picker. */
export interface Resource {
  /** A manifest's kind, `Tool` for a built-in tool, or `Principal` for a member, group or role. */
  kind: string;
  name: string;
  description?: string;
  /** A connector's actions, or an MCP server's tools. */
  members?: { name: string; description?: string }[];
}

export interface Fault {
  /** From the manifest's root, such as `["nodes", 2, "prompt"]`. */
  path: Path;
  message: string;
  /** It does not prevent a save. */
  warning?: boolean;
}

export interface Revision {
  /** One manifest, as YAML. */
  text: string;
  /** Absent for a workflow that has never been saved. */
  version?: string;
}

export type SaveOutcome =
  /** `text` is what was stored, which has a placeholder for each secret that was written out. */
  | { status: "saved"; version: string; storageKey: string; text?: string; note?: string }
  | { status: "refused"; faults: Fault[] }
  /** Someone else saved first, and nothing was stored. */
  | { status: "conflict"; theirs: Revision };

export interface EditorProps {
  /** Names the person and the workflow in the browser's storage, where a draft and the nodes' places are kept. */
  storageKey: string;
  /** Read once. To show another workflow, give the editor another `key`. */
  manifest: Revision;
  /** Why it cannot be changed here, if it cannot. */
  readOnly?: string;
  language: Language;
  resources: Resource[];
  check(text: string, signal: AbortSignal): Promise<Fault[]>;
  save(text: string, version: string | undefined): Promise<SaveOutcome>;
  /** Called only when all is saved. Without it there is no Run button. */
  onRun?(): void;
}

export type NodeStatus = "running" | "waiting" | "succeeded" | "failed" | "rejected" | "skipped" | "cancelled";

export interface NodeProgress {
  status: NodeStatus;
  /** The exit that it took, if not the normal one. */
  exit?: string;
  /** A few words for its card, such as the time that it took. */
  note?: string;
}

/** A node's address is its id after those of the loops around it, as in `watch/look`. */
export interface RunGraphProps {
  text: string;
  language: Language;
  /** By address. A node that is absent has not been reached. */
  progress: Record<string, NodeProgress>;
  selected?: string;
  onSelect(address: string | undefined): void;
}
