import { z } from "zod";
import type { Stub } from "../../catalog/stub.ts";
import { Problem } from "../../runtime/problem.ts";
import { coerce } from "../schema/coerce.ts";
import { type Call, type Tool, toolOf } from "../tool.ts";
import type { Shelf } from "../toolkit.ts";
import { actionNamed, type PrepareAction } from "./call.ts";
import { keyTo } from "./credentials.ts";
import { entriesOf, type Finder, type Opened, openAll } from "./finder.ts";
import type { Guide } from "./guide.ts";
import type { ConnectorSpec } from "./spec.ts";

const SEARCH = { connectors: 64, actions: 8, bytes: 6000 };
const MOST_NAMED = 20;

/** Models fill in what they mean to leave out with null or "", and put JSON inside strings. */
const optional = <T extends z.ZodType>(schema: T, type: string) =>
  z
    .preprocess((value) => (value === null || value === "" ? undefined : coerce(value, { type })), schema.optional())
    .optional();

const argumentsSchema = z.strictObject({
  subcommand: z.enum(["search", "discover", "execute"]),
  query: optional(z.string(), "string"),
  connector: optional(z.string(), "string"),
  action: optional(z.string(), "string"),
  parameters: optional(z.looseObject({}), "object"),
  page: optional(z.int().min(1).max(10_000), "integer"),
});
type Arguments = z.output<typeof argumentsSchema>;
const connectorTool = toolOf("connector", argumentsSchema);

const USAGE = `Calls the team's HTTP APIs.
- search (query, connector?): finds actions by what they do.
- discover (connector, action?, page?): lists a connector's actions, or gives one action's parameters in full.
- execute (connector, action, parameters): calls an action. Path, query and header parameters go in \`parameters\` \
by name, and the request's body under \`parameters.body\`.
Connectors:`;

export interface Workshop {
  finder: Finder;
  guide: Guide;
  prepareAction: PrepareAction;
}

function needed(args: Arguments, key: "query" | "connector" | "action"): string {
  const value = args[key];
  if (value === undefined) throw new Problem(`Bad arguments for connector. ${args.subcommand} needs \`${key}\`.`);
  return value;
}

function leftOut(stubs: Stub[]): string {
  const names = stubs.slice(0, MOST_NAMED).map(({ name }) => name);
  const more = stubs.length > MOST_NAMED ? ` and ${stubs.length - MOST_NAMED} more` : "";
  return `\nNot searched: ${names.join(", ")}${more}. Pass \`connector\` to search one of them.`;
}

/** The one tool that reaches every connector on the shelf. Its description lists `listed`. */
export function metaTool(shelf: Shelf<ConnectorSpec>, listed: Stub[], workshop: Workshop): Tool {
  const { finder, guide, prepareAction } = workshop;
  const open = async (stub: Stub): Promise<Opened> => ({ stub, spec: await shelf.open(stub) });

  function matches(connectors: Opened[], query: string): string {
    const entries = finder.actions(connectors, query, SEARCH.actions).map(({ item }) => item);
    return guide.cards(entries, SEARCH.bytes) || "No action matches. Try other words, or discover a connector.";
  }

  /** A private connector stays shut: opening it would take the whole answer out of the channel. */
  async function searchAll(query: string): Promise<string> {
    const opened = await openAll(shelf, finder.likely(shelf.stubs, query, SEARCH.connectors));
    const searched = new Set(opened.map(({ stub }) => stub));
    const others = shelf.stubs.filter((stub) => !searched.has(stub));
    return matches(opened, query) + (others.length > 0 ? leftOut(others) : "");
  }

  async function discover(stub: Stub, { action, query, page = 1 }: Partial<Arguments>): Promise<string> {
    const opened = await open(stub);
    const { spec } = opened;
    if (action) return guide.card({ connector: stub.name, spec, action: actionNamed(action, spec, stub) }, "full");
    return query ? matches([opened], query) : guide.contents(entriesOf(opened), page);
  }

  return connectorTool(`${USAGE}\n${shelf.listing(listed)}`, async (args): Promise<Call> => {
    if (args.subcommand === "search") {
      const query = needed(args, "query");
      const stub = args.connector === undefined ? undefined : shelf.find(args.connector);
      return {
        activity: "Searching connectors",
        on: { resources: stub && [stub], detail: "search" },
        run: () => (stub ? discover(stub, { query }) : searchAll(query)),
      };
    }
    const stub = shelf.find(needed(args, "connector"));
    if (args.subcommand === "discover")
      return {
        activity: `Looking at ${stub.name}`,
        on: { resources: [stub], detail: "discover" },
        run: () => discover(stub, args),
      };
    const action = needed(args, "action");
    const spec = await shelf.open(stub);
    return prepareAction(stub, spec, action, args.parameters, await keyTo(stub, spec, shelf.keyFor));
  });
}
