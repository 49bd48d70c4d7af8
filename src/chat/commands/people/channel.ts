import { agentKind } from "../../../agent/kind.ts";
import type { Stub } from "../../../catalog/stub.ts";
import type { RunContext } from "../../../durable/runner.ts";
import { defaultAgentIn, type Org } from "../../../identity/org.ts";
import type { Card } from "../../../messaging/card.ts";
import { plain } from "../../../messaging/markdown/escape.ts";
import type { ChatEvent } from "../../../messaging/port.ts";
import { channelOf } from "../../../operations/people/channels.ts";
import { adminSeatOf } from "../../../operations/seats.ts";
import { AUTO } from "../../../operations/selection.ts";
import { nameKey } from "../../../runtime/ids.ts";
import { Problem } from "../../../runtime/problem.ts";
import type { Chat } from "../../services.ts";
import type { Command, Request } from "../command.ts";
import { stubTyped } from "../stub-typed.ts";
import { verbs } from "./verbs.ts";

/** Whoever said something, be they a member there or not. */
export type Sender = Pick<ChatEvent, "account" | "place">;

const actions = verbs([
  ["show", "Show this channel's org and default agent"],
  ["set", "Set its default agent"],
  ["clear", "Clear its default agent"],
  ["bind", "Give it to another org that you administer"],
  ["unbind", "Give it back"],
]);

const agentsFor = async ({ visible }: Request) => (await visible()).filter(({ kind }) => kind === agentKind.name);

function described(org: Org, channel: string, agents: Stub[]): string {
  const listed = org.channels.find(({ id }) => id === channel);
  const why = listed
    ? "by the operator's manifest"
    : org.bound?.includes(channel)
      ? "since an admin bound it"
      : "with its space";
  const id = defaultAgentIn(org, channel);
  const name = id ? agents.find((agent) => agent.id === id)?.name : "Auto";
  const agent = name ? `**${plain(name)}**` : "one that is hidden from you or gone";
  const whose = listed?.agent ? ", by the operator's manifest" : "";
  return `This channel belongs to **${plain(org.name)}**, ${why}. Its default agent is ${agent}${whose}.`;
}

export async function bind(
  chat: Chat,
  { account, place }: Sender,
  org: string | undefined,
  run: RunContext,
): Promise<Card> {
  const name = plain((await chat.people.channels.bind(account, place, org, run)).name);
  return {
    text: `This channel belongs to **${name}**. All who can read it can read what I answer here from ${name}'s shared sources.`,
  };
}

export async function unbind(chat: Chat, { account, place }: Sender, run: RunContext): Promise<Card> {
  const home = await chat.people.channels.unbind(account, place, run);
  return { text: `This channel is unbound, and belongs to ${home ? `**${plain(home.name)}** again` : "no org"}.` };
}

export const channel: Command = {
  name: "channel",
  summary: "Set this channel's default agent, or bind it to an org",
  admin: true,
  options: [
    { name: "action", summary: "What to do. Left out, show", suggested: true },
    { name: "agent", summary: "The agent to set, or the org to bind it to", suggested: true },
  ],
  choices: async (request, option) =>
    option === "action"
      ? actions.choices
      : (await agentsFor(request)).map(({ name }) => ({ label: name, value: name })),

  async run({ action: typed, agent: name }, request, run) {
    const { chat, asker, place } = request;
    const [action, id, sender] = [actions.read(typed), channelOf(place), { account: asker.account, place }];
    if (action === "bind") return bind(chat, sender, name, run);
    if (action === "unbind") return unbind(chat, sender, run);
    const agents = await agentsFor(request);
    if (action === "show") return { text: described(adminSeatOf(asker).org, id, agents) };

    if (action === "set" && !name) throw new Problem("Say which agent: `/agent channel set <agent>`");
    const wanted = action === "set" && name && nameKey(name) !== AUTO ? name : undefined;
    const agent = wanted === undefined ? undefined : stubTyped("agent", agents, wanted);
    await chat.people.channels.setDefault(asker, place, agent);
    const note = agent?.private
      ? " It is private here, so it answers by DM, and those who cannot see it get Auto."
      : "";
    return {
      text: `**${plain(agent?.name ?? "Auto")}** now answers in this channel, unless someone picks another agent.${note}`,
    };
  },
};
