import { type CompletionRequest, IMAGE_TOKENS, type Message, tokensIn } from "./model.ts";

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

export function promptTokens({ messages, tools }: CompletionRequest): number {
  const offered = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  return messages.reduce((sum, message) => sum + sizeOf(message), tokensIn(JSON.stringify(offered)));
}

export const tokensSpent = ({ reported, written }: Usage, request: CompletionRequest): number =>
  reported || promptTokens(request) + tokensIn(written);
