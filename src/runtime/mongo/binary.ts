import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { MongoBinary } from "mongodb-memory-server-core";
import { messageOf, Problem } from "../problem.ts";

const [SERIES, RELEASE] = ["8.0", "8.0.23"];

function onPath(program: string): string | undefined {
  const file = process.platform === "win32" ? `${program}.exe` : program;
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, file)).find(existsSync);
}

/** The path of a `mongod`, fetched into the user's cache if the machine has none. */
export async function findMongod(announce: (line: string) => void): Promise<string> {
  const installed = process.env.MONGOMS_SYSTEM_BINARY || onPath("mongod");
  if (installed) return installed;

  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "deputy");
  const prefix = join(cache, `mongodb-${SERIES}`);
  // Written last, so that an install that was cut off is not mistaken for a whole one.
  const [binary, receipt] = [join(prefix, "bin", "mongod"), join(prefix, "installed")];
  if (existsSync(receipt)) return binary;
  await mkdir(cache, { recursive: true });

  const micromamba = onPath("micromamba");
  if (micromamba) {
    announce(`Installing MongoDB ${SERIES} from conda-forge into ${prefix}. This happens once.`);
    try {
      await promisify(execFile)(micromamba, ["create", "-qy", "-p", prefix, "-c", "conda-forge", `mongodb=${SERIES}`]);
      await writeFile(receipt, "");
      return binary;
    } catch (error) {
      announce(`That failed, so MongoDB's own download is next: ${messageOf(error)}`);
    }
  }
  return MongoBinary.getPath({ version: RELEASE, downloadDir: cache }).catch((cause) => {
    const ways = "Put mongod on PATH, install micromamba, or set MONGODB_URI.";
    throw new Problem(`No mongod was found, and downloading one failed (${messageOf(cause)}). ${ways}`, { cause });
  });
}
