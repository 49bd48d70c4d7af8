// The tools that show the model what a manifest may say, and what it may name.
import { z } from "zod";
import { nounOf } from "../../catalog/kind.ts";
import type { Stub } from "../../catalog/stub.ts";
import { nameKey } from "../../runtime/ids.ts";
import { didYouMean, Problem } from "../../runtime/problem.ts";
import { actionNamed } from "../../tools/connector/call.ts";
import { createFinder, entriesOf } from "../../tools/connector/finder.ts";
import { createGuide } from "../../tools/connector/guide.ts";
import type { ConnectorSpec } from "../../tools/connector/spec.ts";
import { type Access, shelfOf } from "../../tools/shelf.ts";
import { type Tool, toolOf } from "../../tools/tool.ts";
import { type Author, KINDS } from "./draft.ts";
import { referenceFor, type Vocabulary } from "./reference.ts";

export interface Sight extends Access {
  visible: Stub[];
}

const SEARCH = { actions: 8, bytes: 6000 };
const query = z.string().nullish().describe("Words to look for, if there are too many to list");

const reference = toolOf(
  "manifest_reference",
  z.object({ topic: z.string().describe(`${KINDS.join(", ")}, or a type of node such as HTTP`) }),
);
const listResources = toolOf("list_resources", z.object({ query }));
const connectorActions = toolOf(
  "connector_actions",
  z.object({ connector: z.string(), action: z.string().nullish(), query, page: z.coerce.number().int().nullish() }),
);
const readManifest = toolOf("read_manifest", z.object({ kind: z.enum(KINDS), name: z.string() }));

function resourcesIn(sight: Sight, query: string): string {
  // The turn is private already, so a private resource need not be only a name.
  const stubs = sight.visible.map((stub) => ({ ...stub, private: false }));
  const sections = [...new Set(stubs.map(({ kind }) => kind))].sort().map((kind) => {
    const ofKind = stubs.filter((stub) => stub.kind === kind);
    return `${kind}:\n${shelfOf(kind, ofKind, query, sight).listing()}`;
  });
  return sections.join("\n\n") || "They have nothing yet.";
}

async function ownManifest(kind: string, name: string, { authoring, asker }: Author): Promise<string> {
  const ofKind = (await authoring.list(asker)).filter((each) => each.kind === kind);
  const isNamed = (...spellings: string[]) => spellings.some((each) => nameKey(each) === nameKey(name));
  const named = ofKind.filter((each) => isNamed(each.name, `${each.ownerName}/${each.name}`));
  const [entry = named[0], other] = named.filter(({ own }) => own);
  if (other) throw new Problem("They have one of that name in several orgs. They must ask in a channel of the one.");
  if (!entry) {
    const own = ofKind.flatMap((each) => (each.own ? each.name : []));
    throw new Problem(`They have no ${nounOf(kind)} of that name.${didYouMean(name, own)}`);
  }
  const { source, version, readOnly } = await authoring.read(asker, entry.id);
  if (readOnly || !source) throw new Problem(readOnly ?? "Its manifest was not stored.");
  return `Its version, for \`replaces\`: ${version}\n\n${source.text}`;
}

export function readingTools(author: Author, sight: Sight, vocabulary: Vocabulary): Tool[] {
  const connectors = sight.visible.filter(({ kind }) => kind === "Connector");
  const guide = createGuide();

  const actions = connectorActions("Lists a connector's actions, or gives one's parameters.", async (args) => {
    const shelf = shelfOf<ConnectorSpec>("connector", connectors, "", sight);
    const stub = shelf.find(args.connector);
    async function run() {
      const spec = await shelf.open(stub);
      if (args.action)
        return guide.card({ connector: stub.name, spec, action: actionNamed(args.action, spec, stub) }, "full");
      if (!args.query) return guide.contents(entriesOf({ stub, spec }), args.page || 1);
      const found = createFinder().actions([{ stub, spec }], args.query, SEARCH.actions);
      const entries = found.map(({ item }) => item);
      return guide.cards(entries, SEARCH.bytes) || "No action matches.";
    }
    return { activity: `Looking at ${stub.name}`, on: { resources: [stub] }, run };
  });
  const read = readManifest("Reads the manifest of one of the person's own resources.", async ({ kind, name }) => ({
    activity: "Reading a manifest",
    on: { detail: kind },
    run: () => ownManifest(kind, name, author),
  }));

  return [
    reference("Gives the keys of a kind or a type of node.", async ({ topic }) => ({
      activity: "Reading the reference",
      run: async () => referenceFor(topic, vocabulary),
    })),
    listResources("Lists what the person can use, and so what a manifest can name.", async ({ query }) => ({
      activity: "Listing your resources",
      run: async () => resourcesIn(sight, query ?? ""),
    })),
    ...(connectors.length > 0 ? [actions] : []),
    // The person wrote or approved every URL in a manifest of theirs.
    { ...read, quotes: true },
  ];
}
