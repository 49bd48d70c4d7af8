// Metrics are taken here, around the parts as they are wired together, so that no part knows of them.
import type { Hono } from "hono";
import type { RunContext, Runner } from "../durable/runner.ts";
import { metricsRoute } from "../http/server.ts";
import type { Audit } from "../ledger/audit.ts";
import { type Platform, RateLimited, Undeliverable } from "../messaging/port.ts";
import type { Model } from "../model/model.ts";
import { createMetrics, type Metrics } from "../runtime/metrics.ts";
import type { Core } from "./core.ts";

/** What the services are given. */
export interface Watched {
  core: Core;
  platforms: Platform[];
  model?: (model: Model) => Model;
  routes: Hono[];
}

function watchedRunner(runner: Runner, { runs }: Metrics): Runner {
  const define = <Input>(kind: string, handle: (input: Input, context: RunContext) => Promise<void>) =>
    runner.define<Input>(kind, async (input, context) => {
      const stop = runs.startTimer({ kind });
      // A run that waits never returns, but the signal of every execution is aborted at its end.
      let outcome = "paused";
      context.signal.addEventListener("abort", () => stop({ outcome }));
      try {
        await handle(input, context);
        outcome = context.doomed ? "failed" : "ok";
      } catch (error) {
        outcome = "failed";
        throw error;
      }
    });
  return { ...runner, define };
}

const watchedModel = (model: Model, { modelCalls, tokens }: Metrics): Model => ({
  ...model,
  async complete(request) {
    const stop = modelCalls.startTimer();
    function onTokens(spent: number) {
      tokens.inc(spent);
      request.onTokens?.(spent);
    }
    try {
      const completion = await model.complete({ ...request, onTokens });
      stop({ outcome: "ok" });
      return completion;
    } catch (error) {
      stop({ outcome: request.signal.aborted ? "stopped" : "failed" });
      throw error;
    }
  },
});

function watchedPlatform(platform: Platform, { platformCalls }: Metrics): Platform {
  const timed =
    <Args extends unknown[], Result>(call: string, make: (...args: Args) => Promise<Result>) =>
    async (...args: Args) => {
      const stop = platformCalls.startTimer({ platform: platform.name, call });
      try {
        const result = await make.apply(platform, args);
        stop({ outcome: "ok" });
        return result;
      } catch (error) {
        const refusal = error instanceof Undeliverable ? "refused" : "failed";
        stop({ outcome: error instanceof RateLimited ? "rate_limited" : refusal });
        throw error;
      }
    };
  return {
    ...platform,
    post: timed("post", platform.post),
    edit: timed("edit", platform.edit),
    remove: timed("remove", platform.remove),
    upload: timed("upload", platform.upload),
    download: timed("download", platform.download),
    respond: timed("respond", platform.respond),
    openForm: timed("form", platform.openForm),
    history: timed("history", platform.history),
    profile: timed("profile", platform.profile),
    sees: timed("sees", platform.sees),
    isExternal: timed("external", platform.isExternal),
  };
}

const UNKNOWN = "outcome unknown";
const OUTCOMES = new Map(Object.entries({ ok: "ok", failed: "failed", [UNKNOWN]: "unknown" }));

function watchedAudit(audit: Audit, { toolCalls }: Metrics): Audit {
  const begun = new Set<string>();
  return {
    ...audit,
    record(deed) {
      if (deed.category !== "tool") return audit.record(deed);
      const { runId, key, orgId, result = "ok" } = deed;
      const id = `${runId} ${key} ${orgId}`;
      // A write is recorded as unknown before it is made, and again afterwards.
      if (!begun.delete(id) && result === UNKNOWN) begun.add(id);
      else toolCalls.inc({ outcome: OUTCOMES.get(result) ?? "refused" });
      return audit.record(deed);
    },
  };
}

export function watch(core: Core, platforms: Platform[], token: string): Watched {
  const metrics = createMetrics();
  metrics.gauge("runs", "Executions in this process, and runs queued for any process.", "state", core.runner.stats);
  metrics.gauge("platform_connected", "1 while a chat platform is connected.", "platform", async () =>
    Object.fromEntries(platforms.map((platform) => [platform.name, Number(platform.connected())])),
  );
  return {
    core: { ...core, runner: watchedRunner(core.runner, metrics), audit: watchedAudit(core.audit, metrics) },
    platforms: platforms.map((platform) => watchedPlatform(platform, metrics)),
    model: (model) => watchedModel(model, metrics),
    routes: [metricsRoute(metrics.registry, token)],
  };
}
