import { Schema } from "mongoose";
import type { JournalAddress } from "../durable/journal.ts";
import type { Button } from "../messaging/card.ts";
import type { Address, Posted } from "../messaging/port.ts";

/** `skip` is for a write whose outcome is unknown: it went through, so it need not be sent again. */
export type Verdict = "approve" | "reject" | "skip";

/** What people are asked to decide. */
export interface Question {
  /** A few words, for lists. */
  title: string;
  /** Markdown. */
  text: string;
  /** Audiences. Whoever holds one at the moment of their click may decide. */
  approvers: string[];
  /** How many must approve. One rejection fails it. */
  quorum?: number;
  /** The id of a person who may not approve, since it is their own run or request. */
  barred?: string;
  timeoutMs: number;
  remindMs?: number;
  /** The JSON of the fields that an approver fills in. */
  form?: string;
  /** Asks about a write that was cut off, with buttons to suit. */
  unknownOutcome?: boolean;
  /** Leads to what the card cannot hold. */
  more?: Button;
}

export interface Vote {
  /** The run of the click, so that a click which is resumed knows its own vote. */
  id: string;
  personId: string;
  account: string;
  name: string;
  verdict: Verdict;
  reason?: string;
  /** The JSON of the form's answers. */
  answers?: string;
}

export type Status = "open" | "approved" | "rejected" | "skipped" | "expired" | "withdrawn";

export interface Decision {
  status: Status;
  votes: Vote[];
}

/** One posted card. */
export interface Copy {
  to: Address;
  posted: Posted;
  /** The approvers whom it was posted for. */
  notify: string[];
}

export interface Approval extends Question, Decision {
  _id: string;
  /** The wait that the decision ends. */
  address: JournalAddress;
  copies: Copy[];
  askedAt: Date;
  expiresAt: Date;
  /** While open, the next reminder or the expiry. Once closed, it stays set until the decision has been delivered. */
  dueAt?: Date;
}

export const approvalSchema = new Schema<Approval>({
  _id: String,
  address: { runId: String, key: String },
  title: String,
  text: String,
  approvers: [String],
  quorum: Number,
  barred: String,
  timeoutMs: Number,
  remindMs: Number,
  form: String,
  unknownOutcome: Boolean,
  more: Schema.Types.Mixed,
  status: String,
  votes: Schema.Types.Mixed,
  copies: Schema.Types.Mixed,
  askedAt: Date,
  expiresAt: Date,
  dueAt: Date,
})
  .index({ dueAt: 1 }, { sparse: true })
  .index({ "address.runId": 1 })
  .index({ approvers: 1, status: 1, askedAt: -1 });

/** The rule of a vote. */
export function statusAfter(votes: Vote[], quorum = 1): Status {
  if (votes.some(({ verdict }) => verdict === "reject")) return "rejected";
  if (votes.some(({ verdict }) => verdict === "skip")) return "skipped";
  return votes.length >= quorum ? "approved" : "open";
}
