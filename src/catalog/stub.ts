import { nameKey } from "../runtime/ids.ts";
import type { Resource } from "./resource.ts";
import { isPublic, type Room } from "./visibility.ts";

/** A resource as one person sees it in one place: enough to list it, and to fetch the rest. */
export interface Stub {
  id: string;
  kind: string;
  /** Unique among the visible resources of its kind. Names that clash read `owner/name`. */
  name: string;
  description: string;
  orgId: string;
  ownerId: string;
  /** The revision that this person gets. Revisions never change, so it is a safe cache key. */
  revision: string;
  /** The revision is its owner's newer one, which no review has passed. */
  draft: boolean;
  /** Not everyone here may see it, so until it is opened nothing but its name may enter a prompt. */
  private: boolean;
}

export type Envelope = Omit<Resource, "active" | "needs" | "source">;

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

function stubOf(resource: Envelope, name: string, actorId: string, room?: Room): Stub {
  const { _id: id, kind, orgId, ownerId, latest, reviewed = latest } = resource;
  const { revision, description, personal = false, answers } = ownerId === actorId ? latest : reviewed;
  const draft = revision !== reviewed.revision || description !== reviewed.description;
  // A version can narrow the resource's `answers` for whoever gets it. Only a review widens them.
  const isOpen = (room: Room) =>
    isPublic(resource, draft, room) && (!answers || isPublic({ ...resource, answers }, draft, room));
  const hidden = room !== undefined && (personal || !isOpen(room));
  return { id, kind, name, description, orgId, ownerId, revision, draft, private: hidden };
}

export function stubsOf(resources: Envelope[], actorId: string, room?: Room): Stub[] {
  const names = distinctNames(resources);
  const stubs = resources.map((resource, at) => stubOf(resource, names[at] ?? resource.name, actorId, room));
  return stubs.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
}

/** A resource as its owner sees it, for what no person starts. */
export const ownersStub = (resource: Envelope): Stub => stubOf(resource, resource.name, resource.ownerId);
