import type { Command } from "commander";
import { loadConfig } from "../../runtime/config.ts";

export function declareExport(program: Command): void {
  program
    .command("export")
    .description("write the orgs and the catalog as manifests, without secrets")
    .argument("<folder>", "a new or empty folder")
    .action(async (folder: string) => {
      const config = await loadConfig();
      await (await import("../export.ts")).exportTo(config, folder);
    });
}
