import type { mongo } from "mongoose";
import { DURABLY, openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";
import { type Resource, resourceSchema } from "./resource.ts";
import { openRevisions } from "./revisions.ts";
import { type Envelope, type Stub, stubsOf } from "./stub.ts";
import { uploadsIn } from "./uploads.ts";
import { type Room, type Viewer, visibleTo } from "./visibility.ts";

export interface CatalogChanges {
  resources: Resource[];
  removedResources: string[];
}

/** As much of a listed resource as it takes to find it. */
export interface Listed extends Pick<Resource, "_id" | "kind" | "name" | "orgId" | "ownerName"> {
  listing: string;
  description: string;
}

export type Catalog = Awaited<ReturnType<typeof openCatalog>>;

/** The driver's first batch is 101 documents, and each further one is a round trip. */
const ENVELOPES = {
  projection: { active: 0, needs: 0, source: 0, pending: 0, "latest.written": 0, "reviewed.written": 0 },
  batchSize: 20_000,
};

const LISTED = {
  projection: { kind: 1, name: 1, orgId: 1, ownerName: 1, listing: 1, description: "$market.description" },
  batchSize: ENVELOPES.batchSize,
};

/** Resources of every kind, in one collection, so that one query finds them all. */
export async function openCatalog(storage: Storage) {
  const [{ model, raw }, revisions] = await Promise.all([
    openCollection(storage.connection, "resources", resourceSchema),
    openRevisions(storage),
  ]);

  return {
    revisions,
    uploads: uploadsIn(storage),
    /** All that a viewer sees, or of that only the resource `id`. Queried each time, and never cached. */
    async visible(viewer: Viewer, room?: Room, id?: string): Promise<Stub[]> {
      const filter = id === undefined ? visibleTo(viewer) : { _id: id, ...visibleTo(viewer) };
      return stubsOf(await raw.find<Envelope>(filter, ENVELOPES).toArray(), viewer, room);
    },
    /** Active resources, whoever may see them. For the operator and for triggers. */
    active: (where: Pick<Resource, "kind"> & Partial<Pick<Resource, "_id" | "orgId" | "key">>): Promise<Resource[]> =>
      raw.find({ ...where, active: true }).toArray(),
    /** Whole envelopes, whoever may see them. */
    find: (where: mongo.Filter<Resource>): Promise<Resource[]> => raw.find(where).toArray(),
    /** All that is in the Market. What is inactive counts only among the `held` listings, which can still be left. */
    listed: (held: string[]): Promise<Listed[]> =>
      raw
        .find<Listed>({ listing: { $type: "string" }, $or: [{ active: true }, { listing: { $in: held } }] }, LISTED)
        .toArray(),
    /** A listed resource, with all that a subscription to it can bring. */
    broughtBy: (listing: string): Promise<Resource[]> =>
      raw.find({ tickets: { $elemMatch: { $gte: listing, $lt: `${listing}0` } } }, { sort: "key" }).toArray(),
    all: (): Promise<Resource[]> => model.find().lean(),

    /** Safe to repeat. The revisions must be stored already. */
    async write({ resources, removedResources }: CatalogChanges): Promise<void> {
      const replacements = resources.map((replacement) => ({
        replaceOne: { filter: { _id: replacement._id }, replacement, upsert: true },
      }));
      await raw.bulkWrite([{ deleteMany: { filter: { _id: { $in: removedResources } } } }, ...replacements], DURABLY);
    },
  };
}
