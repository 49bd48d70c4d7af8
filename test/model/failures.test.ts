import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../support/http.ts";
import { execute } from "../support/model.ts";
import { acme, gate, onPlatforms, startWorld, ticketsConnector } from "../support/world.ts";

const manifests = (world) => [acme(world), ticketsConnector(world)];
const errorsIn = (lines) => lines.filter(({ level }) => level === "error");
const KEY = "sk-only-for-tests";
const quota = { code: "insufficient_quota", message: "SERVER-WORDS" };
const failing =
  (status, error = {}, headers) =>
  () => ({ status, headers, error: { message: `SERVER-WORDS ${KEY}`, ...error } });
const halfAnAnswer = (end) => (_, response) => {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write('data: {"choices":[{"delta":{"content":"Half an ans"}}]}\n\n', () => end(response));
};

onPlatforms(
  "a failing model",
  manifests,
  (world) => {
    test.each([
      ["is out of quota", failing(429, quota), "out of quota", 1],
      [
        "asks for a long pause",
        failing(429, {}, { "retry-after": "600" }),
        "rate limit. Please try again in 10 minutes",
        1,
      ],
      ["stays at its rate limit", failing(429), "rate limit", 3],
      ["keeps failing", failing(503), "failing (HTTP 503)", 3],
      ["refuses the key", failing(401), "refused Deputy's key", 1],
      ["does not know the model", failing(404), "does not know the model", 1],
      ["quotes the prompt in a refusal", failing(400), "refused the request (HTTP 400)", 1],
      ["drops the connection in mid-answer", halfAnAnswer((response) => response.destroy()), "broke off", 1],
      ["ends the stream early", halfAnAnswer((response) => response.end()), "broke off", 1],
      [
        "runs out of quota in mid-answer",
        halfAnAnswer((response) => response.end(`data: ${JSON.stringify({ error: quota })}\n\n`)),
        "out of quota",
        1,
      ],
      ["filters the answer", () => ({ text: "Half an ans", finish: "content_filter" }), "content filter", 1],
      ["sends no JSON", halfAnAnswer((response) => response.end("data: SERVER-WORDS\n\n")), "broke off", 1],
      ["falls silent", () => ({ text: "Half an ans", beforeEnd: gate() }), "took too long", 1],
    ])(
      "a server that %s gives the asker a true message and the operator a log line",
      async (_, script, told, tries) => {
        const [calls, lines] = [world.model.requests.length, world.logged.length];
        const thread = await world.ask("bob", script);
        expect(thread).toEqual([expect.stringContaining(told)]);
        expect(thread[0]).not.toMatch(/SERVER-WORDS|Half an ans/);
        expect(world.model.requests).toHaveLength(calls + tries);
        expect(errorsIn(world.logged.slice(lines))).toMatchObject([
          { msg: "a model call failed", fix: expect.any(String) },
        ]);
        expect(JSON.stringify(world.logged)).not.toMatch(new RegExp(`${KEY}|SERVER-WORDS`));
      },
    );

    // Google, "Thought signatures"; api-docs.deepseek.com/guides/thinking_mode
    test("a call's extra fields wait with it for approval, are sent back unchanged, and are shown to nobody", async () => {
      const [[name, args]] = execute("tickets", "closeTicket", { id: "T-77" }).calls;
      const extra_content = { google: { thought_signature: "HIDDEN-SIGNATURE" } };
      const call = { id: "c1", type: "function", function: { name, arguments: JSON.stringify(args) }, extra_content };
      const deltas = [{ reasoning_content: "HIDDEN-" }, { reasoning_content: "THOUGHT" }, { tool_calls: [call] }];
      const turn = world.turn("bob", [{ deltas }]);
      world.chat.click("bob", await world.card("T-77"), "Approve");
      const sentBack = { role: "assistant", content: null, reasoning_content: "HIDDEN-THOUGHT", tool_calls: [call] };
      expect((await turn).last.body.messages.at(-2)).toEqual(sentBack);
      expect(world.all("HIDDEN-")).toEqual([]);
    });

    test("a passing failure is retried unseen", async () => {
      const { thread, done } = await world.turn("bob", [failing(429)(), failing(500)()]);
      expect(world.inThread(thread)).toMatchObject([{ text: done }]);
    });
  },
  { platforms: ["slack"], env: { DEPUTY_MODEL_TIMEOUT: "1" } },
);

async function worldWith(env) {
  const world = await startWorld("slack", manifests, env);
  onTestFinished(world.stop);
  return world;
}

test("a server that is down is reported as out of reach", async () => {
  const world = await worldWith({ OPENAI_BASE_URL: `http://127.0.0.1:${await freePort()}/v1` });
  expect(await world.ask("bob")).toEqual([expect.stringContaining("can't reach the model server")]);
  expect(errorsIn(world.logged)[0].fix).toContain("OPENAI_BASE_URL");
});

test("with no model set, commands work and a question gets the line to add", async () => {
  const world = await worldWith({ DEPUTY_MODEL: "" });
  expect(await world.ask("bob")).toEqual([expect.stringContaining("DEPUTY_MODEL=")]);
  expect((await world.command("bob", "help")).text).toContain("/agent list");
  expect(world.model.requests).toEqual([]);
});
