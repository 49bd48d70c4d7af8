import type { Command } from "commander";
import { loadConfig } from "../../runtime/config.ts";

export function declareForget(program: Command): void {
  program
    .command("forget")
    .description("erase a person's conversations, runs and credentials, under all their accounts")
    .argument("<account>", "one of their accounts, such as slack:U0123ABCD")
    .option("--dry-run", "show what would be erased")
    .action(async (account: string, options: { dryRun?: boolean }) => {
      const config = await loadConfig();
      await (await import("../forget.ts")).forget(config, account, options);
    });
}
