import type { Resource } from "../../catalog/resource.ts";
import { papersOf } from "../../catalog/written.ts";
import type { Asker } from "../../identity/asker.ts";
import { idOf } from "../../runtime/ids.ts";
import { WORKFLOW } from "../../workflow/kind.ts";
import type { Planned, Writes } from "../apply/commit.ts";
import { reticketed } from "../market/reticket.ts";
import type { Operating } from "../operating.ts";
import { knownAs, knownTo, refuse, whyKept } from "./rights.ts";
import { deedOf } from "./save.ts";

/** What would miss a resource. */
export interface Users {
  resources: Pick<Resource, "kind" | "name" | "ownerName">[];
  /** The channels whose default agent it is. */
  channels: string[];
  /** How many more resources and channels there are, which the asker cannot see. */
  hidden: number;
  /** Stands for all of them, to tell `remove` that they have been named. */
  seen: string;
}

export type Removal = { kind: string; name: string } & ({ removed: true } | { removed: false; users: Users });

export async function usersOf({ catalog, directory, messenger }: Operating, asker: Asker, id: string) {
  const [needing, known, orgs] = await Promise.all([
    catalog.find({ needs: id, _id: { $ne: id } }),
    knownTo(catalog, asker),
    directory.allOrgs(),
  ]);
  const bindings = orgs.flatMap(({ channels, defaults = [] }) => [...channels, ...defaults]);
  const defaulted = [...new Set(bindings.filter(({ agent }) => agent === id).map((channel) => channel.id))];
  const sees = async (channel: string) =>
    messenger.find(channel) === messenger.find(asker.account) && messenger.find(channel)?.sees(asker.account, channel);
  const inSight = await Promise.all(defaulted.map((channel) => sees(channel).catch(() => false)));

  const resources = known.filter(({ _id, needs }) => _id !== id && needs.includes(id));
  const channels = defaulted.filter((_, at) => inSight[at]);
  const all = [...needing.map(({ _id }) => _id), ...defaulted].sort();
  const users: Users = {
    resources: resources.map(({ kind, name, ownerName }) => ({ kind, name, ownerName })),
    channels,
    hidden: all.length - resources.length - channels.length,
    seen: idOf(...all),
  };
  return { users, inUse: all.length > 0 };
}

export async function planRemoval(
  services: Operating,
  asker: Asker,
  id: string,
  seen?: string,
): Promise<Planned<Removal>> {
  const { catalog, connections } = services;
  const resource = await knownAs(catalog, asker, id);
  refuse(whyKept(asker, resource));
  const { kind, name } = resource;
  const { users, inUse } = await usersOf(services, asker, id);
  if (inUse && users.seen !== seen) return { result: { kind, name, removed: false, users } };

  // First, since nothing would lead to them once the resource is gone.
  const holders = await connections.holdersOf(id);
  await Promise.all(holders.map((personId) => connections.revoke({ personId, resourceId: id })));
  const writes: Writes = {
    resources: await reticketed(catalog, resource.orgId, [], id),
    removedResources: [id],
    deeds: [deedOf(asker, "delete", resource)],
    // A workflow's runs, under way or past, are read through the revisions that they started with.
    erased: kind === WORKFLOW ? [papersOf(id)] : [papersOf(id), id],
    keptFiles: { [id]: [] },
    only: [id],
  };
  return { result: { kind, name, removed: true }, writes };
}
