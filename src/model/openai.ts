import type { Config } from "../runtime/config.ts";
import type { Log } from "../runtime/log.ts";
import { messageOf, Problem } from "../runtime/problem.ts";
import { clientFor } from "./client.ts";
import { type Failure, failureOf, SILENT } from "./failure.ts";
import type { Model } from "./model.ts";
import { withRetries } from "./retry.ts";
import { readCompletion } from "./stream.ts";
import { tokensSpent } from "./usage.ts";

export class ModelProblem extends Problem {
  /** What the server said and how to mend it, for the operator alone. */
  readonly diagnosis: { detail: string; fix: string };

  constructor({ told, fix }: Failure, detail: string) {
    super(told);
    this.diagnosis = { detail, fix };
  }
}

/** The lines that `.env` lacks before a model can be called. */
export function missingModelSettings({ name, apiKey, baseUrl }: Config["model"]): string[] {
  const server = ["OPENAI_API_KEY=<your key>", "# OPENAI_BASE_URL=<any other Chat Completions server>"];
  return [...(apiKey || baseUrl ? [] : server), ...(name ? [] : ["DEPUTY_MODEL=<the model's name>"])];
}

/** Any Chat Completions server. With none set, each call says what to set. */
export function openAiModel(settings: Config["model"], log: Log): Model {
  const { name = "", apiKey, silenceMs, contextTokens } = settings;
  const missing = missingModelSettings(settings);
  if (missing.length > 0) {
    const told = [
      "I have no model to think with yet. Add these lines to `.env` and restart me:",
      "```",
      ...missing,
      "```",
    ].join("\n");
    return {
      contextTokens,
      missing: told,
      async complete({ onTokens }) {
        onTokens?.(0);
        throw new Problem(told);
      },
    };
  }
  const client = clientFor(settings);

  return {
    contextTokens,
    async complete(asked) {
      const { messages, tools, noCalls, onText, onTokens, signal } = asked;
      if (signal.aborted) onTokens?.(0);
      signal.throwIfAborted();
      const request = new AbortController();
      const abort = () => request.abort();
      const silence = setTimeout(abort, silenceMs);
      signal.addEventListener("abort", abort);
      const offered = tools.map(({ name, description, parameters }) => ({
        type: "function" as const,
        function: { name, description, parameters },
      }));
      const calling = offered.length > 0 && { tools: offered, tool_choice: noCalls ? ("none" as const) : undefined };
      const usage = { reported: 0, written: "" };
      let billed = true;
      try {
        const body = {
          model: name,
          messages,
          ...calling,
          stream: true,
          stream_options: { include_usage: true },
        } as const;
        const response = await withRetries(request.signal, () => {
          silence.refresh();
          return client.chat.completions.create(body, { signal: request.signal }).asResponse();
        });
        const completion = await readCompletion(
          response,
          (text) => {
            silence.refresh();
            if (text) onText?.(text);
          },
          usage,
        );
        return { ...completion, tokens: tokensSpent(usage, asked) };
      } catch (error) {
        billed = request.signal.aborted || usage.written !== "";
        signal.throwIfAborted();
        const [failure, said] = request.signal.aborted
          ? [SILENT, `silent for ${silenceMs} ms`]
          : [failureOf(error), messageOf(error)];
        const problem = new ModelProblem(failure, (apiKey ? said.replaceAll(apiKey, "[key]") : said).slice(0, 500));
        log.error(problem.diagnosis, "a model call failed");
        throw problem;
      } finally {
        onTokens?.(billed ? tokensSpent(usage, asked) : 0);
        clearTimeout(silence);
        signal.removeEventListener("abort", abort);
      }
    },
  };
}
