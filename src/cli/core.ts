import { openCatalog } from "../catalog/catalog.ts";
import { LEASE_MS, openRunner } from "../durable/runner.ts";
import { openDirectory } from "../identity/directory.ts";
import { openAudit } from "../ledger/audit.ts";
import { applier } from "../operations/apply/apply.ts";
import type { Config } from "../runtime/config.ts";
import type { Log } from "../runtime/log.ts";
import { openStorage, type StorageUse } from "../runtime/storage.ts";
import { openSchedules } from "../workflow/triggers/schedules.ts";
import { openToolkits } from "./toolkits.ts";

export type Core = Awaited<ReturnType<typeof openCore>>;

/** What every command needs: the database, and the kinds of resource. */
export async function openCore(config: Config, use: StorageUse, log: Log) {
  const storage = await openStorage(config.storage, use, log);
  const [runner, directory, catalog, audit] = await Promise.all([
    openRunner(storage, log, LEASE_MS, config.capacity),
    openDirectory(storage),
    openCatalog(storage),
    openAudit(storage),
  ]);
  const [schedules, kits] = await Promise.all([
    openSchedules(storage, catalog),
    openToolkits(config, { storage, catalog, runner, log }),
  ]);
  const follow = (only?: string[]) => Promise.all([schedules.follow(), kits.knowledge.follow(only)]);
  return {
    storage,
    runner,
    directory,
    catalog,
    schedules,
    kits,
    audit,
    follow,
    apply: applier({
      runner,
      directory,
      catalog,
      audit,
      follow,
      kinds: kits.kinds,
      env: config.env,
      outbound: kits.forNodes.outbound,
    }),
    async close() {
      await runner.stop();
      await kits.close();
      await storage.close();
    },
  };
}
