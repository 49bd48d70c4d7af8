import type { Command } from "commander";
import { loadConfig } from "../../runtime/config.ts";
import type { EvalOptions } from "../eval.ts";

export function declareEval(program: Command): void {
  program
    .command("eval")
    .description("ask a file's questions as a member, with writes held back, and check the answers")
    .argument("<file>", "a YAML file of questions")
    .option("--model <name>", "have this model answer, whichever the agents name")
    .option("--manifests <folder>", "try these manifests in a throwaway database, instead of the real catalog")
    .option("--json", "print the results as JSON")
    .action(async (file: string, options: EvalOptions) => {
      const config = await loadConfig();
      if (!(await (await import("../eval.ts")).runEval(config, file, options))) process.exitCode = 1;
    });
}
