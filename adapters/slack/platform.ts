import type { Platform } from "../../src/messaging/port.ts";
import type { Finding } from "../../src/runtime/finding.ts";
import type { Log } from "../../src/runtime/log.ts";
import { Problem } from "../../src/runtime/problem.ts";
import { clientOptions, SlackApi } from "./api.ts";
import { NO_TRANSPORT, scopeFindings, tokenFault, tokenFinding } from "./diagnosis.ts";
import { dialect, pace } from "./dialect.ts";
import { createDirectory } from "./directory.ts";
import { downloads } from "./files.ts";
import { readHistory } from "./history.ts";
import { qualified } from "./ids.ts";
import { readInstallation, workspaceOf } from "./installation.ts";
import { intake } from "./intake.ts";
import { posts } from "./posts.ts";
import { responses } from "./responses.ts";
import { socketTransport } from "./socket.ts";
import type { Transport } from "./transport.ts";
import { uploads } from "./uploads.ts";
import { webhookTransport } from "./webhook.ts";

export interface SlackSettings {
  botToken: string;
  /** Selects Socket Mode. */
  appToken?: string;
  /** Checks signed HTTP requests, when there is no `appToken`. */
  signingSecret?: string;
  apiUrl?: string;
}

function fail({ subject, detail, fix }: Finding): never {
  throw new Problem(`${subject}: ${detail}. ${fix}`);
}

function transportFor({ appToken, signingSecret, apiUrl }: SlackSettings, log: Log): Transport | undefined {
  if (appToken) return socketTransport(appToken, clientOptions(apiUrl, log), log);
  return signingSecret ? webhookTransport(signingSecret) : undefined;
}

async function transportFinding({ appToken, signingSecret, apiUrl }: SlackSettings, log: Log): Promise<Finding> {
  if (appToken) {
    // This only asks for a URL. Connecting would take events away from a bot that is running.
    return new SlackApi(appToken, clientOptions(apiUrl, log)).apps.connections.open().then(
      () => ({ subject: "SLACK_APP_TOKEN", detail: "opens Socket Mode connections" }),
      (error: unknown) => tokenFault("SLACK_APP_TOKEN", error),
    );
  }
  const detail = "set; Slack tries it when you save a request URL that ends in /slack/events";
  return signingSecret ? { subject: "SLACK_SIGNING_SECRET", detail } : NO_TRANSPORT;
}

/** There is a `webhook` only without Socket Mode. It is to be served at POST /slack/events. */
export function slackPlatform(settings: SlackSettings, log: Log): Platform & Pick<Transport, "webhook"> {
  const api = new SlackApi(settings.botToken, clientOptions(settings.apiUrl, log));
  const workspace = workspaceOf(api);
  const directory = createDirectory(workspace);
  const transport = transportFor(settings, log);

  return {
    name: "slack",
    dialect,
    pace,
    webhook: transport?.webhook,

    async start(inbox) {
      if (!transport) fail(NO_TRANSPORT);
      const me = await workspace.installation().catch((error: unknown) => fail(tokenFault("SLACK_BOT_TOKEN", error)));
      if (!me.bot) fail(tokenFinding(me));
      for (const { detail, fix } of scopeFindings(me)) if (fix) log.warn(`${detail}. ${fix}`);
      const receive = intake(inbox, me, directory, log);
      await transport.start(receive).catch((error: unknown) => fail(tokenFault("SLACK_APP_TOKEN", error)));
    },
    stop: async () => transport?.stop(),
    connected: () => transport?.connected() ?? false,

    async home() {
      const { team } = await workspace.installation();
      return team && qualified(team);
    },
    profile: directory.profile,
    history: (place, span) => readHistory(workspace, directory, place, span),
    isExternal: directory.channels.isExternal,
    sees: directory.channels.sees,
    ...downloads(settings.botToken, settings.apiUrl),
    ...posts(workspace),
    ...uploads(workspace),
    ...responses(workspace),

    async diagnose() {
      const bot = await readInstallation(api).then(
        (me) => [tokenFinding(me), ...scopeFindings(me)],
        (error: unknown) => [tokenFault("SLACK_BOT_TOKEN", error)],
      );
      return [...bot, await transportFinding(settings, log)];
    },
  };
}
