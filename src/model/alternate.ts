import type { Message } from "./model.ts";

/**
 * The same conversation for a chat template that wants the user and the assistant to take turns, the user first. A thread
 * seldom does: several people write, and files and summaries are messages of their own.
 */
export function alternating(messages: Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    const content = [last?.content, message.content].filter(Boolean).join("\n\n");
    if (last?.role === "user" && message.role === "user")
      turns.splice(-1, 1, { role: "user", content, images: [...(last.images ?? []), ...(message.images ?? [])] });
    else if (last?.role === "assistant" && message.role === "assistant") turns.splice(-1, 1, { ...message, content });
    else if (last?.role === "system" && message.role === "assistant")
      turns.push({ role: "user", content: "[The conversation begins.]" }, message);
    else turns.push(message);
  }
  return turns;
}
