import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { openCore } from "../../src/cli/core.ts";
import { graphIn } from "../../src/console/document/graph.ts";
import { manifestSchemas, workflowLanguage } from "../../src/operations/json-schema.ts";
import { NODE_NOTES } from "../../src/operations/json-schema-notes.ts";
import { configFrom } from "../../src/runtime/config.ts";
import { newDatabase, recordingLog } from "../support/database.ts";

let core, types, schemas, validate;
beforeAll(async () => {
  core = await openCore(configFrom(newDatabase()), {}, recordingLog().log);
  types = core.kits.forNodes.types;
  schemas = manifestSchemas(core.kits.kinds, types);
  validate = new Ajv({ strict: false, schemas, code: { optimize: false } }).getSchema("manifest.json");
});
afterAll(() => core.close());

const faultsIn = (manifest) => (validate(manifest) ? [] : validate.errors);

test("the published schemas are current (`npx vitest run test/console/schemas -u` writes them)", async () => {
  for (const [name, schema] of Object.entries(schemas))
    await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(`../../manifests/schemas/${name}`);
  expect(Object.keys(schemas)).toEqual(expect.arrayContaining(readdirSync("manifests/schemas")));
});

test("the example manifests fit the schemas, alone and as a list", () => {
  const manifests = readdirSync("manifests/examples")
    .filter((name) => name.endsWith(".yaml"))
    .flatMap((name) => parseAllDocuments(readFileSync(`manifests/examples/${name}`, "utf8")))
    .map((document) => document.toJS())
    .filter(({ kind }) => kind);
  expect(manifests.length).toBeGreaterThan(5);
  expect([...manifests, manifests].flatMap(faultsIn)).toEqual([]);
});

test("the manual's nodes fit the schemas", () => {
  const nodes = [...readFileSync("docs/nodes.md", "utf8").matchAll(/```yaml\n(.*?)```/gs)].flatMap(([, yaml]) =>
    parse(yaml),
  );
  expect(nodes.length).toBeGreaterThan(15);
  expect(faultsIn({ kind: "Workflow", name: "all", nodes })).toEqual([]);
});

test("a schema points at a misspelt key inside a loop", () => {
  const nodes = [{ id: "again", type: "LOOP", nodes: [{ id: "say", type: "MESSAGE", text: "Hi", txet: "Hi" }] }];
  expect(faultsIn({ kind: "Workflow", name: "w", nodes })[0]).toMatchObject({
    instancePath: "/nodes/0/nodes/0",
    params: { additionalProperty: "txet" },
  });
});

test("every node type has a place in the palette, and every note is about a key that exists", () => {
  const noted = Object.values(NODE_NOTES).flatMap(Object.entries);
  expect(noted.map(([type]) => type).sort()).toEqual([...types.keys()].sort());
  for (const [type, { keys = {} }] of noted)
    expect(Object.keys(types.get(type).keys.shape)).toEqual(expect.arrayContaining(Object.keys(keys)));
});

test("the editor draws the exits that the engine has", async () => {
  const samples = [
    { type: "CONDITION", if: "a" },
    { type: "CONDITION", branches: { big: "a", small: "b" } },
    { type: "CLASSIFY", input: "a", labels: ["spam", "ham"] },
    { type: "CLASSIFY", input: "a", labels: { spam: "Unwanted", ham: "Wanted" } },
  ];
  const branching = [...types.values()].filter(({ exits }) => exits).map(({ type }) => type);
  expect(new Set(samples.map(({ type }) => type))).toEqual(new Set(branching));
  const drawn = graphIn({ nodes: samples }, [], workflowLanguage(types)).nodes;
  for (const [at, { type, ...keys }] of samples.entries()) {
    const node = types.get(type);
    const named = node.exits(await node.compile(node.keys.parse(keys)));
    expect(drawn[at].exits).toEqual([...(node.branchesOnly ? [] : [""]), ...named, "error"]);
  }
});
