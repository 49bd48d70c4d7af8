import { shorten } from "../../messaging/markdown/escape.ts";
import type { Base, Progress, Store, Trouble } from "./store.ts";

/** How a knowledge base's index stands. */
export interface IndexReport {
  id: string;
  name: string;
  documents: number;
  passages: number;
  /** Set while it is being indexed. */
  progress?: Progress;
  /** The sources and documents that could not be read. What was indexed of them before is still found. */
  troubles: Trouble[];
}

const MOST_NAMED = 20;
const NOT_BEGUN: Progress = { doing: "reading", done: 0, total: 0 };

async function reportOf({ documents }: Store, base: Base, sources?: string[]): Promise<IndexReport> {
  const within = { base: base._id, ...(sources && { source: { $in: sources } }) };
  const troubles = base.troubles.filter(({ source }) => !sources || !source || sources.includes(source));
  const [[totals], unread] = await Promise.all([
    documents
      .aggregate<Pick<IndexReport, "documents" | "passages">>([
        { $match: { ...within, passages: { $gt: 0 } } },
        { $group: { _id: null, documents: { $sum: 1 }, passages: { $sum: "$passages" } } },
      ])
      .toArray(),
    documents.find({ ...within, problem: { $exists: true } }, { sort: "name" }).toArray(),
  ]);
  return {
    id: base._id,
    name: base.name,
    documents: totals?.documents ?? 0,
    passages: totals?.passages ?? 0,
    progress: base.wanted === base.finished ? undefined : (base.progress ?? NOT_BEGUN),
    troubles: [...troubles, ...unread.map(({ name, problem = "" }) => ({ name, reason: problem }))],
  };
}

/** The reports of some knowledge bases, or of all, by name. `sources` narrows each to some of its sources' keys. */
export async function reportsOf(store: Store, ids?: string[], sources?: Map<string, string[]>): Promise<IndexReport[]> {
  const where = ids ? { _id: { $in: ids } } : {};
  const bases = await store.bases.find(where, { projection: { segments: 0 }, sort: "name" }).toArray();
  return Promise.all(bases.map((base) => reportOf(store, base, sources?.get(base._id))));
}

const counted = (count: number, noun: string) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A report as one line of plain text, without its knowledge base's name. It names at most `most` troubles. */
export function reportLine({ documents, passages, progress, troubles }: IndexReport, most = MOST_NAMED): string {
  const named = troubles
    .slice(0, most)
    .map(({ name, reason }) => `${name} (${shorten(reason, 200).replace(/\.$/, "")})`);
  if (troubles.length > most) named.push(`${troubles.length - most} more`);
  const unit = progress?.doing === "embedding" ? "passage" : "document";
  const parts = [
    `${counted(documents, "document")}, ${counted(passages, "passage")}`,
    progress && `${progress.doing} ${progress.done.toLocaleString("en")} of ${counted(progress.total, unit)}`,
    named.length > 0 && `could not read ${named.join(", ")}`,
  ];
  return parts.filter(Boolean).join("; ").replace(/\s+/g, " ");
}
