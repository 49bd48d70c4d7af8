import { type Connection, type Model, mongo, type Schema } from "mongoose";

/** On disk, and on most members of a replica set, before the write returns. */
export const DURABLY = { writeConcern: { w: "majority", journal: true } } as const;

/** Uniqueness for a field that may be absent or an empty list. A lookup by string can still use the index. */
export const uniqueWhereSet = (field: string) => ({ unique: true, partialFilterExpression: { [field]: { $gt: "" } } });

export const isDuplicate = (error: unknown): boolean =>
  error instanceof mongo.MongoServerError && error.code === 11_000;

export const isUnauthorized = (error: unknown): boolean => error instanceof mongo.MongoServerError && error.code === 13;

/** The positions that an `insertMany` refused as duplicates. Any other failure is thrown. */
export function duplicatesIn(error: unknown): number[] {
  const refused = error instanceof mongo.MongoBulkWriteError ? [error.writeErrors].flat() : [];
  if (refused.length === 0 || refused.some(({ code }) => code !== 11_000)) throw error;
  return refused.map(({ index }) => index);
}

export interface Opened<Doc extends mongo.Document> {
  model: Model<Doc>;
  /** The driver's own handle, for the few calls that every turn makes: it skips Mongoose's casting. */
  raw: mongo.Collection<Doc>;
}

/** Opens a collection once its indexes exist, since several of them enforce rules. */
export async function openCollection<Doc extends mongo.Document>(
  connection: Connection,
  name: string,
  schema: Schema<Doc>,
): Promise<Opened<Doc>> {
  const model = connection.model<Doc>(name, schema.set("versionKey", false), name);
  // The driver does not repeat these commands when the primary changes. A lasting fault fails the second try too.
  await model.init().catch(() => model.createIndexes());
  return { model, raw: connection.getClient().db(connection.name).collection<Doc>(name) };
}
