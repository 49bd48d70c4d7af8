import { createParser } from "eventsource-parser";
import { APIError } from "openai";
import type { ChatCompletionChunk } from "openai/resources";
import { newId } from "../runtime/ids.ts";
import type { Completion, ToolCall } from "./model.ts";
import type { Usage } from "./usage.ts";

/** Far more than any model writes at once, so it only stops a server that never ends. */
const LONGEST_STREAM_BYTES = 64 * 1024 * 1024;

export class BrokenStream extends Error {}
export class Filtered extends Error {}

type Extra = Record<string, unknown>;

/** Text and lists arrive in pieces, and anything else whole. */
function mergeExtra(into: Extra, fields: object) {
  for (const [key, value] of Object.entries(fields)) {
    const earlier = into[key];
    if (Array.isArray(earlier) && Array.isArray(value)) earlier.push(...value);
    else if (typeof earlier === "string" && typeof value === "string") into[key] = earlier + value;
    else if (value !== null) into[key] = value;
  }
}

/**
 * Folds a streamed response into one message. The client's own iterator does the same at several times the cost,
 * as it awaits each chunk where this handles all that have arrived.
 */
export async function readCompletion(
  response: Response,
  onProgress: (text: string) => void,
  usage: Usage = { reported: 0, written: "" },
): Promise<Completion> {
  const calls: (ToolCall & Extra)[] = [];
  const byIndex = new Map<number, ToolCall & Extra>();
  const extra: Extra = {};
  let [text, bytes] = ["", 0];
  let finish: string | undefined;

  function takeCall({ index, id, type: _, function: part, ...rest }: ChatCompletionChunk.Choice.Delta.ToolCall) {
    let call = byIndex.get(index);
    // Some servers leave the index out, or give every call the same one. A new name under a new id is a new call.
    if (!call || (part?.name && call.function.name && (id ? id !== call.id : typeof index !== "number"))) {
      call = { id: id || `call_${newId()}`, type: "function", function: { name: "", arguments: "" } };
      calls.push(call);
      byIndex.set(index, call);
    }
    call.function.name ||= part?.name ?? "";
    call.function.arguments += part?.arguments ?? "";
    usage.written += part?.arguments ?? "";
    mergeExtra(call, rest);
  }

  const parser = createParser({
    onEvent({ data }) {
      if (!data.trim()) return;
      if (data.startsWith("[DONE]")) {
        finish ??= "stop";
        return;
      }
      const chunk: Partial<ChatCompletionChunk> & { error?: object } = JSON.parse(data);
      if (chunk.error) throw new APIError(undefined, chunk.error, undefined, response.headers);
      usage.reported = chunk.usage?.total_tokens ?? usage.reported;
      const choice = chunk.choices?.[0];
      finish = choice?.finish_reason || finish;
      const { role: _, content, refusal, tool_calls, ...rest } = choice?.delta ?? {};
      text += content || refusal || "";
      usage.written += content || "";
      tool_calls?.forEach(takeCall);
      mergeExtra(extra, rest);
    },
  });

  const decoder = new TextDecoder();
  for await (const part of response.body ?? []) {
    bytes += part.length;
    if (bytes > LONGEST_STREAM_BYTES) throw new BrokenStream("the stream is too long");
    parser.feed(decoder.decode(part, { stream: true }));
    onProgress(text);
  }
  if (!finish) throw new BrokenStream("the stream ended early");
  if (finish === "content_filter") throw new Filtered("the finish reason is content_filter");

  // Calls count whatever the finish reason says: Ollama can end them with "stop".
  const said = calls.length > 0 ? { content: text || null, tool_calls: calls } : { content: text };
  return { message: { ...extra, role: "assistant", ...said }, truncated: finish === "length", tokens: usage.reported };
}
