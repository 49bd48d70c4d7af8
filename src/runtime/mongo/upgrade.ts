// From format 1 to 2. Each write is conditional on the old shape, so any number of processes may do this at once, be
// killed and do it again, even while one that has finished is serving.
import { setTimeout as sleep } from "node:timers/promises";
import { mongo } from "mongoose";
import type { Log } from "../log.ts";
import { Problem } from "../problem.ts";
import { secretsFrom } from "../secrets.ts";
import { blobsIn, type Packed } from "./blobs.ts";
import { DURABLY } from "./collection.ts";
import { metaIn } from "./format.ts";
import { readKeys, secretsIn, WrongKey } from "./keys.ts";

const AT_ONCE = 100;
/** A running bot sweeps at least twice in this time. */
const WATCH_MS = 4000;
const UNFINISHED = { finishedAt: { $exists: false } };

/** Gives the new text, or nothing for one that is new already. */
type Rewrite = (text: string) => string | undefined;

/** Release 0.1 cannot read format 2, and would go on writing format 1. Only it has a job named `sweep`. */
async function refuseWhileOldBotRuns(db: mongo.Db): Promise<void> {
  const sweptAt = async () => Number((await db.collection("agendaJobs").findOne({ name: "sweep" }))?.lastRunAt ?? 0);
  const before = await sweptAt();
  if (Date.now() - before > 60_000) return;
  await sleep(WATCH_MS);
  if ((await sweptAt()) > before)
    throw new Problem("Deputy 0.1 is running on this database. Stop all its processes, so that it can be upgraded.");
}

async function rewriteAll(db: mongo.Db, name: string, field: string, filter: mongo.Document, rewrite: Rewrite) {
  const [collection, blobs] = [db.collection(name), blobsIn(db)];
  const bucket = new mongo.GridFSBucket(db, { bucketName: "blobs" });

  async function rewriteOne(unchanged: mongo.Document) {
    const old: Packed = unchanged[field];
    const text = await blobs
      .unpack(old)
      .then(rewrite)
      .catch(async (error) => {
        // Otherwise another process has just replaced the file, which then reads as missing or as cut short.
        if (await collection.findOne(unchanged)) throw error;
      });
    if (!text) return;
    const packed = await blobs.pack(text);
    const { matchedCount } = await collection.updateOne(unchanged, { $set: { [field]: packed } });
    const spare = matchedCount > 0 ? old : packed;
    if (typeof spare !== "string") await bucket.delete(spare);
  }

  const batch: mongo.Document[] = [];
  for await (const found of collection.find(filter, { projection: { [field]: 1 }, sort: "_id" })) {
    // A file may be large, so two are never held at once.
    if (typeof found[field] !== "string") await rewriteOne(found);
    else if (batch.push(found) === AT_ONCE) await Promise.all(batch.splice(0).map(rewriteOne));
  }
  await Promise.all(batch.map(rewriteOne));
}

interface OldNode {
  type: string;
  config: { origin?: string; declared?: string[] };
  body?: OldNode[];
}

/** The operator wrote every workflow of format 1, so each address that one spells out may be private. */
function withDeclaredOrigins(json: string): string {
  const spec: { graph?: OldNode[] } = JSON.parse(json);
  const nodes = [...(spec.graph ?? [])];
  for (const { type, config, body = [] } of nodes) {
    if (type === "HTTP" || type === "DOCUMENT") config.declared = config.origin ? [config.origin] : [];
    nodes.push(...body);
  }
  return JSON.stringify(spec);
}

/** `keyPrint` is how format 1 named the operator's key. */
export async function upgrade(db: mongo.Db, secretKey: string, keyPrint: string, log: Log): Promise<void> {
  const old = secretsFrom(secretKey);
  if (old.fingerprint("key") !== keyPrint) throw new WrongKey("database");
  await refuseWhileOldBotRuns(db);
  log.info("upgrading the database from format 1 to 2");
  // First, so that release 0.1 refuses a database that is half done.
  await metaIn(db).updateOne({ _id: "format", version: 1 }, { $set: { version: 2 } }, DURABLY);

  // The operator's key sealed everything itself. It goes on making fingerprints, which are ids, and nothing stays sealed
  // with it, or a rotation could not retire it.
  const secrets = secretsIn(await readKeys(db, secretKey, [secretKey]), secretKey);
  const reseal = (sealed: string, amend = (text: string) => text) =>
    sealed.includes(".") ? undefined : secrets.seal(amend(old.open(sealed)));
  await rewriteAll(db, "revisions", "sealed", {}, (sealed) => reseal(sealed, withDeclaredOrigins));
  for (const name of ["connections", "invitations", "links", "mcpTools"])
    await rewriteAll(db, name, "sealed", {}, reseal);
  await rewriteAll(db, "runs", "input", { kind: { $in: ["turn", "interaction"] } }, (json) => {
    const sealed = reseal(JSON.parse(json));
    return sealed && JSON.stringify(sealed);
  });
  await rewriteAll(db, "runs", "input", { kind: "apply", ...UNFINISHED }, (json) =>
    JSON.stringify({ deeds: [], ...JSON.parse(json) }),
  );

  await db.collection("runs").updateMany({ ...UNFINISHED, tenant: { $exists: false } }, { $set: { tenant: "" } });
  // Nobody could subscribe yet. A listing now needs a version without the publisher's secrets, which an apply compiles.
  await db.collection("resources").updateMany({ listed: { $exists: true } }, { $unset: { listed: "" } });
  await db.collection("agendaJobs").deleteMany({ name: "sweep" });
  await metaIn(db).updateOne({ _id: "format" }, { $unset: { key: "" } }, DURABLY);
  log.warn(
    "The database is upgraded. Apply all your manifests once more, unless DEPUTY_MANIFESTS does: until then their resources work, but cannot be exported, opened in the console or found in the Market.",
  );
}
