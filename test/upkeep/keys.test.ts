import { copyFile, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { key } from "../../src/cli/keys.ts";
import { configFrom } from "../../src/runtime/config.ts";
import { addKey } from "../../src/runtime/mongo/keys.ts";
import { openStorage, TERMINAL_SUFFIX } from "../../src/runtime/storage.ts";
import { newDatabase, recordingLog } from "../support/database.ts";
import { until } from "../support/http.ts";

const NEW = "n".repeat(32);

async function open({ storage }, use = {}) {
  const opened = await openStorage(storage, use, recordingLog().log);
  let closing;
  const close = () => (closing ??= opened.close());
  onTestFinished(close);
  return { ...opened, close };
}

function configs() {
  const env = newDatabase();
  return [configFrom({ ...env, DEPUTY_NEW_SECRET_KEY: NEW }), configFrom({ ...env, DEPUTY_SECRET_KEY: NEW })];
}

test("replicas with the old key and the new read each other's data, and the old key goes only when none has it", async () => {
  const [before, after] = configs();
  const old = await open(before);
  const [early, print] = [old.secrets.seal("early"), old.secrets.fingerprint("revision")];
  await key(before, "rotate");
  await key(before, "rotate");
  const renewed = await open(after);
  expect(old.secrets.open(renewed.secrets.seal("during"))).toBe("during");
  expect(await key(after, "status")).toMatch(/under way\.\n\w+ {2}this command\n.*pid.*\n.*pid/);
  await expect(key(before, "finish")).rejects.toThrow("this is the old key");
  await expect(key(after, "finish")).rejects.toThrow(`(pid ${process.pid})`);

  await old.close();
  await key(after, "finish");
  await expect(open(before)).rejects.toThrow("encrypted with another key");
  await renewed.keyring.refresh();
  const late = renewed.secrets.seal("late");
  const { secrets } = await open(after);
  expect([secrets.open(early), secrets.open(late), secrets.fingerprint("revision")]).toEqual(["early", "late", print]);
  // Whoever has all that the old key ever unlocked cannot read what is sealed from now on.
  expect(() => old.secrets.open(late)).toThrow("does not have");
});

test("a rotation can be cancelled, allows no second one, and does not wait for a process that was killed", async () => {
  const [before, after] = configs();
  await key(before, "rotate");
  await expect(key({ ...before, newSecretKey: "x".repeat(32) }, "rotate")).rejects.toThrow("is under way");
  const killed = await open(after);
  const sealed = killed.secrets.seal("kept");
  await expect(key(before, "cancel")).rejects.toThrow("still in use");
  await killed.db.collection("meta").updateMany({ seenAt: { $exists: true } }, { $set: { seenAt: new Date(0) } });
  await key(before, "cancel");
  expect((await open(before)).secrets.open(sealed)).toBe("kept");
  await expect(killed.keyring.refresh()).rejects.toThrow("encrypted with another key");
});

test.each(["nowhere", "before its file was replaced", "after its file was replaced"])(
  "a generated key is replaced under a running bot, after a try that was cut off %s",
  async (cut) => {
    const dataDir = await mkdtemp(join(tmpdir(), "deputy-"));
    onTestFinished(() => rm(dataDir, { recursive: true }));
    const file = join(dataDir, "secret.key");
    const env = newDatabase();
    const config = { ...configFrom(env), storage: { uri: env.MONGODB_URI, dataDir, secretKey: undefined } };
    const terminal = { suffix: `${TERMINAL_SUFFIX}abc` };
    const running = [await open(config), await open(config, terminal)];
    const [oldKey, sealed] = [await readFile(file, "utf8"), running.map(({ secrets }) => secrets.seal("kept"))];
    if (cut !== "nowhere") {
      await writeFile(`${file}.next`, NEW);
      for (const { db } of running) await addKey(db, oldKey, NEW);
    }
    if (cut.startsWith("after")) await copyFile(`${file}.next`, file).then(() => rm(`${file}.next`));

    const rotating = key(config, "rotate");
    await until("new key", async () => (await readFile(file, "utf8")) !== oldKey);
    for (const { keyring } of running) await keyring.refresh();
    expect(await rotating).toContain("Only key");
    const again = [await open(config), await open(config, terminal)];
    expect(again.map(({ secrets }, at) => secrets.open(sealed[at]))).toEqual(["kept", "kept"]);
    await expect(open({ storage: { ...config.storage, secretKey: oldKey } })).rejects.toThrow("another key");
    expect(await readdir(dataDir)).not.toContain("secret.key.next");
  },
);
