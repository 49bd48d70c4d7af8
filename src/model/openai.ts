import type { Config } from "../runtime/config.ts";
import type { Log } from "../runtime/log.ts";
import { Problem } from "../runtime/problem.ts";
import { withFallback } from "./fallback.ts";
import type { Model } from "./model.ts";
import { type Ask, chatServer } from "./server.ts";

type Settings = Config["model"];

const MAIN = {
  model: "DEPUTY_MODEL, DEPUTY_FAST_MODEL or the agent's model",
  url: "OPENAI_BASE_URL",
  key: "OPENAI_API_KEY",
};
const OWN_SERVER = { url: "DEPUTY_FALLBACK_BASE_URL", key: "DEPUTY_FALLBACK_API_KEY" };

/** The lines that `.env` lacks before a model can be called. */
export function missingModelSettings({ name, apiKey, baseUrl }: Settings): string[] {
  const server = ["OPENAI_API_KEY=<your key>", "# OPENAI_BASE_URL=<any other Chat Completions server>"];
  return [...(apiKey || baseUrl ? [] : server), ...(name ? [] : ["DEPUTY_MODEL=<the model's name>"])];
}

/** The main server, and the fallback model if there is one. A key goes only to the URL that it was set with. */
export function serversOf(settings: Settings, log: Log): { main: Ask; fallback?: Ask } {
  const { fallback, silenceMs } = settings;
  const main = chatServer(settings, MAIN, silenceMs, log);
  if (!fallback) return { main };
  const variables = { ...(fallback.server ? OWN_SERVER : MAIN), model: "DEPUTY_FALLBACK_MODEL" };
  const ask = chatServer(fallback.server ?? settings, variables, silenceMs, log);
  return { main, fallback: (request) => ask({ ...request, model: fallback.name }) };
}

/** Every model that the settings name, on any Chat Completions server. With none set, each call says what to set. */
export function openAiModel(settings: Settings, log: Log): Model {
  const { name = "", fastName = name, contextTokens } = settings;
  const lines = missingModelSettings(settings);
  const intro = "I have no model to think with yet. Add these lines to `.env` and restart me:";
  const missing = lines.length > 0 ? [intro, "```", ...lines, "```"].join("\n") : undefined;
  const { main, fallback } = serversOf(settings, log);
  const ask = fallback ? withFallback(main, fallback, log) : main;

  return {
    contextTokens,
    missing,
    async complete(request) {
      const model = request.model === "fast" ? fastName : request.model || name;
      let tokens = 0;
      const onTokens = (spent: number) => {
        tokens += spent;
      };
      try {
        if (missing) throw new Problem(missing);
        const { message, truncated } = await ask({ ...request, model, onTokens });
        return { message, truncated, tokens };
      } finally {
        request.onTokens?.(tokens);
      }
    },
  };
}
