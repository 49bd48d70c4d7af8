import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono, type MiddlewareHandler } from "hono";
import type { Registry } from "prom-client";
import type { Config } from "../runtime/config.ts";
import type { Log } from "../runtime/log.ts";
import { messageOf, Problem } from "../runtime/problem.ts";
import { sameSecret } from "../runtime/secrets.ts";

/** What is not ready yet, such as "manifests" or "slack". */
export type Readiness = () => Promise<string[]>;

export function healthRoutes(waitingFor: Readiness): Hono {
  return new Hono()
    .get("/healthz", (c) => c.json({ ok: true }))
    .get("/readyz", async (c) => {
      const pending = await waitingFor();
      return pending.length === 0 ? c.json({ ok: true }) : c.json({ ok: false, waitingFor: pending }, 503);
    });
}

/** Admits only a request that bears `token`, which is the value of `variable`. With no token, it admits nobody. */
export const requireToken =
  (variable: string, token?: string): MiddlewareHandler =>
  async (c, next) => {
    const [, given = ""] = /^bearer +(.+)$/i.exec(c.req.header("authorization") ?? "") ?? [];
    if (token && sameSecret(given, token)) return next();
    return c.json({ error: `Send ${variable} as a bearer token.` }, 401, { "www-authenticate": "Bearer" });
  };

/** This port may be open to the world, for webhooks, and behind a proxy every caller looks local. Hence a token. */
export const metricsRoute = (registry: Registry, token: string): Hono =>
  new Hono().get("/metrics", requireToken("DEPUTY_METRICS_TOKEN", token), async (c) =>
    c.text(await registry.metrics(), 200, { "content-type": registry.contentType }),
  );

export const noMetricsRoute = (): Hono =>
  new Hono().get("/metrics", (c) => c.json({ error: "Set DEPUTY_METRICS_TOKEN to turn metrics on." }, 404));

export async function serveHttp(routes: Hono[], { host, port }: Config["http"], log: Log) {
  const app = new Hono().onError((err, c) => {
    if (err instanceof Problem) return c.json({ error: err.message }, 400);
    log.error({ err, path: c.req.routePath }, "a request failed");
    return c.json({ error: "Something went wrong. The log has the cause." }, 500);
  });
  for (const each of routes) app.route("/", each);
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), "listening").catch((cause) => {
    throw new Problem(`PORT: cannot listen on ${host}:${port} (${messageOf(cause)}). Choose another PORT or HOST.`, {
      cause,
    });
  });
  return {
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
