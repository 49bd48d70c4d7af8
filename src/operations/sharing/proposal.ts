import { nounOf } from "../../catalog/kind.ts";
import type { Proposed, Resource, Version } from "../../catalog/resource.ts";
import type { Draft } from "../../catalog/revisions.ts";
import { joinsEveryTurn } from "../../catalog/tickets.ts";
import { audience } from "../../catalog/visibility.ts";
import type { Written } from "../../catalog/written.ts";
import type { Asker } from "../../identity/asker.ts";
import type { Org } from "../../identity/org.ts";
import { EVERYONE } from "../../identity/principals.ts";
import { plain } from "../../messaging/markdown/escape.ts";
import { idOf } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import { WORKFLOW, type WorkflowSpec } from "../../workflow/kind.ts";
import { knownAs, knownTo, owns, refuse, titleOf, whyReadOnly } from "../authoring/rights.ts";
import { versionOf } from "../authoring/save.ts";
import { marketVersionOf } from "../market/version.ts";
import type { Operating } from "../operating.ts";
import { homeFor } from "../seats.ts";
import { covers, type Readership, readershipNamed, readershipText, widened } from "./audiences.ts";

export interface Part {
  resource: Resource;
  proposed: Omit<Proposed, "review">;
}

/** All that one review would share. */
export interface Proposal {
  org: Org;
  root: Resource;
  /** The root comes first. */
  parts: Part[];
  /** What it needs that is shared widely enough already, and whose newer edit is left out. */
  behind: Resource[];
  /** The revisions for subscribers, which are not stored yet. */
  drafts: Draft[];
}

/** Changes whenever a review or a withdrawal does anything to a resource. */
export const standingOf = ({ reviewed, sharedWith, market }: Resource): string =>
  idOf(reviewed ? versionOf(reviewed) : "", market?.revision ?? "", ...sharedWith);

export const isReviewed = ({ reviewed }: Resource, version: Version): boolean =>
  reviewed !== undefined && versionOf(reviewed) === versionOf(version);

const stopped = (reason: string) => new Problem(`Nothing was published: ${reason}.`);

/** Follows a resource's needs, and gives those that must be reviewed with it, each with who would then get it. */
async function gather({ catalog }: Operating, asker: Asker, org: Org, root: Resource, wanted: Readership) {
  const known = new Map((await knownTo(catalog, asker)).map((resource) => [resource._id, resource]));
  const included = new Map<string, Readership & { resource: Resource }>();
  const [followed, behind] = [new Set<string>(), new Set<Resource>()];

  async function follow(user: Resource, version: Version, readers: Readership) {
    const visit = JSON.stringify([version, readers.audiences, readers.market]);
    if (followed.has(visit) || !version.written) return;
    followed.add(visit);
    const lends =
      user.kind === WORKFLOW && (await catalog.revisions.read<WorkflowSpec>(version.revision)).runAs === "owner";
    // With its owner's rights it reaches what its users cannot, so that is reviewed and shared with nobody.
    const theirs = lends ? { audiences: [], market: false } : readers;
    if (theirs.audiences.length === 0 && !owns(asker, user)) return;
    for (const id of (await catalog.revisions.read<Written>(version.written)).needs) await reach(user, id, theirs);
  }

  async function include(resource: Resource, readers: Readership) {
    if (!resource.active) throw stopped(`${titleOf(resource)} is inactive`);
    // There is one reviewed version, so those who have the resource now would get this one too.
    const held = included.get(resource._id) ?? { audiences: resource.sharedWith, market: Boolean(resource.market) };
    const all = { audiences: widened(org, held.audiences, readers.audiences), market: held.market || readers.market };
    included.set(resource._id, { ...all, resource });
    await follow(resource, resource.latest, all);
  }

  async function reach(user: Resource, id: string, readers: Readership) {
    const needed = known.get(id);
    if (!needed) throw stopped(`${titleOf(user)} needs something that is gone, or that you cannot see`);
    if (needed.orgId !== org._id && joinsEveryTurn(needed.kind))
      throw stopped(`${titleOf(user)} needs ${titleOf(needed)}, and your subscription to that serves you alone`);
    const inOrg = readers.audiences.every((each) => covers(org, needed.sharedWith, each));
    const inMarket = !readers.market || (needed.market && (needed.listing || needed.ownerId === user.ownerId));
    if (needed.reviewed && inOrg && inMarket && !included.has(id)) {
      if (owns(asker, needed) && !isReviewed(needed, needed.latest)) behind.add(needed);
      return follow(needed, needed.reviewed, readers);
    }
    if (!whyReadOnly(asker, needed)) return include(needed, readers);
    const lack = inOrg ? "is not in the Market" : "not all of those people can see";
    const who = needed.source ? "the operator" : plain(needed.ownerName);
    throw stopped(`${titleOf(user)} needs ${titleOf(needed)}, which ${lack}. Only ${who} can share it`);
  }

  await include(root, wanted);
  return { included: [...included.values()], behind: [...behind].filter(({ _id }) => !included.has(_id)) };
}

/** What publishing would put before the admins, as things stand. With no `words`, for those who have it, or the org. */
export async function propose(services: Operating, asker: Asker, id: string, words?: string): Promise<Proposal> {
  const { catalog, directory, kinds } = services;
  const root = await knownAs(catalog, asker, id);
  refuse(whyReadOnly(asker, root));
  const org = homeFor(asker, root);
  const usual = { audiences: root.reviewed ? [] : [audience(org._id, EVERYONE)], market: false };
  const wanted = words ? await readershipNamed(directory, org, words) : usual;
  const { included, behind } = await gather(services, asker, org, root, wanted);

  async function forSubscribers(resource: Resource) {
    const [kind, version] = [kinds.find(({ name }) => name === resource.kind), resource.latest];
    if (!kind || !version.written) throw stopped(`${titleOf(resource)} must be saved again first`);
    const written = await catalog.revisions.read<Written>(version.written);
    const spec = await catalog.revisions.read(version.revision);
    try {
      return marketVersionOf(services, { resource, kind, version, written, spec });
    } catch (error) {
      throw error instanceof Problem ? stopped(plain(error.message)) : error;
    }
  }

  const proposal: Proposal = { org, root, parts: [], behind, drafts: [] };
  for (const { resource, audiences: sharedWith, market } of included) {
    const made = market ? await forSubscribers(resource) : undefined;
    const listed = resource._id === id && wanted.market;
    const proposed = { root: id, version: resource.latest, sharedWith, market: made?.market, listed };
    proposal.parts.push({ resource, proposed: { ...proposed, replaces: standingOf(resource) } });
    if (made) proposal.drafts.push(made.draft);
  }
  const isNew = ({ resource, proposed: { version, sharedWith, listed } }: Part) =>
    !isReviewed(resource, version) ||
    String(sharedWith) !== String(resource.sharedWith) ||
    (listed && !resource.listing);
  if (proposal.parts.length > 1 || proposal.parts.some(isNew)) return proposal;
  const readers = readershipText(org, { audiences: root.sharedWith, market: root.market !== undefined });
  throw new Problem(
    `This version of the ${nounOf(root.kind)} is published already, for ${readers}. For more, add \`org\`, \`market\` or a group.`,
  );
}
