import { z } from "zod";
import type { Kind } from "../catalog/kind.ts";
import type { Language, NodeTypeInfo, Schema } from "../console/contract.ts";
import { mapValues } from "../tools/schema/schema.ts";
import { commonKeys } from "../workflow/compile-graph.ts";
import { ERROR_EXIT } from "../workflow/graph.ts";
import { WORKFLOW, workflowKind } from "../workflow/kind.ts";
import type { NodeType } from "../workflow/node.ts";
import { cronKeys } from "../workflow/triggers/cron.ts";
import { WEBHOOK_ROOTS, webhookKeys } from "../workflow/triggers/webhook.ts";
import { ORG_KIND } from "./apply/declarations.ts";
import {
  COMMON_NOTES,
  NODE_NOTES,
  type Notes,
  RESOURCE_NOTES,
  TRIGGER_NOTES,
  WORKFLOW_NOTES,
} from "./json-schema-notes.ts";
import { envelopeKeys, orgKeys } from "./manifests/schemas.ts";

/** What people write, as opposed to what it is read as. */
function written(keys: z.ZodType): Schema {
  const { $schema: _, ...schema } = z.toJSONSchema(keys, {
    io: "input",
    target: "draft-7",
    override({ zodSchema, jsonSchema }) {
      // A URL with a variable in it is not yet a URL.
      delete jsonSchema.format;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (zodSchema instanceof z.ZodPipe && zodSchema.out instanceof z.ZodEnum) jsonSchema.enum = zodSchema.out.options;
    },
  });
  // The one recursive definition is "any JSON", which an empty schema says as well.
  return JSON.parse(JSON.stringify(schema), (key, part) => (["$ref", "definitions"].includes(key) ? undefined : part));
}

function described(keys: z.ZodObject, notes: Notes = {}): Schema {
  const schema = written(keys);
  const properties = { ...schema.properties };
  for (const [key, own] of Object.entries(properties)) {
    const note = notes[key] ?? {};
    properties[key] = typeof note === "string" ? { ...own, description: note } : { ...(!note.anyOf && own), ...note };
  }
  // Zod calls a key required even if a preprocessor fills it in.
  const required = schema.required?.filter((key) => !keys.shape[key].safeParse(undefined).success);
  return { ...schema, properties, required };
}

const joined = (...parts: Schema[]): Schema => ({
  type: "object",
  properties: Object.assign({}, ...parts.map(({ properties }) => properties)),
  required: [...new Set(parts.flatMap(({ required = [] }) => required))],
  additionalProperties: false,
});

const fixed = (key: string, word: string): Schema => ({ properties: { [key]: { enum: [word] } } });

const resourceSchema = ({ name, keys }: Kind, notes?: Notes): Schema =>
  joined(described(envelopeKeys, RESOURCE_NOTES), described(keys, notes), fixed("kind", name));

const GRAPH: Notes = { nodes: { "x-widget": "nodes" } };

function infoOf(type: NodeType, group: string): NodeTypeInfo {
  const notes = NODE_NOTES[group]?.[type.type];
  const keys = described(type.keys, { ...GRAPH, ...notes?.keys });
  const locals = type.locals?.(mapValues(keys.properties ?? {}, (key) => key.default));
  return {
    type: type.type,
    summary: type.summary,
    group,
    keys,
    exits: [...(type.branchesOnly ? [] : [""]), ...(type.refusals ?? []), ERROR_EXIT],
    gives: notes?.gives ?? [],
    locals: locals && { names: locals.names, keys: locals.keys },
  };
}

/** What the console's editor builds its palette and forms from. */
export function workflowLanguage(types: Map<string, NodeType>): Language {
  const groups = new Map(
    Object.entries(NODE_NOTES).flatMap(([group, members]) => Object.keys(members).map((name) => [name, group])),
  );
  const nodeTypes = [...new Set([...groups.keys(), ...types.keys()])]
    .flatMap((name) => types.get(name) ?? [])
    .map((type) => infoOf(type, groups.get(type.type) ?? "Other"));
  const anyOf: Schema[] = [
    { title: "schedule", ...described(cronKeys, TRIGGER_NOTES), "x-roots": [] },
    { title: "webhook", ...described(webhookKeys, TRIGGER_NOTES), "x-roots": WEBHOOK_ROOTS },
  ];
  const triggers = { description: "What starts it, besides people.", items: { anyOf } };
  const workflow = resourceSchema(workflowKind(types), { ...WORKFLOW_NOTES, ...GRAPH, triggers });
  return { workflow, node: described(commonKeys, COMMON_NOTES), nodeTypes };
}

/** Applies the schema that one key's word picks. Unlike `oneOf`, it gives errors about that schema alone. */
const chosenBy = (key: string, choices: [word: string, schema: object][]) => ({
  type: "object",
  required: [key],
  properties: { [key]: { enum: choices.map(([word]) => word) } },
  allOf: choices.map(([word, then]) => ({ if: { ...fixed(key, word), required: [key] }, then })),
});

function workflowSchema({ workflow, node, nodeTypes }: Language) {
  const withGraph = ({ properties = {}, ...rest }: Schema) => ({
    ...rest,
    properties: mapValues(properties, (key) =>
      key["x-widget"] === "nodes" ? { ...key, items: { $ref: "#/definitions/node" } } : key,
    ),
  });
  const choices = nodeTypes.map(({ type, summary, keys }): [string, object] => [
    type,
    { description: summary, ...withGraph(joined(node, keys)) },
  ]);
  return { schema: withGraph(workflow), definitions: { node: chosenBy("type", choices) } };
}

/** The files of manifests/schemas by name: one for each kind, and `manifest` for a file that holds any. */
export function manifestSchemas(kinds: Kind[], types: Map<string, NodeType>): Record<string, object> {
  const { schema: workflow, definitions } = workflowSchema(workflowLanguage(types));
  const schemas = new Map<string, object>([
    [ORG_KIND, joined(described(orgKeys), fixed("kind", ORG_KIND))],
    ...kinds.map((kind): [string, object] => [kind.name, resourceSchema(kind)]),
    [WORKFLOW, { ...workflow, definitions }],
  ]);
  const fileOf = (kind: string) => kind.replace(/(?<=.)[A-Z]/g, "-$&").toLowerCase();
  const one = chosenBy(
    "kind",
    [...schemas.keys()].map((kind) => [kind, { $ref: `${fileOf(kind)}.json` }]),
  );
  const item = { $ref: "#/definitions/one" };
  schemas.set("Manifest", { definitions: { one }, if: { type: "array" }, items: item, else: item });
  const $schema = "http://json-schema.org/draft-07/schema#";
  return Object.fromEntries(
    [...schemas].map(([kind, schema]) => [`${fileOf(kind)}.json`, { $schema, title: `Deputy: ${kind}`, ...schema }]),
  );
}
