import { type Context, Hono, type MiddlewareHandler } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import type { Me } from "../../console/views.ts";
import { PER_MINUTE } from "../../ledger/rates.ts";
import { isAdmin } from "../../operations/seats.ts";
import { LIFETIME_MS, type Session } from "../../operations/sessions.ts";
import { newId } from "../../runtime/ids.ts";
import { bodyOf } from "./request.ts";
import type { ConsoleServices, InOrg } from "./services.ts";

const LARGEST_SIGN_IN = 1024;

const signedOut = () =>
  new HTTPException(401, { message: "You are not signed in. Say `/agent console` in chat for a link." });

/** Sessions as cookies, and the check of who is asking that comes before every request. */
export function signInFor({ sessions, rates }: ConsoleServices) {
  const { protocol, pathname } = new URL(sessions.url);
  const secure = protocol === "https:";
  const name = secure ? "__Secure-deputy" : "deputy";
  const cookie = { path: pathname, httpOnly: true, sameSite: "Strict", secure } as const;

  async function pace(what: "console" | "commands", { account }: Session) {
    if ((await rates(what, account, { id: newId(), at: Date.now() })) === "within") return;
    const noun = what === "console" ? "requests" : "commands and clicks";
    throw new HTTPException(429, {
      message: `That is more than ${PER_MINUTE[what]} ${noun} in a minute. Please wait a moment.`,
    });
  }

  async function sessionOf(c: Context): Promise<Session> {
    const token = getCookie(c, name);
    const session = token ? await sessions.find(token) : undefined;
    if (!session) throw signedOut();
    // What changes anything counts as it would in chat. The editor checks its text at every pause in typing.
    await pace(c.req.method === "GET" || c.req.path.endsWith("/check") ? "console" : "commands", session);
    return session;
  }

  const requireMember: MiddlewareHandler<InOrg> = async (c, next) => {
    const session = await sessionOf(c);
    const asker = await sessions.holderIn(session, c.req.param("org") ?? "");
    if (!asker && !(await sessions.holder(session))) throw signedOut();
    if (!asker) throw new HTTPException(404, { message: "There is no such org, or you are not in it." });
    c.set("asker", asker);
    await next();
  };

  async function endSession(c: Context) {
    const token = getCookie(c, name);
    if (token) await sessions.end(token);
  }

  const routes = new Hono()
    .post("/session", async (c) => {
      const { token } = await bodyOf(c, z.strictObject({ token: z.string() }), LARGEST_SIGN_IN);
      const session = await sessions.signIn(token);
      if (!session) throw new HTTPException(403, { message: "This link has been used, or has expired." });
      await endSession(c);
      setCookie(c, name, session, { ...cookie, maxAge: LIFETIME_MS.session / 1000 });
      return c.json({});
    })
    .get("/session", async (c) => {
      const session = await sessionOf(c);
      const asker = await sessions.holder(session);
      if (!asker) throw signedOut();
      const orgs = asker.seats.map((seat) => ({ name: seat.org.name, role: seat.role, admin: isAdmin(seat) }));
      const home = (orgs.find((org) => org.name === session.org) ?? orgs[0])?.name ?? "";
      return c.json({ personId: asker.personId, name: asker.name, home, orgs } satisfies Me);
    })
    .delete("/session", async (c) => {
      await endSession(c);
      deleteCookie(c, name, cookie);
      return c.json({});
    });

  return { routes, requireMember };
}
