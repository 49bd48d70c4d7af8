import type { Approvals } from "../approval/approvals.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Kind } from "../catalog/kind.ts";
import type { Runner } from "../durable/runner.ts";
import type { Identify } from "../identity/asker.ts";
import type { Directory } from "../identity/directory.ts";
import type { Audit } from "../ledger/audit.ts";
import type { Messenger } from "../messaging/messenger.ts";
import type { Log } from "../runtime/log.ts";
import type { Outbound } from "../runtime/outbound.ts";
import type { Storage } from "../runtime/storage.ts";
import type { Knowledge } from "../tools/knowledge/knowledge.ts";
import type { Connections } from "../tools/personal/connections.ts";

/** What the operations of members and admins work with. */
export interface Operating {
  storage: Storage;
  runner: Runner;
  directory: Directory;
  identify: Identify;
  catalog: Catalog;
  kinds: Kind[];
  /** Brings what derives from the catalog, such as schedules and indexes, up to date. Safe to repeat. */
  follow(only?: string[]): Promise<unknown>;
  outbound: Outbound;
  knowledge: Knowledge;
  connections: Connections;
  messenger: Messenger;
  approvals: Approvals;
  audit: Audit;
  log: Log;
}
