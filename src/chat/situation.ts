import type { AgentSpec } from "../agent/kind.ts";
import { adminsOf, askerAlone } from "../approval/approvers.ts";
import type { Stub } from "../catalog/stub.ts";
import { botAsViewer, orgAsViewer } from "../catalog/visibility.ts";
import type { RunContext } from "../durable/runner.ts";
import type { Asker } from "../identity/asker.ts";
import type { Org } from "../identity/org.ts";
import type { Payer } from "../ledger/budgets.ts";
import type { MessageEvent } from "../messaging/port.ts";
import { agentInEffect } from "../operations/selection.ts";
import { visibleAt } from "./admission.ts";
import { NOTHING_EARLIER, type Recalled, recall } from "./recall.ts";
import type { Chat } from "./services.ts";

/** Who is asking, what they see, and what was said before. */
export interface Situation extends Pick<Payer, "visitor"> {
  name: string;
  /** Undefined for a bot and for a visitor. */
  personId?: string;
  asker?: Asker;
  orgs: [Org, ...Org[]];
  visible: Stub[];
  confirmers: string[];
  /** The agents that the asker picked here. */
  picked: string[];
  earlier: Recalled;
}

export async function membersSituation(
  chat: Chat,
  event: MessageEvent,
  { asker, picked }: { asker: Asker; picked: string[] },
  run: RunContext,
): Promise<Situation | undefined> {
  const [visible, earlier] = await Promise.all([visibleAt(chat, asker, event.place), recall(chat, event, run)]);
  const { name, personId, seats } = asker;
  const [org, ...others] = seats.map((seat) => seat.org);
  const confirmers = askerAlone(asker);
  return org && { name, personId, asker, orgs: [org, ...others], visible, confirmers, picked, earlier };
}

/** Another bot has no DM for a private answer to go to, so it reaches only what is public here. */
export async function botsSituation(
  { directory, catalog }: Chat,
  { place, bot }: MessageEvent,
): Promise<Situation | undefined> {
  const org = await directory.orgAt(place);
  if (!org || !bot) return undefined;
  const seen = await catalog.visible(botAsViewer(org), { ...place, orgId: org._id });
  const visible = seen.filter((stub) => !stub.private);
  return { name: bot.name, orgs: [org], visible, confirmers: adminsOf(org._id), picked: [], earlier: NOTHING_EARLIER };
}

/**
 * In an open channel, someone who is no member reaches its agent and what is bound to it, as far as a member would be
 * answered from those in front of everyone. Undefined anywhere else.
 */
export async function visitorsSituation(
  chat: Chat,
  event: MessageEvent,
  org: Org | undefined,
  run: RunContext,
): Promise<Situation | undefined> {
  const { channel } = event.place;
  if (!org?.channels.some(({ id, open }) => open && id === channel)) return undefined;
  // Whoever opened the channel knew that strangers read it, so it makes no difference if they are another company's.
  const seen = await chat.catalog.visible(orgAsViewer(org._id), { orgId: org._id, channel });
  const open = seen.filter((stub) => !stub.private);
  const agent = agentInEffect([], [org], channel, open);
  if (!agent) return undefined;
  const { bindings } = await chat.catalog.revisions.read<AgentSpec>(agent.revision);
  const visible = [agent, ...open.filter(({ id }) => bindings.includes(id))];
  const recalled = await recall(chat, event, run);
  const earlier = { ...recalled, lines: recalled.lines.filter((line) => !line.private) };
  return { name: "a visitor", visitor: true, orgs: [org], visible, confirmers: [], picked: [], earlier };
}
