import { agentKind } from "../../agent/kind.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import type { Stub } from "../../catalog/stub.ts";
import { botAsViewer, personAsViewer } from "../../catalog/visibility.ts";
import type { Directory } from "../../identity/directory.ts";
import type { Org } from "../../identity/org.ts";
import { membershipIn, type Person, storedRole } from "../../identity/person.ts";
import { platformId, principalsOf } from "../../identity/principals.ts";
import { nameKey } from "../../runtime/ids.ts";
import { didYouMean, Problem } from "../../runtime/problem.ts";
import { stubNamed } from "../../tools/shelf.ts";
import type { Question } from "./suite.ts";

/** Who asks a question, what they see, and who answers. */
export interface Cast {
  name: string;
  org: Org;
  visible: Stub[];
  /** Undefined for Auto. */
  agent?: Stub;
}

function orgNamed(orgs: Org[], name?: string): Org {
  const [org, another] = orgs.filter((each) => name === undefined || nameKey(each.name) === nameKey(name));
  if (org && !another) return org;
  if (orgs.length === 0) throw new Problem("there is no org yet. Apply your manifests, or give --manifests.");
  throw new Problem(`name one of the orgs: ${orgs.map((each) => each.name).join(", ")}`);
}

function memberNamed(people: Person[], org: Org, word: string) {
  const members = people.flatMap((person) => {
    const membership = membershipIn(person, org._id);
    return membership && !membership.removed ? { person, membership } : [];
  });
  const named = members.filter(
    ({ person, membership }) =>
      nameKey(membership.name) === nameKey(word) || person.accounts.includes(platformId(word) ?? ""),
  );
  // People choose their own names on a platform, so a manifest's name comes first.
  const found = named.find(({ membership }) => membership.listed) ?? (named.length === 1 ? named[0] : undefined);
  if (found) return found;
  if (named.length > 1) throw new Problem(`several members are called "${word}". Give an account instead.`);
  const names = members.map(({ membership }) => membership.name);
  throw new Problem(`no member "${word}" in org ${org.name}.${didYouMean(word, names)}`);
}

function groupId(word: string, member?: string): string {
  if (!member) throw new Problem("name the member who is in them, with `as`");
  const id = platformId(word);
  if (!id) throw new Problem(`"${word}" is not a platform's group or role, such as slack:S0123ABCD`);
  return id;
}

function agentNamed(visible: Stub[], name: string, askerName: string): Stub {
  const agents = visible.filter(({ kind }) => kind === agentKind.name);
  const found = stubNamed(agents, name);
  if (found) return found;
  const names = agents.map((agent) => agent.name);
  throw new Problem(`${askerName} sees no agent "${name}".${didYouMean(name, names)}`);
}

/** The member has the rights that are stored, as in a DM. No platform is asked, so its `groups` are the file's word. */
export async function castOf(question: Question, directory: Directory, catalog: Catalog): Promise<Cast | undefined> {
  const { as, agent, groups = [], check } = question;
  const orgs = await directory.allOrgs();
  const org = check("org", () => orgNamed(orgs, question.org));
  const groupIds = check("groups", () => groups.map((word) => groupId(word, as)));
  if (!org || !groupIds) return undefined;

  let [name, viewer] = ["a member", botAsViewer(org)];
  if (as) {
    const people = await directory.peopleIn([org._id]);
    const { person, membership } = check("as", () => memberNamed(people, org, as)) ?? {};
    if (!person || !membership) return undefined;
    name = membership.name;
    const role = storedRole(membership);
    const listedAs = membership.listed ? name : undefined;
    const principals = principalsOf(org, { role, listedAs, platformIds: [...person.accounts, ...groupIds] });
    const seat = { org, role, principals, subscriptions: membership.subscriptions ?? [] };
    viewer = personAsViewer({ personId: person._id, seats: [seat] });
  }
  const visible = await catalog.visible(viewer);
  if (!agent || nameKey(agent) === "auto") return { name, org, visible };
  return check("agent", () => ({ name, org, visible, agent: agentNamed(visible, agent, name) }));
}
