import { type CompletionRequest, type Message, tokensIn } from "./model.ts";

/** About what a screenshot costs at OpenAI and Gemini. Its bytes say little. */
const IMAGE_TOKENS = 1000;

/** What a call has cost so far. It is filled in as the stream is read, so it outlives a failure. */
export interface Usage {
  /** The server's own count, which comes last or never. */
  reported: number;
  /** All that the model has written, reasoning and arguments included. */
  written: string;
}

const sizeOf = (message: Message): number =>
  message.role === "user"
    ? tokensIn(message.content) + (message.images?.length ?? 0) * IMAGE_TOKENS
    : tokensIn(JSON.stringify(message));

export function tokensSpent({ reported, written }: Usage, { messages, tools }: CompletionRequest): number {
  if (reported > 0) return reported;
  const offered = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  return messages.reduce((sum, message) => sum + sizeOf(message), tokensIn(JSON.stringify(offered) + written));
}
