// A subscriber holds tickets, and a resource lists those that admit to it. So one indexed clause finds all that someone
// has subscribed to with all that it needs, and leaving or withdrawing takes away just what nothing else brings.
import type { Resource } from "./resource.ts";

/** These join every turn of whoever sees them, whichever agent answers. */
export const EVERY_TURN = ["Skill", "McpServer"];
export const joinsEveryTurn = (kind: string): boolean => EVERY_TURN.includes(kind);

/** A listing's id admits to the resource and to what it needs, but for what each subscriber must accept by name. */
export const ticketFor = (listing: string, resource: Pick<Resource, "_id" | "kind" | "listing">): string =>
  resource.listing !== listing && joinsEveryTurn(resource.kind) ? `${listing}/${resource._id}` : listing;

export const listingOf = (ticket: string): string => ticket.split("/")[0] ?? ticket;

/**
 * Some orgs' resources, with their tickets brought up to date. What no listing brings any more leaves the Market. Someone
 * else's resource comes along only while it is listed itself, so that its owner can take it back.
 */
export function withTickets(resources: Resource[]): Resource[] {
  const byId = new Map(resources.map((resource) => [resource._id, resource]));
  const tickets = new Map<Resource, Set<string>>();
  for (const root of resources) {
    if (!root.listing) continue;
    const brought = new Set([root]);
    for (const resource of brought) {
      tickets.set(resource, (tickets.get(resource) ?? new Set()).add(ticketFor(root.listing, resource)));
      for (const needed of resource.market?.needs.flatMap((id) => byId.get(id) ?? []) ?? [])
        if (needed.market && (needed.listing || needed.ownerId === resource.ownerId)) brought.add(needed);
    }
  }
  return resources.map((resource) => {
    const { market, tickets: _, ...rest } = resource;
    const held = tickets.get(resource);
    return held ? { ...resource, tickets: [...held].sort() } : rest;
  });
}
