import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { request } from "undici";
import { z } from "zod";
import { startBot } from "../src/cli/bot.ts";
import { openCore } from "../src/cli/core.ts";
import { configFrom } from "../src/runtime/config.ts";
import { createLog } from "../src/runtime/log.ts";
import { getFreePort } from "../src/runtime/mongo/free-port.ts";
import { openScratch } from "./scratch.ts";

const runReply = z.object({ status: z.string(), outputs: z.unknown().optional(), error: z.unknown().optional() });

export type Rig = Awaited<ReturnType<typeof startRig>>;

/** Deputy in this process, on a new `mongod` and with no chat platform. Runs are started through its HTTP API. */
export async function startRig(manifests: object[], org: object = {}) {
  const { folder, env, close } = await openScratch();
  await writeFile(join(folder, "all.json"), JSON.stringify([{ kind: "Org", name: "bench", ...org }, ...manifests]));

  const [secret, port] = [env.DEPUTY_SECRET_KEY, await getFreePort()];
  const config = configFrom({
    ...env,
    DEPUTY_API_TOKEN: secret,
    PORT: `${port}`,
  });
  const log = createLog("warn");
  const core = await openCore(config, {}, log);
  const bot = startBot(config, core, { platforms: [], manifests: folder }, log);
  await bot.ready;

  return {
    url: `http://127.0.0.1:${port}`,
    mongoUri: env.MONGODB_URI,
    core,
    async run(name: string, { wait }: { wait: boolean }) {
      const url = `http://127.0.0.1:${port}/api/orgs/bench/workflows/${name}/runs?wait=${wait}`;
      const { body } = await request(url, {
        method: "POST",
        headers: { authorization: `Bearer ${secret}` },
        body: "{}",
      });
      return runReply.parse(await body.json());
    },
    async stop() {
      await bot.stop();
      await core.close();
      await close();
    },
  };
}
