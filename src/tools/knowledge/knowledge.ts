import type { Catalog } from "../../catalog/catalog.ts";
import type { Stub } from "../../catalog/stub.ts";
import type { Runner } from "../../durable/runner.ts";
import type { Embedder } from "../../model/embeddings.ts";
import type { Log } from "../../runtime/log.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import type { Storage } from "../../runtime/storage.ts";
import { indexer } from "./indexer.ts";
import type { KnowledgeSpec } from "./kind.ts";
import type { FindDocuments } from "./reindex.ts";
import { reportsOf } from "./report.ts";
import { searcher } from "./search.ts";
import { findDocuments } from "./sources.ts";
import { uploadAt } from "./sources-uploads.ts";
import { openStore } from "./store.ts";
import { knowledgeToolkit } from "./toolkit.ts";

export interface KnowledgeServices {
  storage: Storage;
  catalog: Catalog;
  runner: Runner;
  outbound: Outbound;
  /** Without one, search is by words alone. */
  embedder?: Embedder;
  log: Log;
}

export type Knowledge = Awaited<ReturnType<typeof openKnowledge>>;

/** Knowledge bases: their index, the work that keeps it current, and the ways to search it. */
export async function openKnowledge({ storage, catalog, runner, outbound, embedder, log }: KnowledgeServices) {
  const store = await openStore(storage);
  const library = {
    search: searcher(store, catalog, embedder, log),
    reports: (ids?: string[]) => reportsOf(store, ids),
  };
  const find: FindDocuments = async ({ location, upload, guarded }, signal) =>
    upload ? [uploadAt(location, upload, catalog.uploads)] : findDocuments(location, outbound, signal, guarded);
  return {
    ...library,
    /** The reports of the revisions that someone gets, which tell nothing of the sources in an owner's draft. */
    async reportsOn(stubs: Stub[]) {
      const sources = new Map<string, string[]>();
      for (const { id, revision } of stubs)
        sources.set(
          id,
          (await catalog.revisions.read<KnowledgeSpec>(revision)).sources.map(({ key }) => key),
        );
      return reportsOf(store, [...sources.keys()], sources);
    },
    ...indexer({ store, catalog, runner, find, embedder, log }),
    toolkit: knowledgeToolkit(library),
  };
}
