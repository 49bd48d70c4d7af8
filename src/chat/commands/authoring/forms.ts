import { agentKind } from "../../../agent/kind.ts";
import { nounOf } from "../../../catalog/kind.ts";
import type { Field } from "../../../messaging/card.ts";
import type { Entry } from "../../../operations/authoring/authoring.ts";
import type { Fields } from "../../../operations/manifests/leaves.ts";
import { nameKey } from "../../../runtime/ids.ts";
import { didYouMean, Problem } from "../../../runtime/problem.ts";
import { KNOWLEDGE_BASE } from "../../../tools/knowledge/kind.ts";
import { skillKind } from "../../../tools/skill/kind.ts";

export type Typed = Record<string, string>;

/** One way to fill in a resource. */
export interface Sheet {
  fields: Field[];
  /** The field that a text file can fill, and that file's extension. */
  long?: { field: string; extension: string };
  typedFrom(fields: Fields): Typed;
  /** `base` has the keys that the sheet does not show. A `Problem` names the field at fault. */
  manifestFrom(typed: Typed, base: Fields, known: () => Promise<Entry[]>): Promise<Fields | string>;
}

export const MANIFEST = "manifest";
const BINDINGS = { connectors: "Connector", databases: "Database", knowledgeBases: KNOWLEDGE_BASE };

const name: Field = { name: "name", label: "Name", required: true };
const about = (label: string): Field => ({ name: "description", label });
const prose = (name: string, label: string): Field => ({ name, label, multiline: true, required: true });
const listAt = (fields: Fields, key: string) => [fields[key] ?? []].flat().map(String);
const textsAt = (fields: Fields, keys: string[]): Typed =>
  Object.fromEntries(keys.map((key) => [key, String(fields[key] ?? "")]));
const named = (base: Fields, { name = "", description }: Typed) => ({
  ...base,
  name: name.trim(),
  description: description?.trim() || undefined,
});

export const itemsIn = (text = "", separator = /[\r\n]+/): string[] => [
  ...new Set(text.split(separator).flatMap((item) => item.trim() || [])),
];

/** The key of an agent's manifest under which a name belongs. */
function bindingFor(typed: string, base: Fields, entries: Entry[]): string {
  const bindable = entries.filter(({ kind }) => Object.values(BINDINGS).includes(kind));
  const isMeant = ({ name, ownerName }: Entry) => [name, `${ownerName}/${name}`].map(nameKey).includes(nameKey(typed));
  const kinds = bindable.filter(isMeant).map(({ kind }) => kind);
  const keys = Object.entries(BINDINGS).flatMap(([key, kind]) => (kinds.includes(kind) ? key : []));
  const key = keys.length === 1 ? keys[0] : keys.find((each) => listAt(base, each).includes(typed));
  if (key) return key;
  const hint = didYouMean(
    typed,
    bindable.map(({ name }) => name),
  );
  const message =
    keys.length > 1
      ? `"${typed}" is both a ${kinds.map(nounOf).join(" and a ")}. Say which in a manifest`
      : `no connector, database or knowledge base "${typed}".${hint}`;
  throw new Problem(message, { path: ["uses"] });
}

const agent: Sheet = {
  fields: [
    name,
    about("When to ask it"),
    prose("instructions", "Instructions"),
    { name: "uses", label: "Connectors, databases and knowledge bases" },
  ],
  long: { field: "instructions", extension: "md" },
  typedFrom: (fields) => ({
    ...textsAt(fields, ["name", "description", "instructions"]),
    uses: Object.keys(BINDINGS)
      .flatMap((key) => listAt(fields, key))
      .join(", "),
  }),
  async manifestFrom(typed, base, known) {
    const uses = itemsIn(typed.uses, /[,;\r\n]/);
    const entries = uses.length > 0 ? await known() : [];
    const lists = Object.keys(BINDINGS).map((key) => {
      const names = uses.filter((each) => bindingFor(each, base, entries) === key);
      return [key, names.length > 0 ? names : undefined];
    });
    return { ...named(base, typed), instructions: typed.instructions, ...Object.fromEntries(lists) };
  },
};

const skill: Sheet = {
  fields: [name, about("When to follow it"), prose("content", "The procedure")],
  long: { field: "content", extension: "md" },
  typedFrom: (fields) => textsAt(fields, ["name", "description", "content"]),
  manifestFrom: async (typed, base) => ({ ...named(base, typed), content: typed.content }),
};

const knowledge: Sheet = {
  fields: [
    name,
    about("What it holds"),
    { name: "sources", label: "URLs and uploaded files, one a line", multiline: true },
    { name: "files", label: "Files to add", files: true },
  ],
  typedFrom: (fields) => ({
    ...textsAt(fields, ["name", "description"]),
    sources: listAt(fields, "sources").join("\n"),
  }),
  manifestFrom: async (typed, base) => ({ ...named(base, typed), sources: itemsIn(typed.sources) }),
};

const manifest: Sheet = {
  fields: [
    { name: MANIFEST, label: "Manifest, in YAML or JSON", multiline: true },
    { name: "files", label: "Or its file, and any that it names", files: true },
  ],
  long: { field: MANIFEST, extension: "yaml" },
  typedFrom: () => ({}),
  manifestFrom: async (typed) => typed[MANIFEST] ?? "",
};

const SHEETS = new Map([
  [agentKind.name, agent],
  [skillKind.name, skill],
  [KNOWLEDGE_BASE, knowledge],
]);

export const hasSheet = (kind: string): boolean => SHEETS.has(kind);
/** Any kind without a form of its own is written as a manifest. */
export const sheetFor = (kind: string): Sheet => SHEETS.get(kind) ?? manifest;

/** What the manifest form starts from. */
export const TEMPLATES: Typed = {
  Connector: `kind: Connector
name: tickets
description: What it is for
openapi: https://tickets.example.com/openapi.json
auth:
  type: bearer
  token: \${secret:token}
`,
  Database: `kind: Database
name: sales
description: What it holds
url: postgres://reader:\${secret:password}@db.example.com/sales?sslmode=verify-full
`,
  McpServer: `kind: McpServer
name: docs
description: What it is for
url: https://mcp.example.com/mcp
`,
  Workflow: `kind: Workflow
name: greet
inputs:
  who: { type: string, required: true }
nodes:
  - { id: say, type: MESSAGE, text: "Hello, {{ inputs.who }}" }
`,
};
