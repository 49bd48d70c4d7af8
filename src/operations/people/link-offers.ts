import { hash, randomInt } from "node:crypto";
import { Schema } from "mongoose";
import { newId } from "../../runtime/ids.ts";
import { DURABLY, openCollection } from "../../runtime/mongo/collection.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Storage } from "../../runtime/storage.ts";

export const CODE_MINUTES = 10;
const MOST_TRIES = 5;
/** With none that are read as one another. Twelve of them are over 58 bits. */
const LETTERS = "ABCDEFGHJKMNPQRSTVWXYZ23456789";

export interface Party {
  account: string;
  name: string;
}

/** A link that is under way. */
export interface Offer {
  _id: string;
  issuer: Party;
  codeHash: string;
  expiresAt: Date;
  /** Whoever entered the code first. It is no good to anyone else. */
  claimant?: Party;
  /** The claimant has confirmed. */
  agreed?: boolean;
  /** The run of the issuer's own confirmation. */
  usedBy?: string;
}

const party = new Schema<Party>({ account: String, name: String }, { _id: false });
const offerSchema = new Schema<Offer>({
  _id: String,
  issuer: party,
  codeHash: String,
  expiresAt: Date,
  claimant: party,
  agreed: Boolean,
  usedBy: String,
}).index({ expiresAt: 1 }, { expireAfterSeconds: 0 });
const triesSchema = new Schema<{ _id: string; runs: string[]; expiresAt: Date }>({
  _id: String,
  runs: [String],
  expiresAt: Date,
}).index({ expiresAt: 1 }, { expireAfterSeconds: 0 });

/** Letter case, dashes, spaces and the backticks of a paste make no difference. */
const hashOf = (code: string) =>
  hash(
    "sha256",
    code
      .normalize("NFKC")
      .toUpperCase()
      .replace(/[^A-Z\d]/g, ""),
  );
const fourLetters = () => Array.from({ length: 4 }, () => LETTERS[randomInt(LETTERS.length)]).join("");
const expiry = () => new Date(Date.now() + CODE_MINUTES * 60_000);
const live = () => ({ expiresAt: { $gt: new Date() } });
const AFTER = { returnDocument: "after", ...DURABLY } as const;

function orExpired(offer: Offer | null): Offer & { claimant: Party } {
  if (offer?.claimant) return { ...offer, claimant: offer.claimant };
  throw new Problem("That code is wrong, used or expired. `/agent link` on your other account gives a new one.");
}

/** Each step is one conditional write, which a resumed run may repeat. */
export async function openLinkOffers({ connection }: Storage) {
  const [{ raw: offers }, { raw: tries }] = await Promise.all([
    openCollection(connection, "linkOffers", offerSchema),
    openCollection(connection, "linkTries", triesSchema),
  ]);

  return {
    /** The account's earlier code stops working. */
    async issue(issuer: Party): Promise<string> {
      const code = [fourLetters(), fourLetters(), fourLetters()].join("-");
      await offers.deleteMany({ "issuer.account": issuer.account });
      await offers.insertOne({ _id: newId(), issuer, codeHash: hashOf(code), expiresAt: expiry() }, DURABLY);
      return code;
    },

    /** The try is counted before the code is looked at, so that many at once gain nothing. */
    async claim(code: string, claimant: Party, runId: string) {
      const counting = {
        $push: { runs: { $each: [runId], $slice: MOST_TRIES } },
        $setOnInsert: { expiresAt: expiry() },
      };
      const counted = await tries.findOneAndUpdate({ _id: claimant.account }, counting, { upsert: true, ...AFTER });
      if (!counted?.runs.includes(runId)) throw new Problem(`That is too many tries. Wait ${CODE_MINUTES} minutes.`);
      const free = {
        "issuer.account": { $ne: claimant.account },
        "claimant.account": { $in: [null, claimant.account] },
      };
      const filter = { codeHash: hashOf(code), usedBy: { $exists: false }, ...free, ...live() };
      return orExpired(await offers.findOneAndUpdate(filter, { $set: { claimant } }, AFTER));
    },

    async agree(_id: string, account: string) {
      const filter = { _id, "claimant.account": account, usedBy: { $exists: false }, ...live() };
      return orExpired(await offers.findOneAndUpdate(filter, { $set: { agreed: true } }, AFTER));
    },

    /** The offer that waits for nothing but its issuer's confirmation. */
    async awaiting(account: string) {
      const offer = await offers.findOne({
        "issuer.account": account,
        agreed: true,
        usedBy: { $exists: false },
        ...live(),
      });
      return offer ? orExpired(offer) : undefined;
    },

    async use(_id: string, account: string, runId: string) {
      const filter = {
        _id,
        "issuer.account": account,
        agreed: true,
        $or: [{ usedBy: { $exists: false } }, { usedBy: runId }],
      };
      return orExpired(await offers.findOneAndUpdate({ ...filter, ...live() }, { $set: { usedBy: runId } }, AFTER));
    },

    /** False if there was nothing left to cancel. */
    async cancel(_id: string, account: string): Promise<boolean> {
      const mine = {
        _id,
        usedBy: { $exists: false },
        $or: [{ "issuer.account": account }, { "claimant.account": account }],
      };
      return (await offers.deleteOne(mine, DURABLY)).deletedCount > 0;
    },
  };
}
