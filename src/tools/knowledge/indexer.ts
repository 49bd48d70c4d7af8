import { setTimeout as sleep } from "node:timers/promises";
import type { Catalog } from "../../catalog/catalog.ts";
import type { Resource } from "../../catalog/resource.ts";
import type { RunContext, Runner } from "../../durable/runner.ts";
import type { Embedder } from "../../model/embeddings.ts";
import { childOf } from "../../runtime/deadline.ts";
import { idOf, newId } from "../../runtime/ids.ts";
import type { Log } from "../../runtime/log.ts";
import { DURABLY } from "../../runtime/mongo/collection.ts";
import { KNOWLEDGE_BASE, type KnowledgeSpec } from "./kind.ts";
import type { Pass } from "./pass.ts";
import { publish } from "./publish.ts";
import { addMeaning, type FindDocuments, readSources } from "./reindex.ts";
import type { Base, Store } from "./store.ts";
import { termsFormat } from "./terms.ts";

export interface IndexerServices {
  store: Store;
  catalog: Catalog;
  runner: Runner;
  find: FindDocuments;
  embedder?: Embedder;
  log: Log;
}

const RUN_KIND = "index";
const PULSE_MS = 250;
const POLL_MS = 25;
/** How soon a source or an embedding server that failed is tried again, whatever `refresh` says. */
const RETRY_MS = 5 * 60_000;
const SUPERSEDED = new Error("a newer pass was asked for");
const GIVEN_UP = {
  name: "the index",
  reason: "Indexing was cut off again and again. The operator's log has the cause.",
};

const inMs = (ms: number) => (Number.isFinite(ms) ? new Date(Date.now() + ms) : null);

/** Decides when each knowledge base is indexed. A pass is a durable run, and each knowledge base has a lane. */
export function indexer({ store, catalog, runner, find, embedder, log }: IndexerServices) {
  const { bases } = store;
  const builtWith = idOf(termsFormat(), embedder?.model ?? "");
  let checkedBuild = false;

  /** The owner's newer revision and the reviewed one share an index, and each search picks its own sources. The reviewed one says how often they are read. */
  async function specOf({ latest, reviewed = latest }: Resource): Promise<KnowledgeSpec> {
    const specs = await Promise.all(
      [reviewed, latest].map((each) => catalog.revisions.read<KnowledgeSpec>(each.revision)),
    );
    const sources = new Map(specs.flatMap(({ sources }) => sources).map((source) => [source.key, source]));
    return { sources: [...sources.values()], refresh: specs[0]?.refresh };
  }

  async function drop(pass: Pass, wanted: string) {
    await store.documents.deleteMany({ base: pass.base });
    await publish(pass);
    await bases.deleteOne({ _id: pass.base, wanted }, DURABLY);
  }

  async function carryOut(pass: Pass, { id, doomed }: RunContext) {
    await pass.record({ progress: pass.progress });
    const [resource] = await catalog.active({ kind: KNOWLEDGE_BASE, _id: pass.base });
    if (!resource) return drop(pass, id);
    const { sources, refresh = Number.POSITIVE_INFINITY } = await specOf(resource);
    const troubles = doomed ? [GIVEN_UP] : await readSources(sources, find, pass, () => pass.record({ started: id }));
    if (embedder && !doomed) troubles.push(...(await addMeaning(embedder, pass)));
    if (troubles.length > 0) log.warn({ knowledgeBase: resource.name, troubles }, "part of the indexing failed");
    const dueAt = inMs(troubles.length > 0 && !doomed ? Math.min(refresh, RETRY_MS) : refresh);
    await pass.record({ started: id, finished: id, builtWith, troubles, dueAt });
  }

  const submit = runner.define<{ base: string }>(RUN_KIND, async ({ base }, run) => {
    const { signal, abort, detach } = childOf(run.signal);
    const pass: Pass = {
      store,
      base,
      signal,
      log,
      progress: { doing: "reading", done: 0, total: 0 },
      async record(fields) {
        signal.throwIfAborted();
        const { matchedCount } = await bases.updateOne({ _id: base, wanted: run.id }, { $set: fields }, DURABLY);
        if (matchedCount === 0) abort(SUPERSEDED);
        signal.throwIfAborted();
      },
    };
    // Besides showing progress, this is how a long pass learns that it should make way. Its failures abort or can wait.
    const pulse = setInterval(() => pass.record({ progress: pass.progress }).catch(() => {}), PULSE_MS);
    try {
      await carryOut(pass, run);
    } catch (error) {
      if (signal.reason !== SUPERSEDED) throw error;
    } finally {
      clearInterval(pulse);
      detach();
    }
  });

  /** Until its run is stored the knowledge base stays due, so a crash in between is made good. Safe to repeat. */
  async function start({ _id, wanted }: Pick<Base, "_id" | "wanted">) {
    await submit({ id: wanted, input: { base: _id }, lane: `${RUN_KIND}/${_id}`, opensLane: true });
    await bases.updateOne({ _id, wanted, finished: { $ne: wanted } }, { $set: { dueAt: null } });
  }

  return {
    /** Starts a pass over each knowledge base, or those in `only`, which ends any earlier one. That of one which is gone drops its index. */
    async follow(only?: string[]): Promise<void> {
      const active = await catalog.active({ kind: KNOWLEDGE_BASE });
      const names = new Map(active.map(({ _id, name }) => [_id, name]));
      const ids = [...new Set([...names.keys(), ...(await bases.distinct("_id"))])];
      const asking = ids
        .filter((id) => only?.includes(id) ?? true)
        .map(async (_id) => {
          const fields = { name: names.get(_id), wanted: newId(), dueAt: new Date() };
          const update = { $set: fields, $setOnInsert: { segments: [], troubles: [] } };
          await bases.updateOne({ _id }, update, { upsert: true, ...DURABLY });
          await start({ _id, wanted: fields.wanted });
        });
      await Promise.all(asking);
    },

    /** Starts the passes that are due. A process's first tick also starts those that its tokenizer or model calls for. */
    async tick(now = new Date()): Promise<void> {
      const due = { dueAt: { $lte: now } };
      const where = checkedBuild ? due : { $or: [due, { builtWith: { $ne: builtWith } }] };
      for (const base of await bases.find(where, { projection: { wanted: 1, finished: 1 } }).toArray()) {
        // A pass that is under way is left to finish, however short `refresh` is.
        const { _id, finished } = base;
        const wanted = base.wanted === finished ? newId() : base.wanted;
        const unchanged = { _id, wanted: base.wanted, finished: finished ?? { $exists: false } };
        const { matchedCount } = await bases.updateOne(unchanged, { $set: { wanted, dueAt: now } }, DURABLY);
        if (matchedCount > 0) await start({ _id, wanted });
      }
      checkedBuild = true;
    },

    /** Waits for the passes asked for so far: for their small local sources, or to their end. Takes up any that was left. */
    async settled({ small, signal }: { small: boolean; signal?: AbortSignal }): Promise<void> {
      const behind = { $expr: { $ne: ["$wanted", small ? "$started" : "$finished"] } };
      const asked = await bases.find(behind, { projection: { wanted: 1 } }).toArray();
      await Promise.all(asked.map(start));
      let waiting = asked.map(({ _id }) => _id);
      while (waiting.length > 0) {
        await runner.sweep([RUN_KIND]);
        await sleep(POLL_MS, undefined, { signal });
        waiting = await bases.distinct("_id", { _id: { $in: waiting }, ...behind });
      }
    },
  };
}
