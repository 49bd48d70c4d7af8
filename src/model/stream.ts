import { createParser } from "eventsource-parser";
import { APIError } from "openai";
import { type CallDelta, callReader } from "./calls.ts";
import { type Fields, mergeDelta } from "./json.ts";
import type { ToolCall } from "./model.ts";
import { thoughtFilter } from "./thoughts.ts";
import type { Usage } from "./usage.ts";

/** Far more than any model writes at once, so it only stops a server that never ends. */
const LONGEST_STREAM_BYTES = 64 * 1024 * 1024;
/** The finish reasons of DeepSeek, vLLM and Gemini for a reply that they gave up on. */
const GAVE_UP = /^(insufficient_system_resource|abort|error|function_call_filter)/;

export class BrokenStream extends Error {}
export class Filtered extends Error {}

type Text = string | null;

/** Azure's filter sends chunks with no choice, and choices with no delta. */
interface Chunk {
  object?: string;
  error?: object;
  usage?: { total_tokens?: number; prompt_tokens?: number; completion_tokens?: number } | null;
  choices?: {
    finish_reason?: Text;
    delta?: { role?: Text; content?: Text; refusal?: Text; tool_calls?: CallDelta[] | null } & Fields;
  }[];
}

export interface Reply {
  text: string;
  /** They count whatever the finish reason says: Ollama and Gemini can end them with "stop". */
  calls: ToolCall[];
  /** The provider's own fields, such as its reasoning. */
  extra: Fields;
  truncated: boolean;
}

/**
 * Folds a streamed response into one reply. The client's own iterator does the same at several times the cost,
 * as it awaits each chunk where this handles all that have arrived.
 */
export async function readReply(response: Response, usage: Usage, onProgress: (text: string) => void): Promise<Reply> {
  const [{ calls, take: takeCall }, answer] = [callReader(), thoughtFilter()];
  const extra: Fields = {};
  let [text, finish, bytes] = ["", "", 0];

  const parser = createParser({
    onEvent({ data }) {
      if (!data.trim()) return;
      if (data.startsWith("[DONE]")) {
        finish ||= "stop";
        return;
      }
      const chunk: Chunk = JSON.parse(data);
      if (chunk.error || chunk.object === "error") {
        throw new APIError(undefined, chunk.error ?? chunk, undefined, response.headers);
      }
      if (chunk.usage) {
        const { total_tokens, prompt_tokens = 0, completion_tokens = 0 } = chunk.usage;
        usage.reported = total_tokens || prompt_tokens + completion_tokens || usage.reported;
      }
      const choice = chunk.choices?.[0];
      // Azure's verdict may come before or after the model's own finish reason.
      if (!finish.startsWith("content_filter")) finish = choice?.finish_reason || finish;
      const delta = choice?.delta ?? {};
      const piece = delta.content || delta.refusal;
      if (piece) text += answer.take(piece);
      const written = piece || delta.reasoning_content || delta.reasoning;
      if (typeof written === "string") usage.written += written;
      // Nearly every chunk is a few words and nothing else.
      if (piece && Object.keys(delta).length === 1) return;
      const { role: _, content: _content, refusal: _refusal, tool_calls, ...rest } = delta;
      if (tool_calls) for (const call of tool_calls) usage.written += takeCall(call);
      mergeDelta(extra, rest);
    },
  });

  const decoder = new TextDecoder();
  for await (const part of response.body ?? []) {
    bytes += part.length;
    if (bytes > LONGEST_STREAM_BYTES) throw new BrokenStream("the stream is too long");
    parser.feed(decoder.decode(part, { stream: true }));
    if (finish.startsWith("content_filter")) throw new Filtered("the finish reason is content_filter");
    onProgress(text);
  }
  if (!finish) throw new BrokenStream("the stream ended early");
  const [gaveUp] = finish.match(GAVE_UP) ?? [];
  if (gaveUp) throw new BrokenStream(`the finish reason is ${gaveUp}`);
  return { text: text + answer.rest(), calls, extra, truncated: finish === "length" };
}
