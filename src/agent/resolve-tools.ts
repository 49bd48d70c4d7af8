import { nounOf } from "../catalog/kind.ts";
import type { Stub } from "../catalog/stub.ts";
import { MAX_TOOLS } from "../model/model.ts";
import { type Builtins, TOOL_CATEGORIES, type ToolCategory } from "../tools/builtin/categories.ts";
import { directName } from "../tools/direct-name.ts";
import { NOTHING_TO_CITE } from "../tools/knowledge/toolkit.ts";
import { type Access, shelfOf } from "../tools/shelf.ts";
import type { Tool } from "../tools/tool.ts";
import type { Offer, Toolkit, Wishes } from "../tools/toolkit.ts";
import { type Delegate, offerDelegates } from "./delegation.ts";
import { type AgentSpec, agentKind } from "./kind.ts";

export interface Equipment {
  toolkits: Toolkit[];
  builtins: Builtins;
}

export interface Resolution extends Omit<Wishes, "room" | "grounded">, Access {
  /** All that the asker sees here: the result of the one visibility query. */
  visible: Stub[];
  /** Undefined for Auto. */
  agent?: AgentSpec;
  delegate: Delegate;
  readOnly?: boolean;
}

/** Kept free for `read_result`, `plan` and the task's own, and for the one tool that each later kind needs at the least. */
const SPARE_TOOLS = 8;
/** Built-in tools that reach nothing outside the process, and post nothing. */
const HARMLESS: ToolCategory[] = ["general", "computation"];

/** Auto gets all that the asker sees. An agent narrows that, and never widens it. */
export async function resolveTools({ toolkits, builtins }: Equipment, resolution: Resolution): Promise<Offer[]> {
  const { visible, open, keyFor, agent, delegate, readOnly, ...wishes } = resolution;
  const shelf = <Spec>(kind: string, bound: boolean) => {
    const stubs = visible.filter(
      (stub) => stub.kind === kind && (!agent || !bound || agent.bindings.includes(stub.id)),
    );
    return stubs.length > 0 ? shelfOf<Spec>(nounOf(kind), stubs, wishes.question, { open, keyFor }) : undefined;
  };

  const categories = (agent?.toolCategories ?? TOOL_CATEGORIES).filter((each) => !readOnly || HARMLESS.includes(each));
  const offers: Offer[] = [{ tools: [...new Set(categories)].flatMap((category) => builtins[category] ?? []) }];
  for (const { kind, bound, offer } of toolkits) {
    const reachable = shelf(kind.name, bound);
    const room = MAX_TOOLS - SPARE_TOOLS - offers.flatMap(({ tools }) => tools).length;
    if (!reachable) continue;
    const offered = await offer(reachable, { ...wishes, room, grounded: agent?.grounded ?? false });
    offers.push(distinctlyNamed(offered, kind.name, offers));
  }
  if (agent?.grounded && !offers.some(({ review }) => review)) offers.push(NOTHING_TO_CITE);
  const delegates = !agent && shelf<AgentSpec>(agentKind.name, false);
  return delegates ? [...offers, offerDelegates(delegates, delegate)] : offers;
}

/**
 * In direct mode, resources of two kinds that share a name could give two tools one name. The later one is named for
 * its kind and for nothing else, so that a call still finds it when its turn resumes among other tools.
 */
function distinctlyNamed(offer: Offer, kind: string, earlier: Offer[]): Offer {
  const taken = new Set(earlier.flatMap(({ tools }) => tools.map(({ name }) => name)));
  const distinct = (tool: Tool) => {
    const name = taken.has(tool.name) ? directName(kind, tool.name) : tool.name;
    taken.add(name);
    return { ...tool, name };
  };
  return { ...offer, tools: offer.tools.map(distinct) };
}
