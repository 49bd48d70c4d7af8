import type { AgentServices } from "../agent/run-agent.ts";
import type { Approvals } from "../approval/approvals.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Runner } from "../durable/runner.ts";
import type { Identify } from "../identity/asker.ts";
import type { Directory } from "../identity/directory.ts";
import type { Audit } from "../ledger/audit.ts";
import type { Budgets } from "../ledger/budgets.ts";
import type { Rates } from "../ledger/rates.ts";
import type { Messenger } from "../messaging/messenger.ts";
import type { RequestAccess } from "../operations/access.ts";
import type { Authoring } from "../operations/authoring/authoring.ts";
import type { Vocabulary } from "../operations/builder/reference.ts";
import type { Market } from "../operations/market/market.ts";
import type { Oversight } from "../operations/oversight.ts";
import type { People } from "../operations/people/people.ts";
import type { RunOperations } from "../operations/runs.ts";
import type { Selections } from "../operations/selection.ts";
import type { Sessions } from "../operations/sessions.ts";
import type { Sharing } from "../operations/sharing/sharing.ts";
import type { Log } from "../runtime/log.ts";
import type { Secrets } from "../runtime/secrets.ts";
import type { Knowledge } from "../tools/knowledge/knowledge.ts";
import type { Connections } from "../tools/personal/connections.ts";
import type { WorkflowRuns } from "../workflow/runs.ts";
import type { ReadAttachments } from "./attachments.ts";
import type { Condensing } from "./condense.ts";
import type { Summaries } from "./summaries.ts";
import type { Turn, Turns } from "./turns.ts";

/** What turns, commands and clicks work with. */
export interface Chat {
  identify: Identify;
  directory: Directory;
  catalog: Catalog;
  selections: Selections;
  turns: Turns;
  summaries: Summaries;
  messenger: Messenger;
  agents: AgentServices;
  approvals: Approvals;
  connections: Connections;
  knowledge: Knowledge;
  runs: WorkflowRuns;
  runOperations: RunOperations;
  requestAccess: RequestAccess;
  authoring: Authoring;
  sharing: Sharing;
  market: Market;
  /** What manifests are made of, for the builder's reference. */
  vocabulary: Vocabulary;
  sessions: Sessions;
  secrets: Secrets;
  people: People;
  oversight: Oversight;
  audit: Audit;
  budgets: Budgets;
  rates: Rates;
  readAttachments: ReadAttachments;
  stored: Runner["stored"];
  signal: Runner["signal"];
  /** False if it has been retried before. */
  retryTurn(turn: Turn): Promise<boolean>;
  /** Has a conversation summarised by a run of its own, once for a turn. */
  condenseLater(turnId: string, round: Condensing): Promise<unknown>;
  log: Log;
}
