import type { Log } from "../runtime/log.ts";
import { Problem } from "../runtime/problem.ts";

export interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

/** It also holds the fields that a provider added, since some need them sent back. */
export interface AssistantMessage {
  role: "assistant";
  content: string | null;
  tool_calls?: ToolCall[];
  /** The server and model that wrote it. No other is sent its added fields. */
  writer?: string;
}

export interface Image {
  mediaType: string;
  base64: string;
}

export type Message =
  | { role: "system"; content: string }
  | { role: "user"; content: string; images?: Image[] }
  | AssistantMessage
  | { role: "tool"; tool_call_id: string; content: string };

export interface Completion {
  message: AssistantMessage;
  /** The model ran out of output tokens. */
  truncated: boolean;
  tokens: number;
}

export interface CompletionRequest {
  /** Another model of the same server, or `fast` for the one that serves small jobs. */
  model?: string;
  messages: Message[];
  tools: { name: string; description: string; parameters: Record<string, unknown> }[];
  /** The tools stay in the prompt, but the model must answer in words. */
  noCalls?: boolean;
  /** Called with all of the text so far, each time there is more. */
  onText?(text: string): void;
  /** Called once, however the call ends, with what it cost: the server's count, or else an estimate. A refusal costs 0. */
  onTokens?(tokens: number): void;
  signal: AbortSignal;
  /** The log of the run that asks. */
  log?: Log;
}

/** The server refused the prompt for its length, so a shorter one may pass. */
export class ContextTooLong extends Problem {}

export interface Model {
  /** How much of a prompt it is given. */
  contextTokens: number;
  /** Set if there is no model: what to tell whoever asks. */
  missing?: string;
  /** A failure is a `Problem` that can be shown to the asker. */
  complete(request: CompletionRequest): Promise<Completion>;
}

/** The most tools that Chat Completions takes. */
export const MAX_TOOLS = 128;

/** Providers count an image by its area, and scale a large one down to about this. Its bytes say little. */
export const IMAGE_TOKENS = 1500;

/** An estimate that needs no tokenizer. Counting bytes makes it hold for CJK as well as for English. */
export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3.5);
