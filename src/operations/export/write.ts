import { mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, Problem } from "../../runtime/problem.ts";
import { orNothing } from "../../runtime/text-file.ts";
import type { Exported } from "./export.ts";

/** Never overwrites: the folder might be the operator's own manifests. Hidden names, such as `.git`, may be there. */
export async function writeExport(folder: string, { files }: Exported): Promise<void> {
  try {
    const present = (await readdir(folder).catch(orNothing)) ?? [];
    if (present.some((name) => !name.startsWith("."))) throw new Error("it is not empty. Name a new folder");
    for (const [name, content] of files) {
      await mkdir(dirname(join(folder, name)), { recursive: true, mode: 0o700 });
      await writeFile(join(folder, name), content, { flag: "wx" });
    }
  } catch (cause) {
    throw new Problem(`Cannot export to ${folder}: ${messageOf(cause)}.`, { cause });
  }
}
