// A scripted Chat Completions server. It checks wiring, never a real model's judgement.
import { serve, sleep } from "./http.ts";

/** The refusal that OpenAI gives a malformed request, if any. */
function refusalOf({ tools, messages }) {
  if (tools?.length === 0 || tools?.length > 128) return `${tools.length} tools`;
  const badName = tools?.find((tool) => !/^[a-zA-Z0-9_-]{1,64}$/.test(tool.function.name));
  if (badName) return `bad tool name ${badName.function.name}`;
  const answered = new Set(messages.map((message) => message.tool_call_id));
  const open = messages.flatMap((message) => message.tool_calls ?? []).find((call) => !answered.has(call.id));
  return open && `tool call ${open.id} has no tool message`;
}

const viewOf = (body, { raw, url, headers }) => ({
  body,
  raw,
  url,
  headers,
  system: body.messages[0].content,
  tools: (body.tools ?? []).map((tool) => tool.function.name),
  asked: body.messages.findLast(({ role }) => role === "user")?.content,
  results: body.messages.filter(({ role }) => role === "tool").map(({ content }) => content),
});

/**
 * `model.script(request, response)` returns `{ text }`, `{ calls: [[name, args], …] }` or raw `{ deltas }`, optionally
 * with `gapMs` between chunks, a `finish` reason and `usage`. `{ status, error, headers? }` is a failure. With
 * `beforeEnd`, the stream stays open until that promise resolves.
 */
export async function startModel() {
  const model = { requests: [], refused: [], script: (_request, _response) => ({ text: "ok" }) };
  let serial = 0;

  const { url, close } = await serve(async (received, response) => {
    const { raw } = received;
    const body = JSON.parse(raw);
    const refusal = refusalOf(body);
    if (refusal) model.refused.push(refusal);
    const request = viewOf(body, received);
    model.requests.push(request);
    const reply = refusal ? { status: 400, error: { message: refusal } } : await model.script(request, response);
    if (!reply) return;
    if (reply.status) {
      response.statusCode = reply.status;
      response.setHeaders(new Headers(reply.headers ?? { "retry-after-ms": "1" }));
      return { error: reply.error };
    }

    const calls = (reply.calls ?? []).map(([name, args], index) => {
      const called = { name, arguments: typeof args === "string" ? args : JSON.stringify(args) };
      return { tool_calls: [{ index, id: `call_${++serial}`, type: "function", function: called }] };
    });
    const words = (reply.text?.match(/\s*\S{1,12}|\s+/g) ?? []).map((content) => ({ content }));
    const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const delta of [{ role: "assistant", content: "" }, ...(reply.deltas ?? [...words, ...calls])]) {
      send({ choices: [{ index: 0, delta, finish_reason: null }] });
      if (reply.gapMs) await sleep(reply.gapMs);
    }
    await reply.beforeEnd;
    send({ choices: [{ index: 0, delta: {}, finish_reason: reply.finish ?? (calls.length ? "tool_calls" : "stop") }] });
    send({ choices: [], usage: reply.usage ?? { total_tokens: Math.ceil(raw.length / 4) } });
    response.end("data: [DONE]\n\n");
  });

  const env = { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "sk-only-for-tests", DEPUTY_MODEL: "scripted" };
  return Object.assign(model, { env, close });
}

/** A reply that calls a connector's action. */
export const execute = (connector, action, parameters) => ({
  calls: [["connector", { subcommand: "execute", connector, action, parameters }]],
});

export const readSkill = (name) => ({ calls: [["read_skill", { name }]] });
export const callAgent = (agent_id) => ({ calls: [["call_agent", { agent_id, task: "look into it" }]] });
