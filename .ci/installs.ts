// Installs Deputy as users do, outside the checkout, and has each copy answer a mention.
// The tarball is packed from the working tree, and the git URL gives the last commit.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { freePort, until } from "../test/support/http.ts";
import { startModel } from "../test/support/model.ts";
import { startSlack } from "../test/support/slack.ts";

const ANSWER = "Installed and answering.";
const scratch = await mkdtemp(join(tmpdir(), "deputy-installs-"));
const npm = (cwd, ...args) =>
  promisify(execFile)("npm", [...args, "--no-audit", "--no-fund", "--prefer-offline"], { cwd });

async function answersMention(cwd) {
  const [slack, model, port] = [await startSlack(), await startModel(), await freePort()];
  model.script = () => ({ text: ANSWER });
  // Only what finds and runs mongod, so that a developer's own tokens never reach it.
  const { PATH, HOME, XDG_CACHE_HOME, MONGOMS_SYSTEM_BINARY } = process.env;
  const env = { PATH, HOME, XDG_CACHE_HOME, MONGOMS_SYSTEM_BINARY, PORT: `${port}`, ...slack.env, ...model.env };
  const bot = spawn("node_modules/.bin/deputy", ["start"], { cwd, env, stdio: ["ignore", "inherit", "inherit"] });
  const ended = once(bot, "exit");
  async function isReady() {
    assert.equal(bot.exitCode, null, "deputy start has ended");
    return (await fetch(`http://127.0.0.1:${port}/readyz`).catch(() => undefined))?.ok;
  }
  try {
    await until("readiness", isReady, 120_000);
    slack.mention("alice", "Are you there?");
    await until("answer", () => slack.publicMessages().some(({ text }) => text.includes(ANSWER)), 30_000);
  } finally {
    bot.kill("SIGTERM");
    await ended;
    await Promise.all([slack.close(), model.close()]);
  }
  assert.equal(bot.exitCode, 0);
}

async function check(name, source) {
  const cwd = join(scratch, name);
  await mkdir(cwd);
  await writeFile(join(cwd, "package.json"), "{}");
  await npm(cwd, "install", source);
  const built = await readdir(join(cwd, "node_modules/deputy-chatops/dist"), { recursive: true });
  assert(
    built.some((file) => /^console\/.*\.js$/.test(file)),
    `the web console is missing from the ${name} install`,
  );
  await answersMention(cwd);
  console.log(`ok  installed from ${name}, deputy start answers a mention`);
}

try {
  await npm(".", "pack", "--pack-destination", scratch);
  const [tarball] = await readdir(scratch);
  await check("tarball", join(scratch, tarball));
  await check("git", `git+${pathToFileURL(".")}`);
} finally {
  await rm(scratch, { recursive: true });
}
