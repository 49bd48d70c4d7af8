// A Slack workspace on loopback: the Web API, response URLs, and events by Socket Mode or signed HTTP.
// Beside the usual people there is "outsider", who is from another company.
import { randomUUID } from "node:crypto";
import type { ChatStandIn } from "./chat.ts";
import { createFileHost } from "./chat-files.ts";
import { serve, sleep } from "./http.ts";
import { respond, scopeFor, webApi } from "./slack-api.ts";
import { httpDelivery, SIGNING_SECRET, socketDelivery } from "./slack-delivery.ts";
import { startUploads } from "./slack-files.ts";
import { people } from "./slack-people.ts";
import { APP, BOT, CHANNELS, createWorkspace, dmOf, groupId, TEAM, userId } from "./slack-workspace.ts";

const BOT_TOKEN = "xoxb-local";
const APP_TOKEN = "xapp-local";
const RETRIES = 3;
const SCOPES =
  `app_mentions:read channels:history channels:read chat:write commands files:read files:write groups:history groups:read
  im:history im:write mpim:history mpim:read usergroups:read users:read`.split(/\s+/);
/** The errors that mean a bug in the caller, rather than a state of the workspace. */
const MALFORMED = ["invalid_arguments", "invalid_blocks", "msg_too_long", "no_text", "unknown_method"];

function argumentsOf({ raw, headers }) {
  if (headers["content-type"]?.includes("json")) return JSON.parse(raw);
  const parsed = ([key, value]) => [
    key,
    ["blocks", "files", "metadata", "view"].includes(key) ? JSON.parse(value) : value,
  ];
  return Object.fromEntries(Array.from(new URLSearchParams(raw), parsed));
}

/** `ackMs` is how long Slack waits for an ack before it sends an event again, after the pauses in `retryMs`. */
export async function startSlack({
  transport = "socket",
  ackMs = 3000,
  retryMs = [0, ackMs / 3, (2 * ackMs) / 3],
} = {}) {
  const workspace = createWorkspace((event) => emit(event));
  const uploads = await startUploads(workspace, (fault) => slack.refused.push(fault));
  const methods = { ...webApi(workspace, () => `ws://127.0.0.1:${http.port}/link`), ...uploads.methods };
  const fileHost = createFileHost(() => http.url);
  const responseTargets = new Map();
  const rateLimits = new Map();
  let losing = false;
  let open = true;

  function call(method, args, token) {
    if (token !== BOT_TOKEN && token !== APP_TOKEN) return { error: "invalid_auth" };
    if ((token === APP_TOKEN) !== method.startsWith("apps.")) return { error: "not_allowed_token_type" };
    const needed = scopeFor(method, args, workspace);
    if (needed && !slack.scopes.includes(needed)) return { error: "missing_scope", needed };
    return (slack.answers[method] ?? methods[method])?.(args) ?? { error: "unknown_method" };
  }

  const http = await serve((request, response) => {
    const [, area, name] = request.path.split("/");
    if (area === "files") {
      const allowed = request.headers.authorization === `Bearer ${BOT_TOKEN}` && slack.scopes.includes("files:read");
      return fileHost.serve(request, response, allowed ? undefined : "login");
    }
    const [method, args] = [area === "respond" ? "response_url" : name, argumentsOf(request)];
    slack.calls.push({ method, args, at: Date.now() });
    if (rateLimits.has(method)) {
      response.statusCode = 429;
      response.setHeader("retry-after", Math.ceil(rateLimits.get(method)));
      rateLimits.delete(method);
      return { ok: false, error: "ratelimited" };
    }
    const result =
      area === "respond"
        ? { error: respond(workspace, responseTargets.get(name), args) }
        : call(method, args, request.headers.authorization?.replace("Bearer ", ""));
    if (MALFORMED.includes(result.error)) slack.refused.push(`${method}: ${result.error}`);
    if (area === "respond" && result.error) response.statusCode = result.error === "used_url" ? 404 : 400;
    response.setHeader("x-oauth-scopes", slack.scopes.join(","));
    if (losing && ["chat.postMessage", "files.completeUploadExternal"].includes(method)) {
      losing = false;
      response.destroy();
    }
    return { ok: !result.error, ...result };
  });
  const delivery =
    transport === "http" ? httpDelivery(() => slack.requestUrl, ackMs) : socketDelivery(http.server, ackMs);

  /** Resolves true once acknowledged. Only events are sent again. */
  async function deliver(type, payload, attempt = 0) {
    slack.unacked++;
    const acked = await delivery.send(type, payload, attempt);
    if (acked) slack.unacked--;
    if (acked || !open) return acked;
    if (type !== "events_api") slack.refused.push(`${type}: not acknowledged in time`);
    if (type !== "events_api" || attempt >= RETRIES) return false;
    await sleep(retryMs[attempt], undefined, { ref: false });
    slack.unacked--;
    return open && deliver(type, payload, attempt + 1);
  }

  function emit(event, attempt) {
    const channel_type = event.type === "message" ? ({ D: "im", G: "mpim" }[event.channel[0]] ?? "channel") : undefined;
    const payload = {
      type: "event_callback",
      api_app_id: APP,
      team_id: event.user === userId("outsider") ? "T0OTHER" : TEAM,
      context_team_id: TEAM,
      authorizations: [{ team_id: TEAM, user_id: BOT, is_bot: true, is_enterprise_install: false }],
      is_ext_shared_channel: event.channel === CHANNELS.at(-1),
      event_id: `Ev${event.type}${event.ts ?? workspace.nextTs()}`,
      event: { ...event, channel_type },
    };
    return deliver("events_api", payload, attempt);
  }

  function responseUrl(target) {
    const id = randomUUID();
    responseTargets.set(id, { ...target, uses: 0 });
    return `${http.url}/respond/${id}`;
  }

  const credential = transport === "http" ? { SLACK_SIGNING_SECRET: SIGNING_SECRET } : { SLACK_APP_TOKEN: APP_TOKEN };
  const slack = {
    name: "slack",
    env: { SLACK_API_URL: `${http.url}/api/`, SLACK_BOT_TOKEN: BOT_TOKEN, ...credential },
    space: `slack:${TEAM}`,
    channels: CHANNELS.map((id) => `slack:${id}`),
    refused: [],
    calls: [],
    account: (name) => `slack:${workspace.user(userId(name)).id}`,
    group: (name) => `slack:${groupId(name)}`,
    ...people({ workspace, emit, deliver, responseUrl, fileHost }),
    spoilDownloads: fileHost.spoil,
    files: (name) => uploads.sharedIn((channel) => (name ? channel === dmOf(userId(name)) : channel[0] !== "D")),
    rateLimitNext: (kind, seconds) =>
      void rateLimits.set(kind === "post" ? "chat.postMessage" : "chat.update", seconds),
    loseNextResponse() {
      losing = true;
    },
    async close() {
      open = false;
      for (const socket of delivery.sockets) socket.terminate();
      await Promise.all([http.close(), uploads.close()]);
    },

    /** Where signed requests go, with the transport "http". */
    requestUrl: undefined,
    /** The bot token's scopes. */
    scopes: [...SCOPES],
    /** Answers to give instead of the usual ones, by method. */
    answers: {},
    /** How many deliveries have had no ack. */
    unacked: 0,
    sockets: delivery.sockets,
    workspace,
    fileHost,
    emit,
  };
  return slack satisfies ChatStandIn;
}
