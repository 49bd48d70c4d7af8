import { approvalsOf } from "../approval/approvals.ts";
import { openApprovalStore } from "../approval/store.ts";
import { ownersStub } from "../catalog/stub.ts";
import { attachmentReader } from "../chat/attachments.ts";
import { confider } from "../chat/confide.ts";
import { openInbox } from "../chat/inbox.ts";
import { openMarks } from "../chat/marks.ts";
import { openSummaries } from "../chat/summaries.ts";
import { openTurns } from "../chat/turns.ts";
import { openReplicas } from "../durable/replicas.ts";
import { consoleRoutes } from "../http/console/services.ts";
import { oauthRoutes } from "../http/oauth.ts";
import { runRoutes } from "../http/runs.ts";
import { identifier } from "../identity/asker.ts";
import { openBudgets } from "../ledger/budgets.ts";
import { openRates } from "../ledger/rates.ts";
import { messengerFor, persist } from "../messaging/messenger.ts";
import type { Platform } from "../messaging/port.ts";
import type { Model } from "../model/model.ts";
import { openAiModel } from "../model/openai.ts";
import { accessRequests } from "../operations/access.ts";
import { openAuthoring } from "../operations/authoring/authoring.ts";
import { recordConnection } from "../operations/connection-audit.ts";
import { marketOf } from "../operations/market/market.ts";
import { oversightOf } from "../operations/oversight.ts";
import { openPeople } from "../operations/people/people.ts";
import { retention } from "../operations/retention.ts";
import { runOperations } from "../operations/runs.ts";
import { openSelections } from "../operations/selection.ts";
import { consoleUrl, openSessions } from "../operations/sessions.ts";
import { departures } from "../operations/sharing/departures.ts";
import { sharingOf } from "../operations/sharing/sharing.ts";
import type { Config } from "../runtime/config.ts";
import type { Log } from "../runtime/log.ts";
import { openConnections } from "../tools/personal/connections.ts";
import { workflowRuns } from "../workflow/runs.ts";
import type { Core } from "./core.ts";
import { packagePath } from "./package-path.ts";

/** Wires turns, approvals and workflows, and returns the three ways in: from chat, by HTTP and from the clock. */
export async function openServices(
  config: Config,
  core: Core,
  platforms: Platform[],
  stopping: AbortSignal,
  log: Log,
  watched = (model: Model) => model,
) {
  const { storage, runner, directory, catalog, schedules, kits, audit, follow } = core;
  const { toolkits, builtins, knowledge } = kits;
  const [selections, turns, store, budgets, rates, marks, summaries, replicas] = await Promise.all([
    openSelections(storage),
    openTurns(storage),
    openApprovalStore(storage),
    openBudgets(storage, config.limited),
    openRates(storage, config.limited),
    openMarks(storage),
    openSummaries(storage),
    openReplicas(storage),
  ]);
  const messenger = messengerFor(platforms, replicas);
  const identify = identifier(directory, {
    profile: (account, space, idle) =>
      persist(stopping, async () => messenger.find(space)?.profile(account, space, idle)),
    home: (account) => persist(stopping, async () => messenger.find(account)?.home()),
  });
  const model = watched(openAiModel(config.model, log));
  const agents = { toolkits, builtins, model, skillMode: config.skillMode, log };
  const approvals = approvalsOf({ store, messenger, directory, identify, audit }, runner, log);
  const { outbound } = kits.forNodes;
  const connections = await openConnections({
    ...{ storage, runner, messenger, outbound, publicUrl: config.publicUrl, log },
    onConnect: (target) => recordConnection(core, "connect", target),
  });
  const shared = { identify, directory, catalog, messenger, approvals, connections, agents, audit, budgets, log };
  const operating = { ...shared, storage, runner, kinds: kits.kinds, follow, knowledge, outbound };
  const [authoring, people] = await Promise.all([openAuthoring(operating), openPeople(operating)]);

  const forNodes = { ...kits.forNodes, confide: confider(messenger, turns) };
  const runs = workflowRuns({ ...shared, ...forNodes }, runner);

  const chat = {
    ...shared,
    selections,
    turns,
    summaries,
    knowledge,
    authoring,
    sharing: sharingOf(operating),
    market: marketOf(operating),
    vocabulary: { kinds: kits.kinds, types: kits.forNodes.types },
    sessions: await openSessions(operating, consoleUrl(config)),
    secrets: storage.secrets,
    people,
    runs,
    runOperations: runOperations(runs, approvals, audit),
    requestAccess: accessRequests(operating),
    stored: runner.stored,
    signal: runner.signal,
    rates,
    oversight: oversightOf(shared),
    readAttachments: attachmentReader(messenger),
  };
  const cron = () =>
    schedules.tick((workflow, { inputs }, id) =>
      runs.start({ id, workflow: ownersStub(workflow), inputs, trigger: "schedule" }),
    );

  const forConsole = {
    ...chat,
    types: forNodes.types,
    builtins,
    mcp: kits.mcp,
    assets: packagePath("dist", "console"),
  };

  return {
    inbox: { ...openInbox(chat, runner), marks },
    api: runRoutes({ runs, catalog, directory, apiToken: config.apiToken })
      .route("/", oauthRoutes(connections))
      .route("/", consoleRoutes(forConsole)),
    jobs: {
      sweep: { each: () => runner.sweep() },
      heartbeat: replicas.heartbeat,
      approvals: approvals.sweep,
      cron,
      departures: departures(operating),
      ...(config.retentionDays && { retention: retention(operating, config.retentionDays) }),
      refresh: kits.refresh,
    },
  };
}
