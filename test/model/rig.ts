import { afterAll, beforeEach, vi } from "vitest";
import { openAiModel } from "../../src/model/openai.ts";
import { configFrom } from "../../src/runtime/config.ts";
import { createLog } from "../../src/runtime/log.ts";
import { startModel } from "../support/model.ts";

export async function modelServer() {
  const server = await startModel();
  beforeEach(() => void Object.assign(server, { requests: [], script: () => ({ text: "ok" }) }));
  afterAll(server.close);
  return server;
}

/** The model that `env` sets up, with what it has logged, shown and spent. */
export function modelWith(env) {
  const [logged, onText, onTokens] = [[], vi.fn(), vi.fn()];
  const model = openAiModel(configFrom(env).model, createLog("info", { write: (line) => logged.push(line) }));
  const usual = { messages: [{ role: "user", content: "hi" }], tools: [], signal: new AbortController().signal };
  return { logged, onText, onTokens, ask: (fields = {}) => model.complete({ ...usual, onText, onTokens, ...fields }) };
}

/** A script that streams exactly these chunks. */
export const streaming =
  (...chunks) =>
  (_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join(""));
  };

export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
export const calling = (...calls) => ({ deltas: calls.map((call) => ({ tool_calls: [call] })) });

/** A conversation in which each call of `message` has been answered. */
export const answered = (message) => [
  { role: "user", content: "hi" },
  message,
  ...message.tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "done" })),
];
