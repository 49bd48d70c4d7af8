import { expect, onTestFinished, test, vi } from "vitest";
import { configFrom } from "../../src/runtime/config.ts";
import { blobsIn } from "../../src/runtime/mongo/blobs.ts";
import { FORMAT } from "../../src/runtime/mongo/format.ts";
import { secretsFrom } from "../../src/runtime/secrets.ts";
import { openDatabase } from "../../src/runtime/storage.ts";
import { newDatabase, openTestStorage, recordingLog } from "../support/database.ts";

const { wait } = vi.hoisted(() => ({ wait: vi.fn() }));
vi.mock("node:timers/promises", () => ({ setTimeout: wait }));

const ORIGIN = "http://127.0.0.1:9";
const LARGE = { content: "x".repeat(300_000) };
const SEALED = ["connections", "invitations", "links", "mcpTools"];
const loopOver = (config) => ({ graph: [{ type: "LOOP", config: {}, body: [{ type: "HTTP", config }] }] });

/** A database as release 0.1 left it. */
async function formatOne() {
  const env = newDatabase();
  const { db, close } = await openDatabase(configFrom(env).storage, {}, recordingLog().log);
  onTestFinished(close);
  const [old, { pack }] = [secretsFrom(env.DEPUTY_SECRET_KEY), blobsIn(db)];
  const documents = {
    meta: [{ _id: "format", version: 1, key: old.fingerprint("key") }],
    resources: [{ _id: "agent", listed: true, sharedWith: ["acme/everyone"] }],
    revisions: [
      { _id: "flow", sealed: old.seal(JSON.stringify(loopOver({ origin: ORIGIN }))) },
      { _id: "large", sealed: await pack(old.seal(JSON.stringify(LARGE))) },
    ],
    runs: [
      { _id: "apply-1", kind: "apply", status: "running", input: '{"resources":[]}' },
      { _id: "asked", kind: "turn", status: "waiting", input: JSON.stringify(old.seal("EVENT")) },
    ],
    agendaJobs: [{ name: "sweep", lastRunAt: new Date() }],
    ...Object.fromEntries(SEALED.map((name) => [name, [{ _id: "held", sealed: old.seal(name) }]])),
  };
  for (const [name, list] of Object.entries(documents)) await db.collection(name).insertMany(list);
  return { env, db, old, get: (name, _id) => db.collection(name).findOne({ _id }) };
}

test("format 1 is upgraded by several processes at once, after one that was cut off", async () => {
  const { env, db, old, get } = await formatOne();
  await db.collection("links").insertOne({ _id: "in the way", sealed: "damaged" });
  await expect(openTestStorage(env)).rejects.toThrow();
  await db.collection("links").deleteOne({ _id: "in the way" });
  await db.collection("revisions").insertOne({ sealed: await blobsIn(db).pack(old.seal(JSON.stringify(LARGE))) });

  const opened = await Promise.all([1, 2, 3].map(() => openTestStorage(env)));
  await Promise.all(opened.map(({ close }) => close()));
  const [{ secrets }] = opened;
  const specOf = async (id) => JSON.parse(secrets.open(await blobsIn(db).unpack((await get("revisions", id)).sealed)));
  expect(await get("meta", "format")).toEqual({ _id: "format", version: FORMAT });
  expect(await specOf("flow")).toEqual(loopOver({ origin: ORIGIN, declared: [ORIGIN] }));
  expect(await specOf("large")).toEqual(LARGE);
  expect(secrets.fingerprint("a schedule")).toBe(old.fingerprint("a schedule"));
  for (const name of SEALED) {
    const { sealed } = await get(name, "held");
    expect(secrets.open(sealed)).toBe(name);
    expect(() => old.open(sealed.split(".")[1])).toThrow();
  }
  const { input, tenant } = await get("runs", "asked");
  expect([secrets.open(JSON.parse(input)), tenant]).toEqual(["EVENT", ""]);
  expect(JSON.parse((await get("runs", "apply-1")).input)).toEqual({ deeds: [], resources: [] });
  expect(await get("resources", "agent")).toEqual({ _id: "agent", sharedWith: ["acme/everyone"] });
  expect(await db.collection("blobs.files").countDocuments()).toBe(2);
});

test("nothing is upgraded under another key, or while the old release runs", async () => {
  const { env, db, get } = await formatOne();
  await expect(openTestStorage({ ...env, DEPUTY_SECRET_KEY: "x".repeat(32) })).rejects.toThrow("another key");
  wait.mockImplementationOnce(() =>
    db.collection("agendaJobs").updateOne({}, { $set: { lastRunAt: new Date(Date.now() + 1000) } }),
  );
  await expect(openTestStorage(env)).rejects.toThrow("0.1 is running");
  expect([(await get("meta", "format")).version, await get("meta", "keys")]).toEqual([1, null]);
});
