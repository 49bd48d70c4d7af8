import { emptyOrg, type Org } from "../../identity/org.ts";
import { principalFinder } from "../../identity/principals.ts";
import { nameKey, newId } from "../../runtime/ids.ts";
import type { KeyPath } from "../../runtime/problem.ts";
import type { Report } from "../manifests/manifest.ts";
import type { OrgDeclaration } from "./declarations.ts";

export interface PlannedOrg {
  declared: OrgDeclaration;
  /** Its channels get their agents once the resources have ids. */
  org: Org;
}

/** Reports each value that was met before, with where. */
function onceEach(report: Report) {
  const holders = new Map<string, string>();
  return {
    hold: (value: string, holder: string) => void holders.set(value, holder),
    claim(value: string, holder: string, { manifest }: OrgDeclaration, path: KeyPath) {
      const earlier = holders.get(value);
      if (earlier) report.fault(manifest, path, `"${value}" is already ${earlier}`);
      holders.set(value, holder);
    },
  };
}

function orgFrom(declared: OrgDeclaration, id: string, report: Report): Org {
  const { manifest, name, spaces, members, channels, discordRoles, auto, budget } = declared;
  const listed = Object.entries(declared.groups ?? {});
  const [names, accounts] = [onceEach(report), onceEach(report)];
  for (const [at, member] of members.entries()) {
    names.claim(nameKey(member.name), "a member's name", declared, ["members", at, "name"]);
    for (const account of new Set(member.accounts)) {
      accounts.claim(account, `${member.name}'s account`, declared, ["members", at, "accounts"]);
    }
  }
  for (const [group] of listed) names.claim(nameKey(group), "a group's name", declared, ["groups", group]);

  const vocabulary = { name, members: members.map((member) => member.name), groups: listed.map(([group]) => group) };
  const principalNamed = principalFinder(vocabulary);
  const groups = listed.map(([group, words]) => ({
    name: group,
    principals: words.flatMap(
      (word, at) => report.attempt(manifest, ["groups", group, at], () => principalNamed(word)) ?? [],
    ),
  }));
  const bound = channels.map((channel) => ({ id: channel.id }));
  return {
    ...emptyOrg(id, name),
    spaces,
    channels: bound,
    groups,
    discordRoles,
    auto,
    budget,
    source: manifest.source,
  };
}

/** Matches each declared org with a stored one: by name, or else by adopting one whose space it names. */
export function planOrgs(declarations: OrgDeclaration[], stored: Org[], covers: (org: Org) => boolean, report: Report) {
  const unclaimed = new Set(stored);
  const claim = (matches: (org: Org) => boolean) => {
    const found = [...unclaimed].find(matches);
    if (found) unclaimed.delete(found);
    return found;
  };
  const byName = declarations.map(({ name }) => claim((org) => nameKey(org.name) === nameKey(name)));
  const listed = new Map(declarations.flatMap(({ channels }) => channels.map((channel) => [channel.id, channel])));
  const planned = declarations.map((declared, at): PlannedOrg => {
    const sharesSpace = (org: Org) => org.spaces.some((space) => declared.spaces.includes(space));
    const adopts = (org: Org) =>
      org.source ? covers(org) && sharesSpace(org) : org.spaces.length === 0 || sharesSpace(org);
    const earlier = byName[at] ?? claim(adopts);
    // What admins have set in chat stays, until a manifest speaks of the same thing.
    const bound = earlier?.bound?.filter((id) => !listed.has(id));
    const defaults = earlier?.defaults?.filter(({ id }) => !listed.get(id)?.agent);
    return { declared, org: { ...orgFrom(declared, earlier?._id ?? newId(), report), bound, defaults } };
  });

  const [names, places] = [onceEach(report), onceEach(report)];
  for (const { name, source, spaces, channels } of unclaimed) {
    if (source) for (const id of [...spaces, ...channels.map((each) => each.id)]) places.hold(id, `org ${name}'s`);
  }
  for (const { declared } of planned) {
    const holder = `org ${declared.name}'s`;
    names.claim(nameKey(declared.name), `defined at ${declared.manifest.locate([])}`, declared, ["name"]);
    for (const [at, space] of declared.spaces.entries()) places.claim(space, holder, declared, ["spaces", at]);
    for (const [at, { id }] of declared.channels.entries()) places.claim(id, holder, declared, ["channels", at, "id"]);
  }
  return { planned, untouched: [...unclaimed] };
}
