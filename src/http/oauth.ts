import { type Context, Hono } from "hono";
import { html } from "hono/html";
import { secureHeaders } from "hono/secure-headers";
import { z } from "zod";
import { Problem } from "../runtime/problem.ts";
import type { Connections } from "../tools/personal/connections.ts";
import type { Link } from "../tools/personal/links.ts";
import { PATHS } from "../tools/personal/oauth/identity.ts";
import { bodyWithin } from "./body.ts";

const LARGEST_FORM = 32 * 1024;
const POLICY = {
  defaultSrc: ["'none'"],
  styleSrc: ["'unsafe-inline'"],
  frameAncestors: ["'none'"],
  formAction: ["'self'"],
};

/** What a provider sends a person back with, and what the page then posts. */
const answer = z.object({
  state: z.string().default(""),
  code: z.string().optional(),
  iss: z.string().optional(),
  error: z
    .string()
    .regex(/^\w{1,40}$/)
    .optional()
    .catch("error"),
  choice: z.string().optional(),
});

type Markup = ReturnType<typeof html>;

const page = (title: string, body: Markup) => html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Deputy</title>
<style>
  :root { color-scheme: light dark; font: 1.1rem/1.5 system-ui, sans-serif }
  body { max-width: 32rem; margin: 15vh auto; padding: 0 1rem; overflow-wrap: anywhere }
  button { font: inherit; padding: .4rem 1.2rem }
</style>
<h1>${title}</h1>
${body}
</html>`;

/** Anyone can choose a name, so the account's id comes with it. */
const whose = ({ clicker }: Link) =>
  html`<strong><bdi>${clicker.name}</bdi></strong> (<code>${clicker.account}</code>)`;
const service = ({ target }: Link) => html`<strong><bdi>${target.name}</bdi></strong> at ${new URL(target.url).host}`;
const notConnected = (why: string) => page("Not connected", html`<p>${why}</p>`);

function confirmation(link: Link, fields: Record<string, string | undefined>) {
  const hidden = Object.entries(fields).map(
    ([name, value]) => value && html`<input type="hidden" name="${name}" value="${value}">`,
  );
  return page(
    "Is this you?",
    html`<p>Whoever uses the chat account ${whose(link)} will be able to act as you in ${service(link)}.</p>
<p>Go on only if that account is yours, and you pressed Connect yourself. If someone sent you the link, cancel.</p>
<form method="post" action="callback">${hidden}
  <button name="choice" value="connect">Connect</button> <button name="choice" value="cancel">Cancel</button>
</form>`,
  );
}

/** A person is reading, so a `Problem` is a page too. */
const showing = (respond: (c: Context) => Promise<Response>) => (c: Context) => {
  c.header("cache-control", "no-store");
  return respond(c).catch((error) =>
    error instanceof Problem ? c.html(notConnected(error.message), 400) : Promise.reject(error),
  );
};

/**
 * The pages of a sign-in. No GET changes anything, so a link's preview cannot use it up. The question of whose account
 * this is comes after the provider, where it cannot be skipped: only the browser that signed in has the code to post.
 */
export function oauthRoutes(connections: Connections): Hono {
  const { identity } = connections;
  const routes = new Hono();
  if (!identity) return routes;

  const start = showing(async (c) =>
    c.redirect((await connections.link(c.req.param("state") ?? "")).authorization.url),
  );

  const ask = showing(async (c) => {
    const { state, code, iss, error = "no code" } = answer.parse(c.req.query());
    const link = await connections.link(state);
    if (!code) throw new Problem(`The provider did not grant access (${error}). Open the link again to retry.`);
    return c.html(confirmation(link, { state, code, iss }));
  });

  const decide = showing(async (c) => {
    const form = await bodyWithin(c, LARGEST_FORM);
    if (!form) return c.body(null, 413);
    const { state, code, iss, choice } = answer.parse(Object.fromEntries(new URLSearchParams(form.toString())));
    if (choice !== "connect" || !code) {
      await connections.cancel(state);
      return c.html(notConnected("Nothing was connected, and the link no longer works."));
    }
    const link = await connections.finish(state, { code, iss });
    const done = html`<p>${service(link)} is connected to ${whose(link)}. You can close this page and go back to the chat.</p>`;
    return c.html(page("Connected", done));
  });

  return routes
    .use("/oauth/*", secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false }))
    .get(PATHS.client, (c) => c.json({ client_id: identity.documentUrl, ...identity.metadata }))
    .get(`${PATHS.start}/:state`, start)
    .get(PATHS.callback, ask)
    .post(PATHS.callback, decide);
}
