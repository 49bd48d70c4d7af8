import { existsSync } from "node:fs";
import type { Config } from "../runtime/config.ts";
import { createLog } from "../runtime/log.ts";
import { backUp, holdsData } from "../runtime/mongo/backup.ts";
import { keyIdOf } from "../runtime/mongo/keys.ts";
import { Problem } from "../runtime/problem.ts";
import { openStorage, secretKeyOf } from "../runtime/storage.ts";

/** `deputy backup`. Returns what to tell the operator. */
export async function backup(config: Config, file: string): Promise<string> {
  if (existsSync(file)) throw new Problem(`${file} exists already. Give a new name, or remove it first.`);
  const keyId = keyIdOf(await secretKeyOf(config.storage));
  const { db, keyring, close } = await openStorage(config.storage, { borrow: true }, createLog(config.logLevel));
  try {
    if (!(await holdsData(db)))
      throw new Problem(`The database ${db.databaseName} is empty. Check MONGODB_URI and DEPUTY_DATA_DIR.`);
    const { documents } = await backUp(db, file, async () => (await keyring.others()).length > 0);
    return `Wrote ${documents} documents to ${file}. Restoring it needs key ${keyId}, which is not in it.`;
  } finally {
    await close();
  }
}
