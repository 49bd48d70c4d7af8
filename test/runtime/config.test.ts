import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { configFrom, loadConfig } from "../../src/runtime/config.ts";

test.each([
  [{ PORT: "eighty" }, "PORT: expected a whole number"],
  [{ SLACK_BOT_TOKEN: "xapp-1", SLACK_APP_TOKEN: "xoxb-1" }, /^SLACK_BOT_TOKEN: .*xoxb-.*\nSLACK_APP_TOKEN: .*xapp-/],
  [{ SLACK_BOT_TOKEN: "xoxb-1" }, "SLACK_APP_TOKEN: set it, or SLACK_SIGNING_SECRET"],
  [{ SLACK_SIGNING_SECRET: "abc" }, "SLACK_BOT_TOKEN: missing"],
  [{ OPENAI_BASE_URL: "localhost:11434" }, "OPENAI_BASE_URL: expected a URL"],
  [{ DEPUTY_FALLBACK_BASE_URL: "http://127.0.0.1/v1" }, "DEPUTY_FALLBACK_MODEL: missing"],
  [{ DEPUTY_FALLBACK_MODEL: "b", DEPUTY_FALLBACK_API_KEY: "k" }, "DEPUTY_FALLBACK_BASE_URL: required"],
  [{ MONGODB_URI: "localhost" }, "MONGODB_URI: expected a URI"],
  [{ MONGODB_URI: "mongodb://127.0.0.1" }, "DEPUTY_SECRET_KEY: required with MONGODB_URI"],
  [{ DEPUTY_SECRET_KEY: "hunter2" }, /^DEPUTY_SECRET_KEY: expected at least 32 characters(?!.*hunter2)/],
  [{ DEPUTY_ALLOWED_HOSTS: "wiki.internal, 10.0.0.0/99" }, 'DEPUTY_ALLOWED_HOSTS: "10.0.0.0/99" is not'],
  [{ DEPUTY_LOG_LEVEL: "loud" }, "DEPUTY_LOG_LEVEL: "],
])("the error for %j names the variable", (env, message) => {
  expect(() => configFrom(env)).toThrow(message);
});

describe(".env", () => {
  async function load(content) {
    const [home, folder] = [process.cwd(), await mkdtemp(join(tmpdir(), "deputy-"))];
    await writeFile(join(folder, ".env"), content);
    onTestFinished(() => rm(folder, { recursive: true }).then(vi.unstubAllEnvs));
    for (const name of ["DEPUTY_MODEL", "DISCORD_TOKEN", "OPENAI_API_KEY", "PORT"]) vi.stubEnv(name, undefined);
    vi.stubEnv("HOST", "127.0.0.2");
    process.chdir(folder);
    return loadConfig().finally(() => process.chdir(home));
  }

  test.each([
    ["as typed", (text) => text],
    ["with a byte order mark and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ])("is read %s, and the real environment wins", async (_, saved) => {
    const text =
      'DEPUTY_MODEL=small # cheap\n\n  # PORT=1\nexport OPENAI_API_KEY="a#b"\nDISCORD_TOKEN=\nPORT = 81\nHOST=::1\n# PORT=2';
    const { model, discord, http } = await load(saved(text));
    expect([model.name, model.apiKey, discord, http]).toEqual([
      "small",
      "a#b",
      undefined,
      { port: 81, host: "127.0.0.2" },
    ]);
  });

  test("copied from the example sets only what is filled in", async () => {
    const example = await readFile(".env.example", "utf8");
    const { model, discord } = await load(example.replace("DEPUTY_MODEL=", "$&small"));
    expect([model.name, model.apiKey, discord]).toEqual(["small", undefined, undefined]);
  });

  test("in UTF-16 is refused with the way to mend it", async () => {
    await expect(load(Buffer.from("\ufeffPORT=81", "utf16le"))).rejects.toThrow(".env: not UTF-8 text. Save it again");
  });
});
