import { childOf } from "../runtime/deadline.ts";
import { idOf } from "../runtime/ids.ts";
import type { Log } from "../runtime/log.ts";
import { messageOf, Problem } from "../runtime/problem.ts";
import { alternating } from "./alternate.ts";
import { bodyFor } from "./body.ts";
import { settled } from "./calls.ts";
import { clientFor, type Server } from "./client.ts";
import { type Failure, failureOf, outlineOf, Silence, type Variables, wantsAlternation } from "./failure.ts";
import { type AssistantMessage, type Completion, type CompletionRequest, ContextTooLong } from "./model.ts";
import { withRetries } from "./retry.ts";
import { type Reply, readReply } from "./stream.ts";
import { afterUnopenedThought } from "./thoughts.ts";
import { tokensSpent, type Usage } from "./usage.ts";

export class ModelProblem extends Problem {
  /** Another model may serve in this one's place. */
  readonly down: boolean;
  /** What the server said and how to mend it. It may quote the prompt, so it is for `deputy doctor` and no log. */
  readonly diagnosis: { detail: string; fix: string };

  constructor({ told, fix, kind }: Failure, detail: string) {
    super(told);
    this.down = kind === "down";
    this.diagnosis = { detail, fix };
  }
}

/** One call to a named model. It tells `onTokens` what it cost, if anything. */
export type Ask = (request: CompletionRequest & { model: string }) => Promise<Omit<Completion, "tokens">>;

/** The models of one Chat Completions server. */
export function chatServer(server: Server, variables: Variables, silenceMs: number, log: Log): Ask {
  const post = clientFor(server);
  const serverId = idOf(server.baseUrl ?? "").slice(0, 8);
  /** The models whose last reply began with reasoning that no tag announced. They are not streamed. */
  const thinkingAloud = new Set<string>();
  /** The models that have refused two messages of one role in a row. */
  const takingTurns = new Set<string>();

  function answerIn({ text, truncated }: Reply, model: string): string {
    const answer = afterUnopenedThought(text);
    if (answer !== undefined) thinkingAloud.add(model);
    else if (truncated && thinkingAloud.has(model)) return "";
    else thinkingAloud.delete(model);
    return answer ?? text;
  }

  function problemOf(error: unknown, model: string, log: Log): Problem {
    const failure = failureOf(error, variables);
    log.error({ model, detail: outlineOf(error), fix: failure.fix }, "a model call failed");
    if (failure.kind === "too long") return new ContextTooLong(failure.told);
    const said = messageOf(error);
    return new ModelProblem(failure, (server.apiKey ? said.replaceAll(server.apiKey, "[key]") : said).slice(0, 500));
  }

  return async (request) => {
    const { model, messages, onText, onTokens } = request;
    request.signal.throwIfAborted();
    const writer = `${serverId}/${model}`;
    const { signal, abort, detach } = childOf(request.signal);
    const silence = setTimeout(() => abort(new Silence(`silent for ${silenceMs} ms`)), silenceMs);
    const usage: Usage = { reported: 0, written: "" };
    function send() {
      const sent = takingTurns.has(model) ? { ...request, messages: alternating(messages) } : request;
      const body = bodyFor({ name: model, id: writer }, sent);
      return withRetries(signal, () => {
        silence.refresh();
        return post("/chat/completions", body, signal).asResponse();
      });
    }
    try {
      const response = await send().catch((error) => {
        if (!wantsAlternation(error)) throw error;
        takingTurns.add(model);
        return send();
      });
      const streamed = !thinkingAloud.has(model);
      const reply = await readReply(response, usage, (text) => {
        silence.refresh();
        if (text && streamed) onText?.(text);
      });
      const { calls, extra, truncated } = reply;
      const content = answerIn(reply, model);
      // Reasoning is kept only beside calls, where the model needs it to go on.
      const message: AssistantMessage = { role: "assistant", content };
      if (calls.length > 0) {
        const tool_calls = await settled(calls, messages, truncated);
        Object.assign(message, extra, { content: content || null, tool_calls, writer });
      }
      onTokens?.(tokensSpent(usage, request));
      return { message, truncated };
    } catch (error) {
      // A server that is stopped has read the prompt. One that fails before it writes a word has done nothing.
      if (request.signal.aborted || usage.written || usage.reported) onTokens?.(tokensSpent(usage, request));
      request.signal.throwIfAborted();
      throw problemOf(signal.aborted ? signal.reason : error, model, request.log ?? log);
    } finally {
      clearTimeout(silence);
      detach();
    }
  };
}
