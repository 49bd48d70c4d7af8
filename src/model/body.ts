import { idOf } from "../runtime/ids.ts";
import { isRecord } from "../runtime/record.ts";
import { ID_LENGTH } from "./calls.ts";
import { parsed } from "./json.ts";
import type { AssistantMessage, CompletionRequest, Image, ToolCall } from "./model.ts";
import { geminiSchema, portableSchema } from "./schemas.ts";

/** One model of one server. */
export interface Target {
  name: string;
  /** What marks the messages that it wrote. */
  id: string;
}

// Told by the model's name, which holds behind a gateway too.
const GEMINI = /^(models\/|google\/)?gemini-/;
const DEEPSEEK = /^deepseek-(chat|reasoner|flash|pro|v\d)[^:]*$/;

/** Gemini refuses a call that it did not sign, unless it has this. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

const partOf = ({ mediaType, base64 }: Image) => ({
  type: "image_url",
  image_url: { url: `data:${mediaType};base64,${base64}` },
});

/** Ollama parses the arguments of past calls, and refuses the whole request for one that is broken. */
const parsable = ({ name, arguments: json }: ToolCall["function"]) => ({
  name,
  arguments: isRecord(parsed(json)) ? json : "{}",
});

function messagesFor({ name, id: reader }: Target, { messages }: CompletionRequest): object[] {
  const renamed = new Map<string, string>();

  /** Another model's call goes without its extra fields, and under an id of a length that any server takes. */
  function adopted({ id, type, function: called }: ToolCall) {
    renamed.set(id, idOf(id).slice(0, ID_LENGTH));
    return { id: renamed.get(id), type, function: called };
  }

  function said({ writer = reader, role, content, tool_calls, ...extra }: AssistantMessage) {
    const own = writer === reader;
    const calls = tool_calls?.map((call, at) => ({
      ...(at === 0 && GEMINI.test(name) && { extra_content: UNSIGNED }),
      ...(own ? call : adopted(call)),
      function: parsable(call.function),
    }));
    // When DeepSeek thinks and has tools, it wants the field on every message of the assistant's.
    const needed = DEEPSEEK.test(name) && { reasoning_content: "" };
    return { role, content, ...needed, ...(own && extra), tool_calls: calls };
  }

  return messages.map((message) => {
    const { role, content } = message;
    if (role === "assistant") return said(message);
    if (role === "tool") return { ...message, tool_call_id: renamed.get(message.tool_call_id) ?? message.tool_call_id };
    if (role === "system" || !message.images?.length) return { role, content };
    return { role, content: [...(content ? [{ type: "text", text: content }] : []), ...message.images.map(partOf)] };
  });
}

/** The request in the form that `target` takes. */
export function bodyFor(target: Target, request: CompletionRequest) {
  const schemaOf = GEMINI.test(target.name) ? geminiSchema : portableSchema;
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters: schemaOf(parameters) },
  }));
  return {
    model: target.name,
    messages: messagesFor(target, request),
    ...(tools.length > 0 && { tools, tool_choice: request.noCalls ? "none" : undefined }),
    stream: true,
    stream_options: { include_usage: true },
  };
}
