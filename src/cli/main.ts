#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { program } from "commander";
import { loadConfig } from "../runtime/config.ts";
import { Problem } from "../runtime/problem.ts";
import { declareEval } from "./declare/eval.ts";
import { declareExport } from "./declare/export.ts";
import { declareForget } from "./declare/forget.ts";
import { declareUpkeep } from "./declare/upkeep.ts";
import { packagePath } from "./package-path.ts";

const { version, description } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
program.name("deputy").description(description).version(version);

// Each command loads its own code, so that `--help` and a bad setting are answered at once.
program
  .command("start")
  .description("connect to each platform that has tokens, or with none chat in the terminal")
  .action(async () => {
    const config = await loadConfig();
    await (await import("./start.ts")).start(config);
  });

program
  .command("apply")
  .description("create or update what manifests define, if all of them pass")
  .argument("<paths...>", "manifest files, or folders of them")
  .option("--dry-run", "show what would change")
  .option("--prune", "remove what an earlier apply of these paths created and they no longer define")
  .option("--wait", "index large and remote knowledge sources here, instead of leaving them to the bot")
  .action(async (paths: string[], options: { dryRun?: boolean; prune?: boolean; wait?: boolean }) => {
    const config = await loadConfig();
    await (await import("./apply.ts")).apply(config, paths, options);
  });

program
  .command("doctor")
  .description("try the database, model, tokens, scopes and intents, and say how to mend each")
  .action(async () => {
    const config = await loadConfig();
    if (!(await (await import("./doctor.ts")).doctor(config))) process.exitCode = 1;
  });

for (const declare of [declareExport, declareEval, declareForget, declareUpkeep]) declare(program);

await program.parseAsync().catch((error) => {
  console.error(error instanceof Problem ? error.message : error instanceof Error ? error.stack : error);
  process.exitCode = 1;
});
// Clients keep idle sockets open for a while, and there is no reason to wait for them.
process.stdout.write("", () => process.exit());
