import { type Platform, RateLimited } from "../../src/messaging/port.ts";
import { leanFetch } from "../../src/runtime/lean-fetch.ts";
import { DEFAULT_WAIT_SECONDS, Refusal, TIMEOUT_MS, tolerate } from "./api.ts";
import { type Drawing, drawForm, sendCard } from "./draw.ts";
import { type Handle, packHandle, unpackHandle } from "./handle.ts";
import type { Workspace } from "./installation.ts";

/** False when the URL is spent: it lasts for five uses and 30 minutes. It is a secret, so no error names it. */
async function postToResponseUrl(url: string, body: object): Promise<boolean> {
  const response = await leanFetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const { ok, status, headers } = response;
  if (status === 429) throw new RateLimited((Number(headers.get("retry-after")) || DEFAULT_WAIT_SECONDS) * 1000);
  if (!ok && (await response.text()).includes("invalid_blocks")) throw new Refusal("a response", "invalid_blocks");
  if (status >= 500) throw new Error(`Slack answered a response with HTTP ${status}`);
  return ok;
}

/** What only one person sees: ephemeral messages and forms. */
export function responses({ api, installation }: Workspace): Pick<Platform, "respond" | "openForm"> {
  /** A response URL comes first: it works where the bot is not a member, and nothing else replaces an ephemeral. */
  async function whisper({ channel, user, thread, responseUrl, clicked }: Handle, drawing: Drawing, replace: boolean) {
    const manner =
      replace && clicked
        ? { replace_original: true }
        : { replace_original: false, response_type: "ephemeral", thread_ts: thread };
    if (responseUrl && (await postToResponseUrl(responseUrl, { ...drawing, ...manner }))) return;
    await api.chat.postEphemeral({ channel, user, thread_ts: thread, ...drawing });
  }

  return {
    async respond(packed, card, replace) {
      const handle = unpackHandle(packed);
      await sendCard(card, (drawing) => whisper(handle, drawing, replace), handle.thread);
    },

    async openForm(packed, form) {
      const { triggerId, ...handle } = unpackHandle(packed);
      if (!triggerId) return false;
      const takesFiles = (await installation()).scopes?.includes("files:read") ?? true;
      const opened = await api.views
        .open({ trigger_id: triggerId, view: drawForm(form, packHandle(handle), takesFiles) })
        .catch(tolerate("expired_trigger_id", "exchanged_trigger_id"));
      return opened !== undefined;
    },
  };
}
