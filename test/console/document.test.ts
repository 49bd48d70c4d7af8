import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { addNode, connect, remove, renameEntry, renameNode } from "../../src/console/document/changes.ts";
import { valueAt } from "../../src/console/document/data.ts";
import { edited, set } from "../../src/console/document/edit.ts";
import { graphIn } from "../../src/console/document/graph.ts";
import { historyOf, recorded, redone, undone } from "../../src/console/document/history.ts";
import { merged } from "../../src/console/document/merge.ts";
import { pathAt, rangeOf, read, readManifest } from "../../src/console/document/read.ts";
import { mended } from "../../src/console/document/references.ts";
import { variablesAt } from "../../src/console/document/variables.ts";
import { arranged, fitted, HEIGHT, portsIn, shapesOf } from "../../src/console/graph/layout.ts";
import { language } from "./language.ts";

const TEXT = `# note-top
kind: Workflow
name: 'deploy' # note-name
x-team: { id: 900000000000000001, tags: [a, b] }
inputs:
  # note-input
  version: { required: true }
triggers: [{ cron: 0 9 * * 1, inputs: { version: "1" } }]
nodes:
  - { id: plan, type: CODE, code: return inputs.version } # note-plan

  # note-size
  - id: size
    type: condition
    needs: plan
    branches:
      big: nodes.plan.n > 3 # note-big
  - id: each
    type: FOR_EACH
    needs: [size.big]
    as: host
    items: "{{ nodes.plan.hosts }}"
    output: "{{ nodes.say.text }}"
    nodes:
      - id: say
        type: MESSAGE
        mystery: "{{ nodes.plan }}"
        text: | # note-text
          nodes.plan is {{ nodes.plan.tag }} for {{ inputs.version }}
outputs: { tag: "{{ nodes['plan'].tag }}" }

# note-end
`;
const RUNS = { seed: 8, numRuns: 100 };

const graphOf = (text, ...trail) => graphIn(read(text).value, trail, language);
const put = (text, path, value) => edited(text, (document) => set(document, path, value));
const notesIn = (text) => text.match(/note-\w+/g).sort();
function renamed(text, trail, from, to) {
  const graph = graphOf(text, ...trail);
  const node = graph.nodes.find(({ id }) => id === from);
  return edited(text, renameNode(graph, node, to, language));
}

describe("a round trip", () => {
  test("changes the edited line and no other", () => {
    expect(put(TEXT, ["name"], "ship")).toBe(TEXT.replace("'deploy'", "'ship'"));
  });

  const pieces = ["\n", " ", "\t", "#", ": ", "- ", "'", '"', "{{ a }}", "007", "true", "null", "é", "*", ",", "\\"];
  const typed = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => parts.join(""));
  const leaf = fc.oneof(typed, fc.integer(), fc.boolean(), fc.constant(null));
  const map = fc.dictionary(typed, leaf, { maxKeys: 2, noNullPrototype: true });
  const paths = fc.constantFrom(
    ["name"],
    ["channel"],
    ["nodes", 0, "code"],
    ["nodes", 1, "branches", "big"],
    ["nodes", 2, "nodes", 0, "text"],
    ["outputs", "tag"],
  );

  test("keeps every comment and every other value, whatever is typed or cleared", () => {
    const values = fc.oneof(typed, leaf, map, fc.array(leaf, { maxLength: 2 }), fc.constant(undefined));
    fc.assert(
      fc.property(fc.array(fc.tuple(paths, values), { minLength: 1, maxLength: 4 }), (edits) => {
        const expected = read(TEXT).value;
        let text = TEXT;
        for (const [path, value] of edits) {
          text = put(text, path, value);
          valueAt(expected, path.slice(0, -1))[path.at(-1)] = value;
        }
        expect(read(text).value).toEqual(expected);
        expect(notesIn(text)).toEqual(notesIn(TEXT));
      }),
      RUNS,
    );
  });

  test("of adding, connecting, renaming and removing a node gives the text back", () => {
    const exits = [{ node: "plan", exit: "error" }, { node: "size", exit: "else" }, undefined];
    fc.assert(
      fc.property(fc.constantFrom(...language.nodeTypes), fc.constantFrom(...exits), (type, after) => {
        let text = edited(TEXT, addNode(graphOf(TEXT), type, "fresh", after));
        text = edited(text, connect(graphOf(text).nodes[2], { node: "fresh", exit: "error" }));
        text = renamed(text, [], "fresh", "true");
        expect(read(text).value.nodes[2].needs).toEqual(["size.big", "true.error"]);
        expect(edited(text, remove(graphOf(text), ["true"]))).toBe(TEXT);
      }),
      { ...RUNS, numRuns: 15 },
    );
  });

  const SHARED = "nodes:\n  - { id: a, values: &v { x: 1 } }\n  - { id: b, values: *v }\n  - { id: c, values: *v }\n";

  test("through an alias changes that place alone", () => {
    const { nodes } = read(put(SHARED, ["nodes", 1, "values", "y"], 2)).value;
    expect(nodes.map(({ values }) => values)).toEqual([{ x: 1 }, { x: 1, y: 2 }, { x: 1 }]);
  });

  test("keeps what a deleted node had lent through an anchor", () => {
    const { nodes } = read(edited(SHARED, remove(graphOf(SHARED), ["a"]))).value;
    expect(nodes.map(({ values }) => values)).toEqual([{ x: 1 }, { x: 1 }]);
  });

  test.each(["", "nodes:", "nodes: []", "# only a comment"])("can start from %j", (text) => {
    const next = edited(text, addNode(graphOf(text), language.nodeTypes[0], "first"));
    expect(next).toContain("nodes:\n  - id: first\n");
  });
});

test.each([
  ["a: [", /flow sequence/i],
  ["a: {{ inputs.x }}", /in quotes/],
  ["a: 1\n---\nb: 2", /one manifest/],
  ["a: &x [*x]", /hold itself/],
  ["a: *nowhere", /alias/],
  ["- kind: Workflow", /Expected keys/],
])("%j is reported, not drawn", (text, message) => expect(readManifest(text).error.message).toMatch(message));

test("a key's place in the text and the key at a place agree", () => {
  const { document } = read(TEXT);
  const { from, to } = rangeOf(document, ["nodes", 2, "as"]);
  expect(TEXT.slice(from, to)).toBe("host");
  expect(pathAt(document.contents, from)).toEqual(["nodes", 2, "as"]);
});

describe("renaming", () => {
  test("a node mends needs, conditions and templates, and leaves prose and unknown keys", () => {
    const expected = TEXT.replace(/(id: |needs: |nodes\['|nodes\.(?=plan\.))plan/g, "$1draft");
    expect(renamed(TEXT, [], "plan", "draft")).toBe(expected);
  });

  test("a loop's node mends the loop's own output", () => {
    expect(renamed(TEXT, ["each"], "say", "tell")).toBe(TEXT.replace(/\bsay\b/g, "tell"));
  });

  test("leaves a loop whose own node has the same id", () => {
    const { nodes } = read(renamed(TEXT.replace(/\bsay\b/g, "plan"), [], "plan", "draft")).value;
    expect(nodes[2]).toMatchObject({ items: "{{ nodes.draft.hosts }}", output: "{{ nodes.plan.text }}" });
    expect(nodes[2].nodes[0].text).toContain("{{ nodes.plan.tag }}");
  });

  test("an input or a branch mends what refers to it", () => {
    const entry = (path, to) => edited(TEXT, renameEntry(path, to, language));
    expect(entry(["inputs", "version"], "tag")).toBe(TEXT.replaceAll("version", "tag"));
    expect(entry(["nodes", 1, "branches", "big"], "huge")).toBe(TEXT.replace(/(?<!-)big/g, "huge"));
  });

  test.each([
    ["text", "{{ nodes.a-1 }} {{ x.nodes.a }} {{ 'nodes.a' }} {% raw %}{{ nodes.a }}{% endraw %}"],
    ["text", "{% if nodes.a %}{{- nodes.a-}}{% endif %}", "{% if nodes.b-c %}{{- nodes.b-c-}}{% endif %}"],
    ["code", "// it's nodes.a\nf(...nodes.a, nodes?.a-1)", '// it\'s nodes.a\nf(...nodes["b-c"], nodes?.["b-c"]-1)'],
    ["sql", "select nodes.a from nodes"],
  ])("in %s: %s", (widget, source, expected = source) => {
    expect(mended(source, widget, { root: "nodes", from: "a", to: "b-c" })).toBe(expected);
  });
});

test("completion offers the inputs, the nodes that come first and the loop's variables", () => {
  const offered = (...path) => {
    const variables = variablesAt(read(TEXT).value, path, language);
    return variables.flatMap(({ name, members }) => members?.map((member) => `${name}.${member.name}`) ?? name);
  };
  const inside = offered("nodes", 2, "nodes", 0, "text");
  expect(inside.slice(0, 5)).toEqual(["inputs.version", "nodes.size", "nodes.plan", "host", "index"]);
  expect(offered("nodes", 2, "output")).toContain("nodes.say");
  expect(offered("nodes", 2, "items")).not.toContain("host");
  expect(offered("nodes", 0, "code")).not.toContain("nodes.size");
  expect(offered("outputs")).toContain("nodes.each");
});

describe("two people's changes", () => {
  test("to different places are both kept, however each was spaced", () => {
    const mine = put(TEXT, ["nodes", 2, "as"], "server");
    const theirs = TEXT.replace("'deploy'", "ship").replace("[size.big]", "[ size.big ]");
    expect(merged(TEXT, mine, theirs)).toEqual({ text: mine.replace("'deploy'", "ship"), clashes: 0 });
  });

  test("to one place are both shown, in a text that cannot be saved as it is", () => {
    const { text, clashes } = merged(TEXT, put(TEXT, ["name"], "one"), put(TEXT, ["name"], "two"));
    expect(clashes).toBe(1);
    expect(text).toMatch(/<<< yours\nname: 'one'.*\n=+\nname: 'two'/);
    expect(readManifest(text).error.message).toMatch(/remove the markers/);
  });
});

test("a burst of typing is undone as one step, and can be redone", () => {
  const steps = [0, 100, 9000].map((at) => ({ field: "name", at }));
  const history = steps.reduce((so, typing) => recorded(so, `${so.text}x`, typing), historyOf(""));
  expect([undone(history).text, undone(undone(history)).text]).toEqual(["xx", ""]);
  expect(redone(undone(history)).text).toBe("xxx");
  expect(recorded(undone(history), "y").future).toEqual([]);
});

test("no layout overlaps two nodes, even with cycles, repeated ids and unknown needs", () => {
  const id = fc.constantFrom("a", "b", "c", "d", "constructor", "");
  const nodes = fc.array(fc.record({ id, needs: fc.array(id, { maxLength: 3 }) }), { maxLength: 7 });
  fc.assert(
    fc.property(nodes, (nodes) => {
      const graph = graphIn({ nodes }, [], language);
      const shapes = shapesOf(graph, portsIn(graph));
      for (const places of [arranged(shapes).places, fitted(shapes, new Map([["a", { x: 5, y: 150 }]]))]) {
        const all = [...places.values()];
        const touching = (a) => all.filter((b) => Math.abs(a.x - b.x) < 232 && Math.abs(a.y - b.y) < HEIGHT);
        expect(all.flatMap(touching)).toHaveLength(nodes.length);
      }
    }),
    RUNS,
  );
});

test("every example workflow keeps its meaning and its comments when each node is renamed and named back", () => {
  const examples = readdirSync("manifests/examples")
    .filter((name) => name.endsWith(".yaml"))
    .flatMap((name) => readFileSync(`manifests/examples/${name}`, "utf8").split(/^---\n/m))
    .filter((text) => /^kind: Workflow/m.test(text));
  const commentsIn = (text) => text.match(/(?<=^| )# .*/gm);
  const renamed = (text, at, id) => edited(text, renameNode(graphOf(text), graphOf(text).nodes[at], id, language));
  expect(examples.length).toBeGreaterThan(2);
  for (const text of examples) {
    for (const [at, { id }] of graphOf(text).nodes.entries()) {
      const other = renamed(text, at, "other");
      expect(JSON.stringify(read(other).value)).not.toMatch(new RegExp(`nodes\\.${id}\\b`));
      const back = renamed(other, at, id);
      expect([read(back).value, commentsIn(back)]).toEqual([read(text).value, commentsIn(text)]);
    }
  }
});
