import { describe, expect, onTestFinished, test, vi } from "vitest";
import { addressOf } from "../../src/model/client.ts";
import { PROBE_EVERY_MS } from "../../src/model/fallback.ts";
import { ContextTooLong } from "../../src/model/model.ts";
import { until } from "../support/http.ts";
import { answered, calling, chunk, modelServer, modelWith, streaming } from "./rig.ts";

const [server, spare] = await Promise.all([modelServer(), modelServer()]);
const { origin } = new URL(server.env.OPENAI_BASE_URL);
const main = (env = {}) => modelWith({ ...server.env, ...env });
const sent = (to = server) => to.requests.at(-1).body;
const get = (args, fields = {}) => ({ function: { name: "get", arguments: args }, ...fields });
const refusing = (status, body) => (_, response) => void response.writeHead(status).end(JSON.stringify(body));
const error = (message, fields = {}) => ({ error: { message, ...fields } });

async function replyTo(reply, fields = {}) {
  server.script = () => reply;
  return (await main().ask(fields)).message;
}

describe("calls", () => {
  test.each([
    ["no index and no id", {}],
    // ggml-org/llama.cpp#12279
    ["an empty id", { index: 0, id: "" }],
    ["one index and one id for all", { index: 0, id: "call_0" }],
  ])("with %s stay apart and get ids of their own", async (_, fields) => {
    const { tool_calls } = await replyTo(calling(get('{"n":1}', fields), get('{"n":2}', fields)));
    expect(tool_calls).toMatchObject([get('{"n":1}'), get('{"n":2}')]);
    expect(new Set(tool_calls.map(({ id }) => id).filter(Boolean)).size).toBe(2);
  });

  test.each([
    // huggingface/huggingface.js#1512, which quotes OpenAI's stream
    ["nulls in later pieces", [get("", { id: "a" }), { id: null, function: { name: null, arguments: '{"n":{}}' } }]],
    ["the name in every piece", [get('{"n":', { id: "a" }), get("{}}", { id: "a" }), get("", { id: "a" })]],
    ["a second copy at the end", [get('{"n":{}}', { id: "a" }), get('{"n":{}}', { id: "a" })]],
    // ggml-org/llama.cpp#20198
    ["an object for arguments", [get({ n: {} }, { id: "a" })]],
  ])("with %s are one call", async (_, pieces) => {
    const { tool_calls } = await replyTo(calling(...pieces.map((piece) => ({ index: 0, ...piece }))));
    expect(tool_calls).toEqual([get('{"n":{}}', { id: "a", type: "function" })]);
  });

  test("do not reuse the id of an earlier step", async () => {
    const reply = calling(get("{}", { id: "call_0" }));
    const second = await replyTo(reply, { messages: answered(await replyTo(reply)) });
    expect(second.tool_calls[0].id).toMatch(/^[a-z0-9]{9}$/);
  });

  // ollama/ollama, openai/openai.go: "invalid tool call arguments"
  test.each(['{"sql": "DELETE FROM t', ""])(
    "cut off at %j cannot run, and go back as Ollama takes them",
    async (cut) => {
      const message = await replyTo({ ...calling(get("{n: 1}"), get(cut)), finish: "length" });
      expect(message.tool_calls).toMatchObject([get('{"n": 1}'), get(cut || "{")]);
      await replyTo({ text: "ok" }, { messages: answered(message) });
      expect(sent().messages[1].tool_calls).toMatchObject([get('{"n": 1}'), get("{}")]);
    },
  );
});

describe("reasoning", () => {
  // api-docs.deepseek.com/guides/thinking_mode; vLLM, "Reasoning Outputs"
  test.each([{ reasoning_content: "HIDDEN" }, { reasoning: "HIDDEN" }, { content: "<think>HIDDEN</think>" }])(
    "as %j is neither shown nor kept with an answer",
    async (thought) => {
      server.script = () => ({ deltas: [thought, { content: "Yes" }], gapMs: 1 });
      const { ask, onText } = main();
      expect((await ask()).message).toEqual({ role: "assistant", content: "Yes" });
      expect(new Set(onText.mock.calls.flat())).toEqual(new Set(["Yes"]));
    },
  );

  test("whose tag the template opened is cut off, and not streamed the next time", async () => {
    server.script = () => ({ text: "HIDDEN\n</think>\n\nYes" });
    const { ask, onText } = main();
    expect((await ask()).message.content).toBe("Yes");
    onText.mockClear();
    expect((await ask()).message.content).toBe("Yes");
    expect(onText).not.toHaveBeenCalled();
  });

  test("is not seen in an answer that quotes the tag", async () => {
    const text = "It ends with:\n```\n</think>\n```";
    expect((await replyTo({ text })).content).toBe(text);
  });
});

describe("schemas", () => {
  async function offered(model, parameters) {
    await main().ask({ model, tools: [{ name: "get", description: "Gets", parameters }] });
    return sent().tools[0].function.parameters;
  }

  // OpenAI: "array schema missing items". llama.cpp: "Pattern must start with '^' and end with '$'".
  test("lose only what OpenAI or llama.cpp would refuse", async () => {
    const properties = { tags: { type: "array" }, pattern: { pattern: "\\S" }, id: { pattern: "^a$" } };
    const anyOf = ["a", "b"].map((kind) => ({ properties: { kind: { const: kind } } }));
    expect(await offered("gpt", { properties, anyOf })).toEqual({
      type: "object",
      properties: {
        kind: { anyOf: [{ const: "a" }, { const: "b" }] },
        tags: { type: "array", items: {} },
        pattern: {},
        id: { pattern: "^a$" },
      },
    });
    expect(properties.tags).toEqual({ type: "array" });
  });

  // zed-industries/zed#44875, openswarm-ai/openswarm#24, and "should be non-empty for OBJECT type"
  test("reach Gemini in its own subset", async () => {
    const properties = {
      const: { const: "x" },
      size: { type: ["integer", "null"], enum: [1, 2], exclusiveMinimum: 0 },
      map: { type: "object", propertyNames: { type: "string" }, additionalProperties: {} },
    };
    const schema = { $schema: "x", type: "object", properties, required: ["size", "gone"] };
    expect(await offered("gemini-3-flash", schema)).toEqual({
      type: "object",
      required: ["size"],
      properties: {
        const: { type: "string", enum: ["x"] },
        size: { type: "integer", description: "One of [1,2]." },
        map: { type: "object" },
      },
    });
    expect(await offered("gemini-3-flash", { type: "object", properties: {} })).toBeUndefined();
  });
});

describe("Azure", () => {
  // learn.microsoft.com, "API version lifecycle"
  test.each(["", "/", "/openai", "/openai/v1/", "/openai/v1/chat/completions", "/openai/deployments/prod"])(
    "at the path %j is its v1 API",
    (path) =>
      expect(addressOf(`https://acme.openai.azure.com${path}`).base).toBe("https://acme.openai.azure.com/openai/v1"),
  );

  // openai-node, azure.ts
  test("at a dated URL gets its key in `api-key`, and each model at its own path", async () => {
    const OPENAI_BASE_URL = `${origin}/openai/deployments/prod/chat/completions?api-version=2024-10-21`;
    await main({ OPENAI_BASE_URL }).ask({ model: "../mini" });
    const [{ url, headers }] = server.requests;
    expect(url).toBe("/openai/deployments/..%2Fmini/chat/completions?api-version=2024-10-21");
    expect([headers["api-key"], headers.authorization]).toEqual([server.env.OPENAI_API_KEY, undefined]);
  });

  // The samples of its asynchronous content filter
  const note = (finish_reason) => ({ choices: [{ finish_reason, content_filter_offsets: { check_offset: 2 } }] });
  const opening = [{ choices: [], prompt_filter_results: [] }, chunk({ content: "Hi" })];

  test("may annotate a stream anywhere", async () => {
    server.script = streaming(...opening, note(null), chunk({}, "stop"), note(null));
    expect((await main().ask()).message.content).toBe("Hi");
  });

  test.each([
    ["before the model ends", streaming(...opening, note("content_filter"), chunk({}, "stop"))],
    ["after the model ends", streaming(...opening, chunk({}, "stop"), note("content_filter"))],
    ["at the prompt", refusing(400, error("The response was filtered", { code: "content_filter" }))],
  ])("may filter %s", async (_, script) => {
    server.script = script;
    await expect(main().ask()).rejects.toThrow("content filter");
  });
});

// Each is the provider's own wording, as its users' reports and other clients' tests quote it.
describe("a refusal", () => {
  const vllm = { object: "error", message: "This model's maximum context length is 4096 tokens.", code: 400 };

  test.each([
    ["OpenAI", refusing(400, error("Input tokens exceed the configured limit", { code: "context_length_exceeded" }))],
    ["Gemini", refusing(400, [error("The input token count (9) exceeds the maximum number of tokens allowed (8).")])],
    ["DeepSeek", refusing(400, error(vllm.message, { code: "invalid_request_error" }))],
    ["older vLLM", refusing(400, vllm)],
    ["vLLM in a stream", streaming(vllm)],
    ["vLLM", refusing(400, error("The decoder prompt (length 9) is longer than the maximum model length of 8."))],
    ["llama.cpp", refusing(400, error("request (9 tokens) exceeds the available context size (8 tokens)"))],
  ])("by %s for length asks for a shorter prompt", async (_, script) => {
    server.script = script;
    await expect(main().ask()).rejects.toBeInstanceOf(ContextTooLong);
  });

  test.each([
    ["OpenAI", 400, "Invalid content type. image_url is only supported by certain models."],
    ["DeepSeek", 400, "messages[1]: unknown variant `image_url`, expected `text`"],
    ["Ollama", 500, "this model is missing data required for image input"],
    ["vLLM", 400, "qwen is not a multimodal model"],
    ["llama.cpp", 500, "image input is not supported - hint: you may need to provide the mmproj"],
  ])("by %s of images says that the model takes none, after one try", async (_, status, message) => {
    server.script = refusing(status, error(message));
    const messages = [{ role: "user", content: "What is it?", images: [{ mediaType: "image/png", base64: "AAAA" }] }];
    await expect(main().ask({ messages })).rejects.toThrow("This model takes no images");
    const image = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
    expect(server.requests.map(({ body }) => body.messages)).toEqual([
      [{ role: "user", content: [{ type: "text", text: "What is it?" }, image] }],
    ]);
  });

  test.each([
    [
      "vLLM",
      400,
      "After the optional system message, conversation roles must alternate user/assistant/user/assistant/...",
    ],
    ["DeepSeek", 400, "deepseek-reasoner does not support successive user or assistant messages"],
  ])("by %s of two messages of one role has them joined, then and from then on", async (_, status, message) => {
    server.script = (request) => (request.body.messages.length > 4 ? { status, error: { message } } : { text: "ok" });
    const messages = ["system", "assistant", "assistant", "user", "user"].map((role, at) => ({
      role,
      content: `${at}`,
    }));
    const { ask } = main();
    await ask({ messages });
    await ask({ messages });
    expect(server.requests).toHaveLength(3);
    expect(server.requests[2].body.messages.map(({ role, content }) => `${role} ${content}`)).toEqual([
      "system 0",
      "user [The conversation begins.]",
      "assistant 1\n\n2",
      "user 3\n\n4",
    ]);
  });

  test.each([
    ["cannot call tools", refusing(400, error('"auto" tool choice requires --enable-auto-tool-choice'))],
    ["broke off", streaming(chunk({ content: "Half" }, "insufficient_system_resource"))],
    ["broke off", streaming(chunk({}, "function_call_filter: MALFORMED_FUNCTION_CALL"))],
  ])("is told as %j", async (told, script) => {
    server.script = script;
    await expect(main().ask()).rejects.toThrow(told);
  });

  test("goes to the run's log, without the server's words", async () => {
    server.script = refusing(400, error("Bad input: SECRET", { type: "invalid_request_error", param: "a SECRET" }));
    const [{ ask, logged }, log] = [main(), { error: vi.fn() }];
    await expect(ask({ log })).rejects.toThrow("HTTP 400");
    expect(log.error.mock.calls).toMatchObject([[{ detail: "HTTP 400 invalid_request_error" }, "a model call failed"]]);
    expect(logged).toEqual([]);
  });
});

describe("tokens", () => {
  const words = chunk({ reasoning: "x".repeat(3500) });
  const estimate = expect.toSatisfy((tokens) => tokens > 1000 && tokens < 1020);

  test.each([
    ["the server's count", streaming(words, chunk({}, "stop"), { choices: [], usage: { total_tokens: 9 } }), 9],
    ["an estimate if it sends none", streaming(words, chunk({}, "stop")), estimate],
    ["an estimate if it breaks off", streaming(words), estimate],
    ["none if it refuses", refusing(401, error("No")), 0],
  ])("are told once, as %s", async (_, script, tokens) => {
    server.script = script;
    const { ask, onTokens } = main();
    await ask().then(
      (completion) => expect(completion.tokens).toEqual(tokens),
      () => {},
    );
    expect(onTokens.mock.calls).toEqual([[tokens]]);
  });

  test("are told for a call that is stopped", async () => {
    server.script = () => ({ deltas: [{ content: "x".repeat(3500) }], beforeEnd: new Promise(() => {}) });
    const [{ ask, onTokens }, stop] = [main(), new AbortController()];
    await expect(ask({ signal: stop.signal, onText: () => stop.abort(new Error("stop")) })).rejects.toThrow("stop");
    expect(onTokens.mock.calls).toEqual([[estimate]]);
  });
});

test.each([
  [undefined, "small", "scripted"],
  ["fast", "small", "small"],
  ["fast", "", "scripted"],
  ["other", "small", "other"],
])("a request for %s, with the fast model %j, goes to %s", async (model, DEPUTY_FAST_MODEL, asked) => {
  await main({ DEPUTY_FAST_MODEL }).ask({ model });
  expect(sent().model).toBe(asked);
});

describe("the fallback", () => {
  const pair = (env = {}) =>
    main({ DEPUTY_FALLBACK_MODEL: "spare", DEPUTY_FALLBACK_BASE_URL: spare.env.OPENAI_BASE_URL, ...env });
  const failing = () => ({ status: 503, error: {} });

  test.each([
    ["no key", "", undefined],
    ["its own key", "sk-spare", "Bearer sk-spare"],
  ])("on another server gets %s and nothing of the first one's", async (_, DEPUTY_FALLBACK_API_KEY, authorization) => {
    vi.stubEnv("OPENAI_API_KEY", "sk-FIRST").stubEnv("OPENAI_CUSTOM_HEADERS", "x-key: FIRST");
    onTestFinished(() => void vi.unstubAllEnvs());
    server.script = failing;
    await pair({ OPENAI_API_KEY: "sk-FIRST", DEPUTY_FALLBACK_API_KEY }).ask();
    expect(spare.requests[0].headers.authorization).toBe(authorization);
    expect(JSON.stringify(spare.requests)).not.toContain("FIRST");
  });

  test("with no URL of its own is a model of the first server", async () => {
    server.script = ({ body }) => (body.model === "spare" ? { text: "here" } : failing());
    expect((await main({ DEPUTY_FALLBACK_MODEL: "spare" }).ask()).message.content).toBe("here");
  });

  test("starts an answer again that broke off, and both are paid for", async () => {
    server.script = streaming(chunk({ content: "Half" }), { usage: { total_tokens: 5 } });
    spare.script = streaming(chunk({ content: "Whole" }, "stop"), { usage: { total_tokens: 7 } });
    const { ask, onText, onTokens } = pair();
    expect(await ask()).toMatchObject({ message: { content: "Whole" }, tokens: 12 });
    expect([onText.mock.lastCall, onTokens.mock.calls]).toEqual([["Whole"], [[12]]]);
  });

  // Google, "Thought signatures"; api-docs.deepseek.com/guides/thinking_mode
  test.each([
    ["gpt-5", {}, {}],
    ["gemini-3-pro", {}, { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } }],
    ["deepseek-v4-pro", { reasoning_content: "" }, {}],
  ])("%s goes on in mid-turn, with the fields that it needs and not the first one's", async (name, own, onCall) => {
    const call = get("{}", { id: `chatcmpl-tool-${"0".repeat(32)}`, extra_content: { theirs: 1 } });
    const message = await replyTo({ deltas: [{ reasoning: "theirs", tool_calls: [call] }] });
    server.script = failing;
    await pair({ DEPUTY_FALLBACK_MODEL: name }).ask({ messages: answered(JSON.parse(JSON.stringify(message))) });
    const [, said, { tool_call_id: id }] = sent(spare).messages;
    expect(id).toHaveLength(9);
    const tool_calls = [get("{}", { id, type: "function", ...onCall })];
    expect(said).toEqual({ role: "assistant", content: null, tool_calls, ...own });
  });

  test.each([400, 404])("is not asked what the first refused with %i", async (status) => {
    server.script = refusing(status, error("No"));
    await expect(pair().ask()).rejects.toThrow("The model server");
    expect(spare.requests).toEqual([]);
  });

  test("serves at once while the first is down, until a call on the side finds it back", async () => {
    const { ask, logged } = pair();
    server.script = failing;
    await ask();
    server.requests = [];
    await ask();
    expect(server.requests).toEqual([]);

    vi.setSystemTime(Date.now() + PROBE_EVERY_MS);
    onTestFinished(() => void vi.useRealTimers());
    let answer;
    server.script = () =>
      new Promise((resolve) => {
        answer = resolve;
      });
    await Promise.all([ask(), ask()]);
    (await until("probe", () => answer))({ text: "OK" });
    await until("return", () => logged.join().includes("the model is back"));
    server.script = () => ({ text: "first" });
    expect((await ask()).message.content).toBe("first");
    expect([server.requests.map(({ asked }) => asked), spare.requests.length]).toEqual([["Say OK.", "hi"], 4]);
  });

  test("that is down as well sends the call back to the first", async () => {
    const { ask, logged } = pair();
    server.script = spare.script = failing;
    await expect(ask()).rejects.toThrow("HTTP 503");
    server.script = () => ({ text: "first" });
    expect((await ask()).message.content).toBe("first");
    expect(logged.at(-1)).toContain("the model is back");
  });
});
