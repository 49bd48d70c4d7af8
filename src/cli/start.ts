import { once } from "node:events";
import { join } from "node:path";
import { destination } from "pino";
import type { Config } from "../runtime/config.ts";
import { idOf } from "../runtime/ids.ts";
import { createLog, secretsAmong } from "../runtime/log.ts";
import { fenceStalls } from "../runtime/stall.ts";
import { TERMINAL_SUFFIX } from "../runtime/storage.ts";
import { startBot } from "./bot.ts";
import { openCore } from "./core.ts";
import { configuredPlatforms } from "./platforms.ts";

/** `deputy start`: runs until it is told to stop. */
export async function start(config: Config): Promise<void> {
  const inTerminal = !config.slack && !config.discord;
  // Log lines would tear the terminal's chat apart.
  const logFile = inTerminal
    ? destination({ dest: join(config.storage.dataDir, "terminal.log"), mkdir: true, sync: true })
    : undefined;
  const log = createLog(config.logLevel, logFile, secretsAmong(config.env));
  const quitting = new AbortController();
  const quit = () => quitting.abort();
  const told = once(quitting.signal, "abort");

  // Each set of manifests that is tried in the terminal has a database of its own.
  const suffix = inTerminal ? TERMINAL_SUFFIX + idOf(config.manifests ?? "").slice(0, 6) : undefined;
  const core = await openCore(config, { suffix }, log);
  process.once("SIGINT", quit).once("SIGTERM", quit);
  fenceStalls();
  try {
    const setup = inTerminal
      ? (await import("./terminal.ts")).terminalSetup(config, core, quit)
      : { platforms: await configuredPlatforms(config, log), manifests: config.manifests };
    const bot = startBot(config, core, setup, log);
    const lost = core.storage.lost.then((problem) => Promise.reject(problem));
    await Promise.race([told, lost, bot.ready.then(() => told)]).finally(bot.stop);
  } finally {
    await core.close();
  }
}
