import { agentKind } from "../../agent/kind.ts";
import type { Stub } from "../../catalog/stub.ts";
import { type Card, type Choice, MAX_CHOICES } from "../../messaging/card.ts";
import { plain } from "../../messaging/markdown/escape.ts";
import { BUILDER, withBuilder } from "../../operations/builder/stub.ts";
import { AUTO, agentInEffect, type Scope } from "../../operations/selection.ts";
import { nameKey } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import { stubNamed } from "../../tools/shelf.ts";
import type { Action, Command, Request } from "./command.ts";
import { stubTyped } from "./stub-typed.ts";

export const SELECT = "select";

const LEAVING = "`/agent select auto` leaves it.";
const BY_DM = "It replies by DM, and you can go on there. `/agent select auto` leaves it, here and there.";

const agentsFor = async ({ visible }: Request) =>
  withBuilder(await visible()).filter(({ kind }) => kind === agentKind.name);

const choicesAmong = (agents: Stub[], valueFor: (agent: Stub) => string): Choice[] => [
  { label: "Auto", value: AUTO, description: "Uses all that you can see, and delegates" },
  ...agents.map((agent) => ({
    label: agent.name,
    value: valueFor(agent),
    description: agent.description || undefined,
  })),
];

/** The agent that would answer the asker here. Undefined is Auto. */
export async function currentAgent(request: Request): Promise<Stub | undefined> {
  const { chat, asker, place } = request;
  const orgs = asker.seats.map(({ org }) => org);
  return agentInEffect(await chat.selections.of(asker.account, place), orgs, place.channel, await agentsFor(request));
}

/** A picker names its scope, because on Discord the reply to a mention arrives by DM and is clicked there. */
const pickOf = (id: string, { channel, thread = "" }: Scope) => `${id} ${thread} ${channel}`;

async function choose(agent: Stub | undefined, request: Request, which = "this"): Promise<Card> {
  const { chat, asker, place } = request;
  if (agent === BUILDER) await chat.selections.setInterim(asker.account, place, agent.id);
  else await chat.selections.set(asker.account, place, agent?.id);
  const where = place.thread ? `in ${which} thread` : place.direct ? "here" : `in ${which} channel`;
  const now = `**${plain((await currentAgent(request))?.name ?? "Auto")}** answers you ${where}.`;
  if (agent === BUILDER) return { text: `${now} Tell it what you want to make. ${place.direct ? LEAVING : BY_DM}` };
  return { text: agent ? now : `Your choice is cleared, so ${now}` };
}

export const select: Command = {
  name: "select",
  summary: "Pick the agent that answers you here, or auto",
  options: [{ name: "name", summary: "An agent, or auto", suggested: true }],
  choices: async (request) => choicesAmong(await agentsFor(request), ({ name }) => name),

  async run({ name }, request) {
    const agents = await agentsFor(request);
    if (name === undefined) {
      const choices = choicesAmong(agents, ({ id }) => id).map((choice) => ({
        ...choice,
        value: pickOf(choice.value, request.place),
      }));
      const more = choices.length > MAX_CHOICES ? " For one that is not shown, use `/agent select <name>`." : "";
      const picker = { action: SELECT, placeholder: "Pick an agent", choices: choices.slice(0, MAX_CHOICES) };
      return { text: `Who should answer you?${more}`, controls: [{ type: "picker", ...picker }] };
    }
    return choose(nameKey(name) === AUTO ? stubNamed(agents, name) : stubTyped("agent", agents, name), request);
  },
};

export const pickAgent: Action = async ({ value }, request) => {
  const [picked, thread, ...words] = value.split(" ");
  const agent = (await agentsFor(request)).find(({ id }) => id === picked);
  if (!agent && picked !== AUTO) throw new Problem("That agent is no longer available here.");
  const channel = words.join(" ");
  const here = channel === request.place.channel;
  const place = { ...request.place, channel, thread: thread || undefined, direct: here && request.place.direct };
  return { ...(await choose(agent, { ...request, place }, here ? "this" : "that")), replace: true };
};
