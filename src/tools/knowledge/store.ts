import { type mongo, Schema } from "mongoose";
import { openCollection } from "../../runtime/mongo/collection.ts";
import type { Storage } from "../../runtime/storage.ts";
import type { Passage } from "./passage.ts";

export interface Progress {
  doing: "reading" | "embedding";
  done: number;
  total: number;
}

/** Something that could not be read, and why. */
export interface Trouble {
  name: string;
  reason: string;
  /** The key of the source, if it is one's. */
  source?: string;
}

export interface SegmentEntry {
  id: string;
  source: string;
  /** Whether there is no point in merging it with more. */
  full: boolean;
  /** The `termsFormat` that it was built with. */
  format: string;
  /** The embedding model, if it has the signs of its passages' vectors. */
  model?: string;
}

/** A knowledge base's index. A pass over the sources is named by the id of its run. */
export interface Base {
  _id: string;
  name: string;
  /** The pass that was last asked for. It alone may change this record, which fences off every earlier one. */
  wanted: string;
  /** The last pass to have published the small local sources. */
  started?: string;
  finished?: string;
  /** The tokenizer and the embedding model of the last pass that finished. */
  builtWith?: string;
  /** When the next pass is due. */
  dueAt: Date | null;
  /** What a search sees. Replacing this list is the one step that changes any answer. */
  segments: SegmentEntry[];
  progress?: Progress;
  /** Of whole sources, and of the embedding server. */
  troubles: Trouble[];
}

export interface StoredDocument {
  _id: string;
  base: string;
  source: string;
  name: string;
  version?: string;
  /** Made from the content. Its passages' ids are made from this, so storing them twice stores them once. */
  edition?: string;
  passages: number;
  /** Why it could not be read the last time. The rest then describes the last time that it could. */
  problem?: string;
}

export interface StoredPassage extends Passage {
  _id: string;
  base: string;
  edition: string;
  /** Its document's. */
  name: string;
  model?: string;
  vector?: mongo.Binary;
}

export interface StoredSegment {
  _id: string;
  base: string;
  passages: string[];
  terms: string;
  arrays: Record<"termEnds" | "postingEnds" | "postings" | "lengths" | "documents" | "signs", mongo.Binary>;
}

export const passageIdsOf = ({ edition, passages }: StoredDocument): string[] =>
  Array.from({ length: passages }, (_, at) => `${edition}/${at}`);

const { Mixed } = Schema.Types;

const baseSchema = new Schema<Base>({
  _id: String,
  name: String,
  wanted: String,
  started: String,
  finished: String,
  builtWith: String,
  dueAt: Date,
  segments: Mixed,
  progress: Mixed,
  troubles: Mixed,
}).index({ dueAt: 1 });

const documentSchema = new Schema<StoredDocument>({
  _id: String,
  base: String,
  source: String,
  name: String,
  version: String,
  edition: String,
  passages: Number,
  problem: String,
}).index({ base: 1, source: 1 });

const passageSchema = new Schema<StoredPassage>({
  _id: String,
  base: String,
  edition: String,
  name: String,
  locator: String,
  text: String,
  model: String,
  vector: Mixed,
}).index({ base: 1, edition: 1 });

const segmentSchema = new Schema<StoredSegment>({
  _id: String,
  base: String,
  passages: [String],
  terms: String,
  arrays: Mixed,
}).index({ base: 1 });

export type Store = Awaited<ReturnType<typeof openStore>>;

/** Documents and their passages are the truth. Segments are derived from them, and can always be built again. */
export async function openStore({ connection }: Storage) {
  const [bases, documents, passages, segments] = await Promise.all([
    openCollection(connection, "knowledge", baseSchema),
    openCollection(connection, "knowledgeDocuments", documentSchema),
    openCollection(connection, "knowledgePassages", passageSchema),
    openCollection(connection, "knowledgeSegments", segmentSchema),
  ]);
  return { bases: bases.raw, documents: documents.raw, passages: passages.raw, segments: segments.raw };
}

/** Keeps each query and each bulk write far below MongoDB's limit on a message. */
export function* batchesOf<T>(items: T[], size = 500): Generator<T[]> {
  for (let at = 0; at < items.length; at += size) yield items.slice(at, at + size);
}
