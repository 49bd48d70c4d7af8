import { mkdtemp, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { mongo } from "mongoose";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { backup } from "../../src/cli/backup.ts";
import { restore } from "../../src/cli/restore.ts";
import { configFrom } from "../../src/runtime/config.ts";
import { createLog, secretsAmong } from "../../src/runtime/log.ts";
import { restoreInto } from "../../src/runtime/mongo/restore.ts";
import { openDatabase } from "../../src/runtime/storage.ts";
import { close, resultsOf, scripted, written } from "../approval/writing.ts";
import { newDatabase, openTestStorage, recordingLog } from "../support/database.ts";
import { until } from "../support/http.ts";
import { execute } from "../support/model.ts";
import { acme, gate, marker, startWorld, ticketsConnector, workflow } from "../support/world.ts";

const [TOKEN, TICKETS_TOKEN] = ["a-token-for-metrics-only", "a-token-for-tickets"];
const auth = { type: "bearer", token: TICKETS_TOKEN };
const yearly = workflow("yearly", [{ id: "pause", type: "WAIT", for: "1s" }], { triggers: [{ cron: "0 0 29 2 *" }] });
const manifests = (world) => [acme(world), ticketsConnector(world, { auth }), yearly];
const world = await startWorld("slack", manifests, { DEPUTY_METRICS_TOKEN: TOKEN });
const folder = await mkdtemp(join(tmpdir(), "deputy-"));
afterAll(() => Promise.all([world.stop(), rm(folder, { recursive: true })]));

const get = (path, token = TOKEN) => fetch(world.url + path, { headers: { authorization: `Bearer ${token}` } });

test("metrics count turns, model calls, tools and 429s, name nobody, and need their token", async () => {
  world.chat.rateLimitNext("post", 0);
  await world.turn("alice", [execute("tickets", "getTicket", { id: "1" })]);
  await world.ask("alice", () => ({ status: 401, error: { message: "no" } }));
  const text = await (await get("/metrics")).text();
  for (const line of [
    'deputy_run_seconds_count{kind="turn",outcome="ok"} 2',
    'deputy_model_call_seconds_count{outcome="ok"} 2',
    'deputy_model_call_seconds_count{outcome="failed"} 1',
    'deputy_platform_call_seconds_count{platform="slack",call="post",outcome="rate_limited"} 1',
    'deputy_tool_calls_total{outcome="ok"} 1',
    'deputy_platform_connected{platform="slack"} 1',
  ])
    expect(text).toContain(`\n${line}\n`);
  expect(text).toMatch(/^process_resident_memory_bytes \d.*^deputy_model_tokens_total [1-9].*^deputy_runs\{/ms);
  expect(text).not.toMatch(/acme|alice|tickets/i);
  expect((await get("/metrics", "another")).status).toBe(401);
});

test("no failure puts anyone's words or a secret in the log, and each line of a turn has its id", async () => {
  const [words, from] = [marker(), world.logged.length];
  await world.ask(
    "alice",
    ({ raw }) => ({ status: 400, error: { message: `Bad input: ${raw.slice(-400)} ${words}` } }),
    words,
  );
  await world.ask("alice", (_, response) => void response.end(`data: ${words}\n\n`), words);
  world.tickets.handle = ({ path, headers }, response) => {
    response.statusCode = 400;
    return { path, headers };
  };
  await world.turn("alice", [execute("tickets", "getTicket", { id: words })], { text: words });
  world.model.script = () => ({ text: words });
  world.chat.answers["chat.postMessage"] = () => ({ error: "is_archived" });
  world.chat.mention("alice", words);
  await until("refusal", () => world.logged.some(({ msg }) => msg === "the platform refused a reply"));
  await world.core.runner.idle();
  delete world.chat.answers["chat.postMessage"];

  const lines = world.logged.slice(from);
  expect(lines.filter(({ level }) => level !== "info").length).toBeGreaterThanOrEqual(3);
  expect(lines.filter(({ runId }) => !runId)).toEqual([]);
  for (const secret of [words, TICKETS_TOKEN, ...secretsAmong(world.env)])
    expect(JSON.stringify(lines)).not.toContain(secret);
});

test("the log drops what a parser quotes, and the secrets of the environment wherever they turn up", async () => {
  const lines = [];
  const env = { JIRA_TOKEN: "s3cr3t/token", MONGODB_URI: "mongodb://me:pass-word@db/x", OPENAI_API_KEY: "none" };
  const log = createLog("info", { write: (line) => lines.push(JSON.parse(line)) }, secretsAmong(env));
  const cause = await new Response("my\nsalary").json().catch((error) => error);
  log.error({ err: new Error("?token=s3cr3t%2Ftoken", { cause }) }, "none for pass-word");
  log.error({ err: cause }, "failed");
  expect(lines[0]).toMatchObject({ msg: "none for [secret]", err: { message: "?token=[secret]" } });
  expect(JSON.stringify(lines)).not.toMatch(/salary|s3cr3t/);
});

test.each([
  ["takes no writes", async () => ({ ok: 1, isWritablePrimary: false })],
  ["cannot be reached", () => Promise.reject(new Error("no primary"))],
])("the bot is not ready while its database %s", async (_, hello) => {
  expect((await get("/readyz")).status).toBe(200);
  const command = vi.spyOn(world.core.storage.db, "command").mockImplementation(hello);
  onTestFinished(() => command.mockRestore());
  expect(await (await get("/readyz")).json()).toEqual({ ok: false, waitingFor: ["database"] });
});

describe("a backup of the running bot", () => {
  const file = join(folder, "live.backup");

  test("does not repeat a write that was approved after it, unless a person says so", async () => {
    const id = marker();
    const done = scripted(world, close(id));
    world.chat.mention("alice", "close it");
    const card = await world.card(id);
    await world.core.runner.idle();
    await backup(configFrom(world.env), file);
    expect((await stat(file)).mode & 0o777).toBe(0o600);
    await expect(backup(configFrom(world.env), file)).rejects.toThrow("exists already");

    // While the write is seen through, the bot that is stopping is alive and not ready.
    const held = gate();
    world.tickets.handle = () => held;
    world.chat.click("alice", card, "Approve");
    await until("write", () => written(world)[0]);
    const halting = world.halt();
    expect(await (await get("/readyz")).json()).toEqual({ ok: false, waitingFor: ["shutdown"] });
    held.open({ closed: true });
    await halting;

    Object.assign(world.env, newDatabase());
    expect(await restore(configFrom(world.env), file)).toContain("Unfinished runs: 1.");
    await world.start();
    world.chat.click("alice", card, "Approve");
    world.chat.click("alice", await world.card("restored from a backup", undefined, "Give up"), "It went through");
    await world.publicly(done);
    expect([written(world), resultsOf(world)]).toEqual([[id], [expect.stringContaining("went through")]]);
  });

  test("is refused whole if it is cut short, altered or for another key, or if the database is not empty", async () => {
    const [env, bytes] = [newDatabase(), await readFile(file)];
    const altered = Buffer.from(bytes);
    altered[bytes.length >> 1] ^= 1;
    const halves = [bytes.subarray(0, -1), gzipSync(gunzipSync(bytes).subarray(0, -40))];
    for (const bad of [...halves, altered, "", "text", gzipSync("some other file, zipped")]) {
      await writeFile(join(folder, "bad"), bad);
      await expect(restore(configFrom(env), join(folder, "bad"))).rejects.toThrow("is not a whole Deputy backup");
    }
    await expect(restore(configFrom(env), join(folder, "absent"))).rejects.toThrow("no such file");
    await expect(restore(configFrom({ ...env, DEPUTY_SECRET_KEY: "x".repeat(32) }), file)).rejects.toThrow(
      "another key",
    );
    await expect(restore(configFrom(env), file, { move: true })).rejects.toThrow("was running");
    await expect(restore(configFrom(world.env), file)).rejects.toThrow("holds data");
    await expect(backup(configFrom(env), join(folder, "none"))).rejects.toThrow("is empty");
  });
});

test("a restore skips the ticks, missed messages and sign-ins that the old installation may have dealt with", async () => {
  const [file, env] = [join(folder, "due.backup"), newDatabase()];
  await world.halt();
  onTestFinished(() => world.start());
  const old = await openTestStorage(world.env);
  await old.db.collection("schedules").updateMany({}, { $set: { nextAt: new Date(0) } });
  const passing = ["marks", "sessions", "linkOffers", "links"];
  for (const name of passing) await old.db.collection(name).insertOne({ at: new Date() });
  await old.close();
  await backup(configFrom(world.env), file);
  await restore(configFrom(env), file);
  const { db, close } = await openTestStorage(env);
  onTestFinished(close);
  expect(await db.collection("schedules").countDocuments({ nextAt: { $gt: new Date() } })).toBe(1);
  for (const name of passing) expect(await db.collection(name).countDocuments()).toBe(0);
});

test("the embedded database moves to a server byte for byte, and a restore that is cut off does not open", async () => {
  const [file, dataDir] = [join(folder, "move.backup"), join(folder, "data")];
  const source = await openTestStorage({ DEPUTY_DATA_DIR: dataDir });
  const { Double, Long, Decimal128, Binary, BSONRegExp } = mongo;
  const numbers = [1, new Double(1), Long.fromInt(1), Long.MAX_VALUE, new Decimal128("1.10"), -0];
  const others = [new Date(), new Binary(Buffer.of(1), 128), new BSONRegExp("a", "x"), null, { "a.b": "密码" }];
  await source.db.collection("odd").insertOne({ numbers, others });
  await source.db.collection("odd").createIndex({ absent: 1 }, { unique: true, sparse: true });
  const text = "x".repeat(5_000_000);
  const blob = await source.blobs.pack(source.secrets.seal(text));
  const contentsOf = async ({ db }) => ({
    bytes: Buffer.from(await db.collection("odd").findOne({}, { raw: true })).toString("hex"),
    indexes: await Promise.all(["odd", "blobs.chunks"].map((name) => db.collection(name).indexes())),
  });
  const contents = await contentsOf(source);
  await source.keyring.close();
  await backup(configFrom({ DEPUTY_DATA_DIR: dataDir }), file).finally(source.close);

  const env = { ...newDatabase(), DEPUTY_SECRET_KEY: await readFile(join(dataDir, "secret.key"), "utf8") };
  const bare = await openDatabase(configFrom(env).storage, {}, recordingLog().log);
  await expect(
    restoreInto(bare.db, file, () => Promise.reject(new Error("killed"))).finally(bare.close),
  ).rejects.toThrow();
  await expect(openTestStorage(env)).rejects.toThrow("has not finished");
  await restore(configFrom(env), file, { move: true });
  const target = await openTestStorage(env);
  onTestFinished(target.close);
  expect(await contentsOf(target)).toEqual(contents);
  expect(target.secrets.open(await target.blobs.unpack(blob)) === text).toBe(true);
});
