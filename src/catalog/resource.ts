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
  /** In the Market. */
  listed: boolean;
  /** Where it may be answered in the open though not everyone sees it: channels, or `public` for all. */
  answers: string[];
  /** What the owner gets. */
  latest: Version;
  /** What everyone else gets. Set whenever it is shared or listed. */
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
  listed: Boolean,
  answers: [String],
  latest: version,
  reviewed: version,
  needs: [String],
  source: String,
})
  .index({ ownerId: 1, orgId: 1, kind: 1, key: 1 }, { unique: true })
  .index({ kind: 1, key: 1 })
  .index({ sharedWith: 1 });
