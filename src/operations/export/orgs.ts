import type { Resource } from "../../catalog/resource.ts";
import type { Org } from "../../identity/org.ts";
import { membershipIn, type Person } from "../../identity/person.ts";
import { spoken } from "../../runtime/duration.ts";
import { nameKey } from "../../runtime/ids.ts";
import { ORG_KIND } from "../apply/declarations.ts";
import type { Fields } from "../manifests/leaves.ts";

const orNothing = <T>(list: T[]) => (list.length > 0 ? list : undefined);

/** The word for a principal. A role is named in the plural, which a member or a group is less likely to be called. */
export const wordFor = (principal: string): string =>
  principal.replace(/^role:(.*)/, "$1s").replace(/^(member|group):/, "");

/** How a manifest names a member: by a name that one gave them, or else by an account. */
export function memberWord(person: Person | undefined, orgId: string): string | undefined {
  const membership = membershipIn(person, orgId);
  return membership?.listed ? membership.name : membership?.accounts[0];
}

/** An org as its manifest said it. What admins have set in chat stays beside that, and is left out. */
export function orgManifest(org: Org, people: Person[], resources: Map<string, Resource>): Fields {
  const { name, spaces, groups, channels, discordRoles, auto, budget } = org;
  const listed = people.flatMap((person) => membershipIn(person, org._id) ?? []).filter((each) => each.listed);
  const members = listed.map(({ name, role, accounts }) => ({ name, role, accounts }));
  const agentNamed = (id = "") => {
    const agent = resources.get(id);
    return agent && (agent.ownerId === org._id ? agent.name : `${agent.ownerName}/${agent.name}`);
  };
  const ms = auto.timeout;
  const timeout = typeof ms === "number" ? (ms % 60_000 === 0 && ms < 3_600_000 ? spoken(ms) : `${ms}ms`) : undefined;
  const words = groups.map((group) => [group.name, group.principals.map(wordFor)] as const);
  return {
    kind: ORG_KIND,
    name,
    spaces: orNothing(spaces),
    members: orNothing(members.sort((a, b) => nameKey(a.name).localeCompare(nameKey(b.name)))),
    groups: orNothing(words) && Object.fromEntries(words),
    channels: orNothing(channels.map((channel) => ({ ...channel, agent: agentNamed(channel.agent) }))),
    discordRoles: orNothing(discordRoles),
    auto: orNothing(Object.keys(auto)) && { ...auto, timeout },
    budget,
  };
}
