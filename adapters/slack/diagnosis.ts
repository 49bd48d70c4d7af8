import { webApi } from "@slack/bolt";
import type { Finding } from "../../src/runtime/finding.ts";
import { messageOf } from "../../src/runtime/problem.ts";
import { Refusal } from "./api.ts";
import type { Installation } from "./installation.ts";

/** What stops working without each of the bot's scopes. manifests/slack.yaml asks for exactly these. */
export const SCOPES = {
  "app_mentions:read": "hear the mention that invites it to a channel",
  "channels:history": "read threads in public channels",
  "channels:read": "tell who is in a public channel, or whether it is shared",
  "chat:write": "answer",
  commands: "offer /agent",
  "files:read": "read the files that people send",
  "files:write": "attach files and charts",
  "groups:history": "read threads in private channels",
  "groups:read": "tell who is in a private channel, or whether it is shared",
  "im:history": "read its DMs",
  "im:write": "attach a file in a DM, or find a DM that it sent just before a crash",
  "mpim:history": "read group DMs",
  "mpim:read": "tell who is in a group DM, or whether it is shared",
  "usergroups:read": "follow user groups",
  "users:read": "tell members from guests",
};
const OPTIONAL_SCOPES: (keyof typeof SCOPES)[] = ["files:read", "files:write", "usergroups:read"];

const APPS = "At https://api.slack.com/apps open your app";
const WHERE_TO_FIND = {
  SLACK_BOT_TOKEN: `${APPS}, then OAuth & Permissions, and copy the Bot User OAuth Token (xoxb-…).`,
  SLACK_APP_TOKEN: `${APPS}, then Basic Information, and generate an app-level token (xapp-…) with connections:write.`,
};

export const NO_TRANSPORT: Finding = {
  subject: "SLACK_APP_TOKEN",
  detail: "not set, and neither is SLACK_SIGNING_SECRET, so Slack has no way to reach Deputy",
  fix: WHERE_TO_FIND.SLACK_APP_TOKEN,
};

/** Why a call made with the token in `subject` failed. */
export function tokenFault(subject: keyof typeof WHERE_TO_FIND, error: unknown): Finding {
  const code = error instanceof webApi.WebAPIPlatformError ? error.data.error : error instanceof Refusal && error.code;
  if (code && /^\w+$/.test(code)) return { subject, detail: `Slack refused it (${code})`, fix: WHERE_TO_FIND[subject] };
  // The socket client gives no reason when a connection closes before Slack's greeting.
  const cause = code ? "the answer was not Slack's" : messageOf(error ?? "the connection closed");
  const fix = "Check the network, and that SLACK_API_URL is unset or ends in /api/.";
  return { subject, detail: `could not be tried (${cause})`, fix };
}

export function tokenFinding({ bot, name, teamName }: Installation): Finding {
  const subject = "SLACK_BOT_TOKEN";
  if (bot) return { subject, detail: `@${name} in ${teamName}` };
  return { subject, detail: "is a person's token, not a bot's", fix: WHERE_TO_FIND[subject] };
}

export function scopeFindings({ scopes }: Installation): Finding[] {
  const subject = "Slack scopes";
  if (!scopes) return [{ subject, detail: "not checked, since the answer did not list them" }];
  const missing = Object.entries(SCOPES).filter(([scope]) => !scopes.includes(scope));
  if (!missing.length) return [{ subject, detail: "all granted" }];
  return missing.map(([scope, use]) => ({
    subject,
    detail: `without ${scope} Deputy cannot ${use}`,
    fix: `${APPS}, then OAuth & Permissions, add ${scope} to the Bot Token Scopes, and reinstall the app.`,
    advice: OPTIONAL_SCOPES.some((optional) => optional === scope),
  }));
}
