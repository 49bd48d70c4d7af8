import { accountId } from "../identity/id-schemas.ts";
import { messengerFor } from "../messaging/messenger.ts";
import { forget as erase, type Forgotten } from "../operations/forget.ts";
import type { Config } from "../runtime/config.ts";
import { createLog } from "../runtime/log.ts";
import { Problem } from "../runtime/problem.ts";
import { openConnections } from "../tools/personal/connections.ts";
import { openCore } from "./core.ts";

const linesOf = (counts: Forgotten["erased"]) =>
  counts.filter(([, count]) => count > 0).map(([what, count]) => `${String(count).padStart(7)} ${what}`);

function report({ accounts, erased, kept, ended }: Forgotten, dryRun: boolean): string {
  const [gone, stays, whose] = [linesOf(erased), linesOf(kept), accounts.join(" and ")];
  if (gone.length + stays.length === 0) return `Nothing is stored of ${whose}.`;
  const heading = dryRun ? `Dry run. This would be erased of ${whose}:` : `Erased of ${whose}:`;
  return [
    ...(gone.length > 0 ? [heading, ...gone] : [`There is nothing to erase of ${whose}.`]),
    ...(ended > 0 ? [`Unfinished runs that ${dryRun ? "would end" : "were ended"}: ${ended}.`] : []),
    ...(stays.length > 0 ? ["What stays:", ...stays] : []),
    "Messages on Slack and Discord, what other people's conversations quote, and backups are not touched.",
  ].join("\n");
}

/** `deputy forget` */
export async function forget(config: Config, typed: string, { dryRun = false }: { dryRun?: boolean }): Promise<void> {
  const { data: account, error } = accountId.safeParse(typed);
  if (!account) throw new Problem(`"${typed}" is not an account: ${error?.issues[0]?.message}.`);
  const log = createLog(config.logLevel);
  const core = await openCore(config, { borrow: true }, log);
  try {
    const { outbound } = core.kits.forNodes;
    const connections = await openConnections({ ...core, messenger: messengerFor([]), outbound, log });
    const forgotten = await erase({ ...core, connections }, account, { dryRun });
    console.log(report(forgotten, dryRun));
    if (forgotten.running > 0)
      throw new Problem(`Runs of theirs that are still at work, and not erased: ${forgotten.running}. Run this again.`);
  } finally {
    await core.close();
  }
}
