import { Schema } from "mongoose";
import { DAY_MS } from "../../runtime/duration.ts";
import { DURABLY, openCollection } from "../../runtime/mongo/collection.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Storage } from "../../runtime/storage.ts";

const schema = new Schema<{ _id: string; account: string; sealed: string; expiresAt: Date }>({
  _id: String,
  account: String,
  sealed: String,
  expiresAt: Date,
}).index({ expiresAt: 1 }, { expireAfterSeconds: 0 });

const KEPT_DAYS = 7;

/** What someone has typed and not yet saved. It may hold secrets, so it waits here, sealed, and not in a journal. */
export async function openDrafts({ connection, secrets }: Storage) {
  const { raw } = await openCollection(connection, "drafts", schema);
  return {
    async put(_id: string, account: string, draft: object): Promise<void> {
      const fields = {
        sealed: secrets.seal(JSON.stringify(draft)),
        expiresAt: new Date(Date.now() + KEPT_DAYS * DAY_MS),
      };
      await raw.updateOne({ _id, account }, { $set: fields }, { upsert: true, ...DURABLY });
    },
    /** Its shape is known only to whoever put it. */
    async get<Draft>(_id: string, account: string): Promise<Draft> {
      const stored = await raw.findOne({ _id, account });
      if (!stored) throw new Problem(`That draft is not yours, or is more than ${KEPT_DAYS} days old.`);
      return JSON.parse(secrets.open(stored.sealed));
    },
  };
}
