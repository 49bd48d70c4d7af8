import { Schema } from "mongoose";

export interface Version {
  revision: string;
  description: string;
  /** It is reached with each person's own credential. */
  personal?: boolean;
  /** The revision that holds its `Written`. */
  written?: string;
  /** The revision that holds its `KeptSecrets`, if it was made in chat and has any. */
  secrets?: string;
  /** What its manifest says under `answers`, if it was made in chat. A review makes that the resource's. */
  answers?: string[];
}

/** The reviewed version as other orgs get it: with nothing of its publisher's in it. */
export interface MarketVersion extends Pick<Version, "revision" | "description" | "personal"> {
  /** The ids of the resources that it names. */
  needs: string[];
}

/** A resource's part in a review that is under way. It is just what the admins are shown. */
export interface Proposed {
  review: string;
  /** The resource that the review is about: this one, or one that needs it. */
  root: string;
  version: Version;
  /** The audiences that it would have. */
  sharedWith: string[];
  market?: MarketVersion;
  /** It would have a listing of its own. */
  listed: boolean;
  /** Stands for how it was shared when the review was asked for. */
  replaces: string;
}

/** What every resource has, whatever its kind. The rest is in its revisions. */
export interface Resource {
  _id: string;
  kind: string;
  name: string;
  /** The name as it is compared. */
  key: string;
  orgId: string;
  /** A person, or the org itself. */
  ownerId: string;
  ownerName: string;
  active: boolean;
  /** Audiences. Only a review or the operator fills it. */
  sharedWith: string[];
  /** Set while it is in the Market. Each stay there has a new id, so that a subscription ends with the stay. */
  listing?: string;
  /** What subscribers get. Set while it is listed, or something that is listed needs it. */
  market?: MarketVersion;
  /** Whoever holds one of these is a subscriber. See `withTickets`. */
  tickets?: string[];
  pending?: Proposed[];
  /** Where it may be answered in the open though not everyone sees it: channels, or `public` for all. */
  answers: string[];
  /** What the owner gets. */
  latest: Version;
  /** What everyone else gets. Set whenever it is shared, or a shared workflow uses it in its owner's name. */
  reviewed?: Version;
  /** The ids of the resources that either version names. */
  needs: string[];
  /** The manifest that defines it, if the operator's do. Without one it is its owner's, who manages it in chat. */
  source?: string;
}

const version = new Schema<Version>(
  {
    revision: String,
    description: String,
    personal: Boolean,
    written: String,
    secrets: String,
    answers: { type: [String], default: undefined },
  },
  { _id: false },
);

export const resourceSchema = new Schema<Resource>({
  _id: String,
  kind: String,
  name: String,
  key: String,
  orgId: String,
  ownerId: String,
  ownerName: String,
  active: Boolean,
  sharedWith: [String],
  listing: String,
  market: Schema.Types.Mixed,
  tickets: { type: [String], default: undefined },
  pending: Schema.Types.Mixed,
  answers: [String],
  latest: version,
  reviewed: version,
  needs: [String],
  source: String,
})
  .index({ ownerId: 1, orgId: 1, kind: 1, key: 1 }, { unique: true })
  .index({ kind: 1, key: 1 })
  .index({ sharedWith: 1 })
  .index({ "pending.review": 1 }, { sparse: true })
  .index({ tickets: 1 }, { sparse: true })
  .index({ listing: 1 }, { sparse: true });
