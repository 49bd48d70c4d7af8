import { nameKey } from "../runtime/ids.ts";
import type { Resource, Version } from "./resource.ts";
import { isPublic, type Room, type Viewer } from "./visibility.ts";

/** A resource as one person sees it in one place: enough to list it, and to fetch the rest. */
export interface Stub {
  id: string;
  kind: string;
  /** Unique among the visible resources of its kind. Names that clash read `owner/name`. */
  name: string;
  description: string;
  /** For a subscriber, this and `ownerId` are their own org, so that nothing they do is told to the publisher's. */
  orgId: string;
  ownerId: string;
  /** The revision that this person gets. Revisions never change, so it is a safe cache key. */
  revision: string;
  /** No review has passed the revision, so only its owner gets it. */
  draft: boolean;
  /** Not everyone here may see it, so until it is opened nothing but its name may enter a prompt. */
  private: boolean;
}

export type Envelope = Omit<Resource, "active" | "needs" | "source" | "pending">;

/** Names that clash are told apart by their owners, and failing that by their ids, so that none shadows another. */
function distinctNames(resources: Envelope[]): string[] {
  const qualify = (names: string[], longer: (name: string, resource: Envelope) => string) => {
    const keys = resources.map(({ kind }, at) => `${kind} ${nameKey(names[at] ?? "")}`);
    const counts = new Map<string, number>();
    for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
    if (counts.size === keys.length) return names;
    return resources.map((resource, at) => {
      const name = names[at] ?? "";
      return counts.get(keys[at] ?? "") === 1 ? name : longer(name, resource);
    });
  };
  const plain = resources.map(({ name }) => name);
  const owned = qualify(plain, (name, { ownerName }) => `${ownerName}/${name}`);
  return qualify(owned, (name, { _id }) => `${name}/${_id.slice(-6)}`);
}

interface Served extends Pick<Stub, "orgId" | "ownerId" | "draft"> {
  version: Version;
}

/** Which version a viewer gets of a resource that they see. */
export function servedTo(viewer: Viewer, resource: Envelope): Served {
  const { orgId, ownerId, latest, reviewed, market, sharedWith, tickets = [] } = resource;
  const own = ownerId === viewer.actorId && viewer.orgIds.includes(orgId);
  if (own && !viewer.lent) {
    const draft = latest.revision !== reviewed?.revision || latest.description !== reviewed.description;
    return { orgId, ownerId, version: latest, draft };
  }
  if (!market || own || sharedWith.some((each) => viewer.audiences.includes(each)))
    return { orgId, ownerId, version: reviewed ?? latest, draft: false };
  const [home = ""] = tickets.flatMap((ticket) => viewer.subscriptions.get(ticket) ?? []);
  return { orgId: home, ownerId: home, version: market, draft: false };
}

function stubOf(resource: Envelope, name: string, { version, orgId, ownerId, draft }: Served, room?: Room): Stub {
  const { _id: id, kind } = resource;
  const { revision, description, personal = false, answers } = version;
  // A version can narrow the resource's `answers` for whoever gets it. Only a review widens them.
  const isOpen = (room: Room) =>
    isPublic(resource, draft, room) && (!answers || isPublic({ ...resource, answers }, draft, room));
  const hidden = room !== undefined && (personal || !isOpen(room));
  return { id, kind, name, description, orgId, ownerId, revision, draft, private: hidden };
}

export function stubsOf(resources: Envelope[], viewer: Viewer, room?: Room): Stub[] {
  const names = distinctNames(resources);
  const stubs = resources.map((resource, at) =>
    stubOf(resource, names[at] ?? resource.name, servedTo(viewer, resource), room),
  );
  return stubs.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
}

/** A resource for what no person starts, in its owner's name. Once it has a reviewed version, that one serves. */
export function ownersStub(resource: Envelope): Stub {
  const { name, orgId, ownerId, latest, reviewed } = resource;
  return stubOf(resource, name, { orgId, ownerId, version: reviewed ?? latest, draft: !reviewed });
}
