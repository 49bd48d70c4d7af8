// A folder of documents, a database, and as many of Deputy's processes as a test starts.

import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, afterEach, beforeAll } from "vitest";
import { openCatalog } from "../../src/catalog/catalog.ts";
import { ownersStub } from "../../src/catalog/stub.ts";
import { openRunner } from "../../src/durable/runner.ts";
import { createOutbound } from "../../src/runtime/outbound.ts";
import { knowledgeKind } from "../../src/tools/knowledge/kind.ts";
import { openKnowledge } from "../../src/tools/knowledge/knowledge.ts";
import { operatorsCompiler } from "../support/compiler.ts";
import { newDatabase, openTestStorage, recordingLog } from "../support/database.ts";
import { serve } from "../support/http.ts";

export const { signal } = new AbortController();

export function useLibrary() {
  const env = newDatabase();
  const outbound = createOutbound([]);
  let closers = [];
  let [storage, catalog, folder] = [];

  const rig = {
    bot: undefined,
    path: (name) => join(folder, name),
    count: (collection) => storage.db.collection(collection).countDocuments(),
    collection: (name) => storage.db.collection(name),

    async write(files) {
      for (const [name, content] of Object.entries(files)) {
        await mkdir(dirname(rig.path(name)), { recursive: true });
        await writeFile(rig.path(name), content);
      }
    },
    async serve(handle) {
      const server = await serve(handle);
      closers.push(server.close);
      return server;
    },
    /** Another process on the same database. It lasts until the end of the test. */
    async start(embedder = undefined) {
      const { log, lines } = recordingLog();
      const own = await openTestStorage(env);
      const [runner, itsCatalog] = await Promise.all([openRunner(own, log), openCatalog(own)]);
      const knowledge = await openKnowledge({ storage: own, catalog: itsCatalog, runner, outbound, embedder, log });
      closers.unshift(() => runner.stop().then(own.close));
      return {
        ...{ ...knowledge, runner, logged: lines },
        async index() {
          await knowledge.follow();
          await knowledge.settled({ small: false });
          // Until its run has ended this process holds the lane, and would take up another's next pass.
          await runner.idle();
        },
        sources: async (stubs, query) =>
          (await knowledge.search([stubs].flat(), query, 20, signal)).map(({ source }) => source),
      };
    },
    /** Puts a knowledge base in the catalog, and gives its stub. */
    async define(name, keys, fields = {}) {
      const { spec } = await knowledgeKind.compile(knowledgeKind.keys.parse(keys), operatorsCompiler({ folder }));
      const draft = catalog.revisions.draft(name, spec);
      const latest = { revision: draft.id, description: `About ${name}` };
      const names = { _id: name, name, key: name, orgId: "acme", ownerId: "acme", ownerName: "acme" };
      const resource = { ...names, kind: knowledgeKind.name, active: true, latest, ...fields };
      await catalog.revisions.store([draft]);
      await catalog.write({ resources: [resource], removedResources: [] });
      return ownersStub({ ...resource, reviewed: resource.latest });
    },
    remove: (name) => catalog.write({ resources: [], removedResources: [name] }),
  };

  beforeAll(async () => {
    storage = await openTestStorage(env);
    [catalog, folder] = await Promise.all([openCatalog(storage), mkdtemp(join(tmpdir(), "deputy-"))]);
    rig.bot = await rig.start();
    const lasting = closers;
    closers = [];
    return () => Promise.all(lasting.map((close) => close()));
  });
  afterEach(async () => {
    for (const close of closers.splice(0)) await close();
    await rig.bot.runner.idle();
    const data = (await storage.db.collections()).filter(({ collectionName }) => collectionName !== "meta");
    await Promise.all(data.map((each) => each.deleteMany()));
    await rm(folder, { recursive: true, force: true });
  });
  afterAll(() => Promise.all([outbound.close(), storage.close()]));
  return rig;
}
