import { type Context, Hono } from "hono";
import { csrf } from "hono/csrf";
import { html } from "hono/html";
import { HTTPException } from "hono/http-exception";
import { NONCE, secureHeaders } from "hono/secure-headers";
import { Busy } from "../../durable/queue.ts";
import { Problem } from "../../runtime/problem.ts";
import { ASSETS, assetFrom } from "./assets.ts";
import { overviewRoutes } from "./overview.ts";
import { runRoutes } from "./runs.ts";
import type { ConsoleServices, InOrg } from "./services.ts";
import { signInFor } from "./sign-in.ts";
import { workflowRoutes } from "./workflows.ts";

const POLICY = {
  defaultSrc: ["'none'"],
  scriptSrc: ["'self'"],
  // The code editor adds a style sheet, and finds the nonce on the page's script.
  styleSrc: ["'self'", NONCE],
  connectSrc: ["'self'"],
  imgSrc: ["data:"],
  baseUri: ["'none'"],
  formAction: ["'none'"],
  frameAncestors: ["'none'"],
};
const ICON = encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#5b6cf0" d="M8 0l2 6 6 2-6 2-2 6-2-6-6-2 6-2z"/></svg>',
);

/** The same for everyone. Its addresses are relative, so it works behind any path prefix. */
const page = (nonce?: string) => html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>Deputy</title>
<link rel="icon" href="data:image/svg+xml,${ICON}">
<link rel="stylesheet" href="index.css">
<script type="module" src="index.js" nonce="${nonce}"></script>
<div id="root"><noscript>The console needs JavaScript.</noscript></div>
</html>`;

function explain(error: Error, c: Context): Response {
  if (error instanceof HTTPException)
    return c.json({ error: error.message || "That came from another site." }, error.status);
  if (!(error instanceof Problem)) throw error;
  return c.json({ error: error.message, field: error.path[0] }, error instanceof Busy ? 429 : 400);
}

/** The console's page, its assets and its API, under `/console`. */
export function consoleApp(services: ConsoleServices): Hono {
  const { routes: sessionRoutes, requireMember } = signInFor(services);
  const inOrg = new Hono<InOrg>()
    .use(requireMember)
    .route("/", workflowRoutes(services))
    .route("/", runRoutes(services))
    .route("/", overviewRoutes(services));
  const api = new Hono()
    // A browser sends JSON to another origin only after a preflight, which nothing here answers. This stops the rest.
    .use(csrf({ origin: new URL(services.sessions.url).origin }))
    .route("/", sessionRoutes)
    .route("/orgs/:org", inOrg);

  const app = new Hono().onError(explain).notFound((c) => c.json({ error: "There is no such page." }, 404));
  app.use(secureHeaders({ contentSecurityPolicy: POLICY, xFrameOptions: "DENY", strictTransportSecurity: false }));
  for (const [name, type] of Object.entries(ASSETS))
    app.get(`/console/${name}`, assetFrom(services.assets, name, type));
  return app
    .use((c, next) => {
      c.header("cache-control", "no-store");
      return next();
    })
    .get("/console", (c) => c.redirect("console/"))
    .get("/console/", (c) => c.html(page(c.get("secureHeadersNonce"))))
    .route("/console/api", api);
}
