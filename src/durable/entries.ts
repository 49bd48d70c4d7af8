import { type mongo, Schema } from "mongoose";
import { batched } from "../runtime/batch.ts";
import type { Packed } from "../runtime/mongo/blobs.ts";
import { DURABLY, duplicatesIn, openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";
import { BOOKMARK, bookmarkIn } from "./bookmark.ts";

interface Entry {
  /** The run's id, a space, and the key. */
  _id: string;
  json: Packed;
}

/** A run's entries, each as JSON by its key. */
export type Stored = Map<string, string>;

/** One execution's claim to write. Once it has lost an insert, none of its later entries is written. */
export interface Pen {
  runId: string;
  lost: boolean;
}

/** The journals of all runs. Entries are only ever inserted. */
export interface Entries {
  /** All of a run's entries, or those with these keys. */
  read(runId: string, keys?: string[]): Promise<Stored>;
  /** Those whose keys begin with `prefix`. */
  under(runId: string, prefix: string): Promise<Stored>;
  /** All but those that bookmarks spare a resumed run. */
  toResume(runId: string): Promise<Stored>;
  /** Resolves once the entries are durable or, with `pen.lost` set, once one of them was found to exist. */
  append(pen: Pen, entries: [key: string, json: string][]): Promise<void>;
}

const schema = new Schema<Entry>({ _id: String, json: Schema.Types.Mixed });

/** Whatever follows a bookmark in its batch is fetched for nothing. */
const BATCH = 200;

type Span = { $gte: string; $lt: string };

/** The ids that begin with `start`, which ends in a space or a slash. */
const spanOf = (start: string): Span => ({ $gte: start, $lt: start.replace(/ $/, "!").replace(/\/$/, "0") });

export async function openEntries({ connection, blobs }: Storage): Promise<Entries> {
  const { raw } = await openCollection(connection, "journal", schema);

  // In order, so that what is stored of an execution is always a prefix of what it did.
  const insert = batched(async (writes: { pen: Pen; entries: Entry[] }[]) => {
    let rest = writes.flatMap(({ pen, entries }) => entries.map((entry) => ({ pen, entry })));
    for (;;) {
      rest = rest.filter(({ pen }) => !pen.lost);
      if (rest.length === 0) return writes;
      const documents = rest.map(({ entry }) => entry);
      const [at] = await raw.insertMany(documents, DURABLY).then(() => [], duplicatesIn);
      const loser = at === undefined ? undefined : rest[at];
      if (!loser) return writes;
      loser.pen.lost = true;
      rest = rest.slice(at);
    }
  });

  async function* found(runId: string, filter: mongo.Filter<Entry>, options?: mongo.FindOptions) {
    for await (const { _id, json } of raw.find(filter, options))
      yield [_id.slice(runId.length + 1), await blobs.unpack(json)] as const;
  }

  async function collect(runId: string, filter: mongo.Filter<Entry>): Promise<Stored> {
    const stored: Stored = new Map();
    for await (const [key, json] of found(runId, filter)) stored.set(key, json);
    return stored;
  }
  const under = (runId: string, prefix: string) => collect(runId, { _id: spanOf(`${runId} ${prefix}`) });

  /** Reads spans, which are in order, up to the first bookmark. Returns those that are then left to read. */
  async function readToBookmark(runId: string, spans: Span[], stored: Stored): Promise<Span[]> {
    const filter = { $or: spans.map((_id) => ({ _id })) };
    for await (const [key, json] of found(runId, filter, { sort: "_id", hint: "_id_", batchSize: BATCH })) {
      const bookmark = bookmarkIn(key, json);
      stored.set(bookmark ? bookmark.prefix + BOOKMARK : key, json);
      if (!bookmark) continue;
      const [id, loop] = [`${runId} ${key}`, `${runId} ${bookmark.prefix}`];
      const at = spans.findIndex(({ $gte, $lt }) => $gte <= id && id < $lt);
      // A colon sorts just after the digits.
      const rest = spans.slice(at).map((span, place) => (place === 0 ? { ...span, $gte: `${loop}:` } : span));
      return [
        ...bookmark.open
          .map((pass) => `${loop}${pass}/`)
          .sort()
          .map(spanOf),
        ...rest,
      ];
    }
    return [];
  }

  return {
    under,
    read: (runId, keys) =>
      keys ? collect(runId, { _id: { $in: keys.map((key) => `${runId} ${key}`) } }) : under(runId, ""),
    async toResume(runId) {
      const stored: Stored = new Map();
      let spans = [spanOf(`${runId} `)];
      while (spans.length > 0) spans = await readToBookmark(runId, spans, stored);
      return stored;
    },
    async append(pen, pairs) {
      const entries: Entry[] = [];
      for (const [key, json] of pairs)
        entries.push({ _id: `${pen.runId} ${key}`, json: await blobs.pack(json, pen.runId) });
      await insert({ pen, entries });
    },
  };
}
