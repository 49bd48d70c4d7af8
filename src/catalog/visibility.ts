import type { mongo } from "mongoose";
import type { Asker } from "../identity/asker.ts";
import type { Org } from "../identity/org.ts";
import { EVERYONE, principalsOf } from "../identity/principals.ts";
import type { Resource } from "./resource.ts";
import { EVERY_TURN } from "./tickets.ts";

export interface Viewer {
  /** A person or an org. */
  actorId: string;
  orgIds: string[];
  audiences: string[];
  /** The tickets that they hold, each with the org in which they do. */
  subscriptions: Map<string, string>;
  /** Others act with these rights, so of the actor's own resources they reach only what a review has passed. */
  lent?: boolean;
}

/** A principal of one org. Being in `hr` at one org says nothing of another's `hr`. */
export const audience = (orgId: string, principal: string): string => `${orgId}/${principal}`;

export const principalIn = (audience: string): string => audience.slice(audience.indexOf("/") + 1);

export const personAsViewer = ({ personId, seats }: Pick<Asker, "personId" | "seats">): Viewer => ({
  actorId: personId,
  orgIds: seats.map(({ org }) => org._id),
  audiences: seats.flatMap(({ org, principals }) => principals.map((principal) => audience(org._id, principal))),
  subscriptions: new Map(seats.flatMap(({ org, subscriptions }) => subscriptions.map((ticket) => [ticket, org._id]))),
});

export const orgAsViewer = (orgId: string): Viewer => ({
  actorId: orgId,
  orgIds: [orgId],
  audiences: [audience(orgId, EVERYONE)],
  subscriptions: new Map(),
});

/** Another bot has the rights of a plain member who owns nothing. */
export const botAsViewer = (org: Org): Viewer => ({
  actorId: "",
  orgIds: [],
  audiences: principalsOf(org, { role: "member", platformIds: [] }).map((principal) => audience(org._id, principal)),
  subscriptions: new Map(),
});

/** The one answer to "what may this actor use here?" */
export function visibleTo({ actorId, orgIds, audiences, subscriptions, lent }: Viewer): mongo.Filter<Resource> {
  return {
    active: true,
    $or: [
      // As a list, since the driver would drop an undefined id, and the clause would then match every owner.
      { ownerId: { $in: [actorId] }, orgId: { $in: orgIds }, ...(lent && { reviewed: { $type: "object" } }) },
      { sharedWith: { $in: audiences } },
      // A later subscription would otherwise join the turns of a workflow whose review never showed it.
      { tickets: { $in: [...subscriptions.keys()] }, ...(lent && { kind: { $nin: EVERY_TURN } }) },
    ],
  };
}

/** A channel, with the org that it belongs to. */
export interface Room {
  orgId: string;
  channel: string;
  external?: boolean;
}

/** A DM is no room: there is nobody in it to keep anything from. */
export function roomOf(
  { seats }: Pick<Asker, "seats">,
  place: Omit<Room, "orgId"> & { direct: boolean },
): Room | undefined {
  return place.direct
    ? undefined
    : { orgId: seats[0]?.org._id ?? "", channel: place.channel, external: place.external };
}

/** Whether what comes from a resource may be said in a room. An owner's unreviewed draft is shared with nobody. */
export function isPublic(resource: Pick<Resource, "answers" | "market" | "sharedWith">, draft: boolean, room: Room) {
  if (resource.answers.includes("public") || resource.answers.includes(room.channel)) return true;
  if (room.external || draft) return false;
  return resource.market !== undefined || resource.sharedWith.includes(audience(room.orgId, EVERYONE));
}
