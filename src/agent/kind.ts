import { z } from "zod";
import type { Kind } from "../catalog/kind.ts";
import { duration } from "../runtime/duration.ts";
import { TOOL_CATEGORIES, type ToolCategory } from "../tools/builtin/categories.ts";

const LONGEST_TURN_MS = 3_600_000;

/** How an agent works. An org's `auto` key takes the same. */
export const settingsKeys = z.strictObject({
  engine: z.enum(["react", "dag"]).optional(),
  model: z.string().trim().min(1).max(200).optional(),
  toolMode: z.enum(["meta", "direct"]).optional(),
  skillMode: z.enum(["stubs", "inline"]).optional(),
  maxSteps: z.int().min(1).max(100).optional(),
  maxReplans: z.int().min(0).max(5).optional(),
  timeout: duration.pipe(z.number().max(LONGEST_TURN_MS, "at most 1h")).optional(),
});

export type Settings = z.output<typeof settingsKeys>;

/** A persona and a filter. It holds nothing, and narrows what its user already sees. */
export interface AgentSpec extends Settings {
  instructions: string;
  /** The ids of the connectors, databases and knowledge bases that it may use. */
  bindings: string[];
  toolCategories: ToolCategory[];
  grounded?: boolean;
}

const names = z.array(z.string()).default([]);
const keys = settingsKeys.extend({
  instructions: z.string().trim().min(1, "an agent needs instructions").max(50_000),
  connectors: names,
  databases: names,
  knowledgeBases: names,
  grounded: z.boolean().optional(),
  toolCategories: z.array(z.enum(TOOL_CATEGORIES)).default(["general", "computation"]),
});

export const agentKind: Kind<AgentSpec, typeof keys> = {
  name: "Agent",
  keys,
  forMarket: (spec) => ({ spec }),
  async compile({ connectors, databases, knowledgeBases, ...rest }, { reference, fault, operator }) {
    if (!operator && rest.model !== undefined && rest.model !== "fast")
      fault("only the operator may name a model. Leave it out, or give `fast`.", ["model"]);
    if (rest.grounded && knowledgeBases.length === 0) fault("a grounded agent needs `knowledgeBases`", ["grounded"]);
    const bind = (kind: string, key: string, listed: string[]) =>
      listed.map((name, at) => reference(kind, name, [key, at]));
    const bindings = [
      ...bind("Connector", "connectors", connectors),
      ...bind("Database", "databases", databases),
      ...bind("KnowledgeBase", "knowledgeBases", knowledgeBases),
    ];
    return { spec: { ...rest, bindings } };
  },
};
