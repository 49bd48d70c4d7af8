import type { Command } from "commander";
import { loadConfig } from "../../runtime/config.ts";
import type { KeyCommand } from "../keys.ts";

const KEY_COMMANDS: [KeyCommand, string][] = [
  ["rotate", "let DEPUTY_NEW_SECRET_KEY open the database too, or replace a generated key outright"],
  ["finish", "drop the old key, once every process has the new one"],
  ["cancel", "drop the new key instead"],
  ["status", "show whether a rotation is under way, and which key each process has"],
];

export function declareUpkeep(program: Command): void {
  program
    .command("backup")
    .description("write the whole database to a file, also while the bot runs")
    .argument("<file>", "a file that does not exist yet")
    .action(async (file: string) => {
      const config = await loadConfig();
      console.log(await (await import("../backup.ts")).backup(config, file));
    });

  program
    .command("restore")
    .description("fill an empty database from a backup")
    .argument("<file>", "a file that `deputy backup` wrote")
    .option("--move", "Deputy was stopped before the backup and has not run since, so runs go on without asking")
    .action(async (file: string, options: { move?: boolean }) => {
      const config = await loadConfig();
      console.log(await (await import("../restore.ts")).restore(config, file, options));
    });

  const key = program.command("key").description("change DEPUTY_SECRET_KEY, with no downtime");
  for (const [name, description] of KEY_COMMANDS) {
    key
      .command(name)
      .description(description)
      .action(async () => {
        const config = await loadConfig();
        console.log(await (await import("../keys.ts")).key(config, name));
      });
  }
}
