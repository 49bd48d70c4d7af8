import { missingModelSettings, serversOf } from "../model/openai.ts";
import { type Ask, ModelProblem } from "../model/server.ts";
import type { Config } from "../runtime/config.ts";
import type { Finding } from "../runtime/finding.ts";
import { createLog, type Log } from "../runtime/log.ts";
import { FORMAT } from "../runtime/mongo/format.ts";
import { messageOf } from "../runtime/problem.ts";
import { currentTime } from "../tools/builtin/current-time.ts";
import { type Core, openCore } from "./core.ts";
import { configuredPlatforms } from "./platforms.ts";
import { tryResources } from "./try-resources.ts";

async function tryManifests({ apply }: Core, folder: string): Promise<Finding> {
  const subject = "Manifests";
  try {
    const { changes, warnings } = await apply([folder], { dryRun: true });
    const detail = `${changes.length} in ${folder} pass`;
    return warnings.length > 0 ? { subject, detail, fix: warnings.join("\n"), advice: true } : { subject, detail };
  } catch (error) {
    return { subject, detail: `${folder} cannot be applied`, fix: messageOf(error) };
  }
}

async function tryDatabase(config: Config, log: Log): Promise<Finding[]> {
  const subject = "Database";
  let core: Core | undefined;
  try {
    core = await openCore(config, { borrow: true }, log);
    const { version } = await core.storage.db.admin().buildInfo();
    const where = config.storage.uri ? "at MONGODB_URI" : `embedded in ${config.storage.dataDir}`;
    const database = { subject, detail: `MongoDB ${version} ${where}, format ${FORMAT}` };
    const manifests = config.manifests ? [await tryManifests(core, config.manifests)] : [];
    return [database, ...manifests, ...(await tryResources(core))];
  } catch (error) {
    return [{ subject, detail: "cannot be opened", fix: messageOf(error) }];
  } finally {
    await core?.close();
  }
}

/** One real call, since only that shows whether the key has credit and the model can call tools. */
async function tryModel(subject: string, ask: Ask, model: string): Promise<Finding> {
  try {
    const messages = [{ role: "user" as const, content: "What time is it? Use your tool." }];
    const { message } = await ask({ model, messages, tools: [currentTime], signal: new AbortController().signal });
    if (message.tool_calls) return { subject, detail: `${model} answers, and calls tools` };
    const fix = "If it never does, choose a model that supports tool calling.";
    return { subject, detail: `${model} answers, but did not call the tool that it was given`, fix, advice: true };
  } catch (error) {
    if (error instanceof ModelProblem) return { subject, ...error.diagnosis };
    return { subject, detail: `${model} fails`, fix: messageOf(error) };
  }
}

/** Each on its own, so that the fallback cannot hide a main model that is down. */
async function tryModels({ model: settings }: Config, log: Log): Promise<Finding[]> {
  const missing = missingModelSettings(settings);
  if (!settings.name || missing.length > 0) {
    return [{ subject: "Model", detail: "none is set", fix: `Add to .env:\n${missing.join("\n")}` }];
  }
  const { main, fallback } = serversOf(settings, log);
  return Promise.all([
    tryModel("Model", main, settings.name),
    ...(settings.fastName ? [tryModel("Fast model", main, settings.fastName)] : []),
    ...(fallback && settings.fallback ? [tryModel("Fallback model", fallback, settings.fallback.name)] : []),
  ]);
}

async function tryPlatforms(config: Config, log: Log): Promise<Finding[]> {
  const platforms = await configuredPlatforms(config, log);
  if (platforms.length > 0) return (await Promise.all(platforms.map((platform) => platform.diagnose()))).flat();
  const fix = "Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN.";
  return [
    { subject: "Platforms", detail: "none has tokens, so `deputy start` chats in the terminal", fix, advice: true },
  ];
}

/** `deputy doctor`: true if nothing needs mending. */
export async function doctor(config: Config): Promise<boolean> {
  const log = createLog("silent");
  const findings = (
    await Promise.all([tryDatabase(config, log), tryModels(config, log), tryPlatforms(config, log)])
  ).flat();
  for (const { subject, detail, fix, advice } of findings) {
    console.log(`${!fix ? "ok  " : advice ? "note" : "FAIL"}  ${subject}: ${detail}`);
    if (fix) console.log(fix.replace(/^/gm, "      "));
  }
  return findings.every(({ fix, advice }) => !fix || advice);
}
