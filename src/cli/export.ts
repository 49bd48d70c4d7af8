import { exportCatalog } from "../operations/export/export.ts";
import { writeExport } from "../operations/export/write.ts";
import type { Config } from "../runtime/config.ts";
import { createLog } from "../runtime/log.ts";
import { openCore } from "./core.ts";

/** `deputy export` */
export async function exportTo(config: Config, folder: string): Promise<void> {
  const core = await openCore(config, { borrow: true }, createLog(config.logLevel));
  const exported = await exportCatalog(core.directory, core.catalog).finally(core.close);
  await writeExport(folder, exported);
  const { manifests, variables, notes } = exported;
  for (const note of notes) console.error(`note: ${note}`);
  console.log(`Wrote ${manifests} manifest${manifests === 1 ? "" : "s"} to ${folder}.`);
  if (variables.size > 0) console.log("To apply them, set:");
  for (const [name, { where, fresh }] of variables)
    console.log(`  ${name}  ${where}${fresh ? " (new: this secret was written in the manifest)" : ""}`);
}
