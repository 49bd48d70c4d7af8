import { resolve } from "node:path";
import { demoRoutes } from "../http/demo.ts";
import { serveHttp } from "../http/server.ts";
import { missingModelSettings, openAiModel } from "../model/openai.ts";
import { evaluate, type Verdict } from "../operations/eval/evaluate.ts";
import { totalsOf, totalsText, verdictText } from "../operations/eval/print.ts";
import { readQuestions } from "../operations/eval/suite.ts";
import type { Config } from "../runtime/config.ts";
import { newId } from "../runtime/ids.ts";
import { createLog, type Log, secretsAmong } from "../runtime/log.ts";
import { getFreePort } from "../runtime/mongo/free-port.ts";
import { Problem } from "../runtime/problem.ts";
import { type Core, openCore } from "./core.ts";
import { packagePath } from "./package-path.ts";

export interface EvalOptions {
  model?: string;
  manifests?: string;
  json?: boolean;
}

/** Runs `work` on the real catalog, or on `manifests` in a database that is dropped afterwards. */
async function withCatalog<T>(
  config: Config,
  manifests: string | undefined,
  log: Log,
  work: (core: Core) => Promise<T>,
) {
  const undo: (() => Promise<unknown>)[] = [];
  const env = { ...config.env };
  try {
    if (manifests && resolve(manifests) === packagePath("manifests", "examples")) {
      const port = await getFreePort();
      undo.push((await serveHttp([demoRoutes()], { host: "127.0.0.1", port }, log)).close);
      env.PORT = `${port}`;
    }
    const suffix = manifests && `-eval-${newId().slice(0, 8)}`;
    const core = await openCore({ ...config, env }, { borrow: true, suffix }, log);
    undo.push(core.close);
    if (manifests) {
      // Indexing would write the database anew.
      undo.push(() => core.runner.stop().then(() => core.storage.db.dropDatabase()));
      const { changes, warnings } = await core.apply([manifests], {});
      if (changes.length === 0) throw new Problem(`There are no manifests in ${manifests}.`);
      for (const warning of warnings) console.error(`warning: ${warning}`);
    }
    return await work(core);
  } finally {
    for (const step of undo.reverse()) await step().catch((err) => log.warn({ err }, "tidying up went wrong"));
  }
}

/** `deputy eval`. True if every question passed. */
export async function runEval(config: Config, file: string, options: EvalOptions): Promise<boolean> {
  const suite = await readQuestions(file, config.env);
  const settings = { ...config.model, name: config.model.name ?? options.model };
  const missing = missingModelSettings(settings);
  if (missing.length > 0) throw new Problem(["An eval needs a model. Add these lines to .env:", ...missing].join("\n"));

  const log = createLog(config.logLevel, process.stderr, secretsAmong(config.env));
  // Ctrl-C ends the questions, and leaves no throwaway database behind.
  const quitting = new AbortController();
  const { signal } = quitting;
  const quit = () => quitting.abort(new Problem("Stopped."));
  process.once("SIGINT", quit).once("SIGTERM", quit);

  const verdicts: Verdict[] = [];
  await withCatalog(config, options.manifests, log, async (core) => {
    const { toolkits, builtins, knowledge, warm } = core.kits;
    await Promise.all([warm(), options.manifests && knowledge.settled({ small: false, signal })]);
    // A fallback's answers would pass for those of the model under test.
    const model = openAiModel({ ...settings, fallback: undefined }, log);
    const agents = { toolkits, builtins, model, skillMode: config.skillMode, log };
    for await (const verdict of evaluate(suite, { ...core, agents, modelName: options.model, signal })) {
      verdicts.push(verdict);
      if (!options.json) console.log(verdictText(verdict));
    }
  }).finally(() => process.off("SIGINT", quit).off("SIGTERM", quit));

  const totals = totalsOf(verdicts);
  console.log(options.json ? JSON.stringify({ ...totals, questions: verdicts }, null, 2) : totalsText(totals));
  return totals.failed === 0;
}
