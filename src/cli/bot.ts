import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Hono } from "hono";
import { startTimers } from "../durable/timers.ts";
import { healthRoutes, noMetricsRoute, serveHttp } from "../http/server.ts";
import type { ApplyOptions } from "../operations/apply/apply.ts";
import type { Config } from "../runtime/config.ts";
import type { Log } from "../runtime/log.ts";
import type { Core } from "./core.ts";
import type { Connectable } from "./platforms.ts";
import { openServices } from "./services.ts";
import type { Watched } from "./watch.ts";

const PING_TIMEOUT_MS = 2000;
/** How long the start waits for MCP servers to list their tools. Slower ones join when they have. */
const WARMING_MS = 5000;

export interface BotSetup {
  platforms: Connectable[];
  manifests?: string;
  amend?: ApplyOptions["amend"];
  prune?: boolean;
  routes?: Hono[];
}

async function applyAtStart({ apply }: Core, { manifests, amend, prune }: BotSetup, log: Log) {
  if (!manifests) return;
  const { changes, warnings } = await apply([manifests], { amend, prune });
  for (const warning of warnings) log.warn(warning);
  for (const { what, kind, name } of changes) {
    if (what === "left over")
      log.warn(`${kind} ${name} is in use but no longer in the manifests. \`deputy apply --prune\` removes it.`);
  }
  log.info(
    { changed: changes.filter(({ what }) => what === "created" || what === "updated").length },
    "manifests applied",
  );
}

/** With no token to read them by, metrics are neither loaded nor taken. */
const watchedIfWanted = async ({ metricsToken }: Config, core: Core, platforms: Connectable[]): Promise<Watched> =>
  metricsToken
    ? (await import("./watch.ts")).watch(core, platforms, metricsToken)
    : { core, platforms, routes: [noMetricsRoute()] };

/** The running bot. `stop` may be called at any time, and undoes as much as has been started. */
export function startBot(config: Config, core: Core, setup: BotSetup, log: Log) {
  const { platforms, routes = [] } = setup;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const undo: (() => Promise<unknown>)[] = [];
  let http: Awaited<ReturnType<typeof serveHttp>> | undefined;
  let applied = false;

  async function waitingFor(): Promise<string[]> {
    // A member that has stepped down still answers a ping, but could store no message.
    const asking = core.storage.db.command({ hello: 1 }).catch(() => undefined);
    // The driver's own timeout does not end a call to a server that is frozen.
    const hello = await Promise.race([asking, sleep(PING_TIMEOUT_MS, undefined, { ref: false })]);
    if (stopping.signal.aborted) return ["shutdown"];
    const offline = platforms.filter((platform) => !platform.connected()).map(({ name }) => name);
    return [...(hello?.isWritablePrimary ? [] : ["database"]), ...(applied ? [] : ["manifests"]), ...offline];
  }

  async function start() {
    const webhooks = platforms.flatMap(({ name, webhook }) =>
      webhook ? new Hono().post(`/${name}/events`, (c) => webhook(c.req.raw)) : [],
    );
    const watched = await watchedIfWanted(config, core, platforms);
    const { inbox, api, jobs } = await openServices(
      config,
      watched.core,
      watched.platforms,
      stopping.signal,
      log,
      watched.model,
    );
    http = await serveHttp(
      [healthRoutes(waitingFor), ...watched.routes, api, ...webhooks, ...routes],
      config.http,
      log,
    );
    await applyAtStart(core, setup, log);
    const warming = core.kits.warm();
    await core.kits.knowledge.settled({ small: true, signal: stopping.signal });
    await Promise.race([warming, sleep(WARMING_MS, undefined, { ref: false })]);
    applied = true;

    stopping.signal.throwIfAborted();
    undo.push(...platforms.map((platform) => () => platform.stop()));
    const connections = platforms.map((platform) =>
      platform.start(inbox).then(() => log.info(`connected to ${platform.name}`)),
    );
    // One platform that is slow to connect must not keep the other's interrupted turns waiting.
    if (connections.length > 0) await Promise.race(connections);
    const timers = startTimers(core.storage, jobs, log);
    undo.push(async () => (await timers).stop());
    await Promise.all([timers, ...connections]);
  }

  return {
    ready: start(),
    async stop() {
      const handedOver = core.runner.stop();
      stopping.abort(new Error("the process is stopping"));
      for (const step of undo.splice(0).reverse())
        await step().catch((err) => log.warn({ err }, "stopping went wrong"));
      // Last, so that a probe hears "alive, and not ready" while a write that is under way is seen through.
      await handedOver.finally(() => http?.close());
    },
  };
}
