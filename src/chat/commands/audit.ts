import type { AuditEntry } from "../../ledger/audit.ts";
import { inlineCode, plain, shorten } from "../../messaging/markdown/escape.ts";
import type { Place } from "../../messaging/port.ts";
import { auditFilterOf } from "../../operations/audit-filter.ts";
import { auditCsv, MOST_EXPORTED } from "../../operations/oversight.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Action, Command } from "./command.ts";
import { pairsIn } from "./pairs.ts";

export const EXPORT_AUDIT = "export";
const ASKED = "asked";
const MOST_SHOWN = 15;

/** What the Export button stands for. It waits in the journal of the command. */
interface Asked {
  place: Place;
  typed: Record<string, string>;
}

function lineOf({ at, who, agent, action, target, result }: AuditEntry): string {
  const time = at.toISOString().slice(5, 16).replace("T", " ");
  const by = `**${plain(who)}**${agent ? ` as ${plain(agent)}` : ""}`;
  return `- ${time} ${by}: ${inlineCode(action)} ${plain(shorten(target, 80))} → ${plain(result)}`;
}

export const audit: Command = {
  name: "audit",
  summary: "Show and export who did what",
  admin: true,
  options: [
    {
      name: "filter",
      summary: "Such as who=bob target=tickets since=7d. Also agent, action, result, category, before",
    },
  ],
  async run({ filter = "" }, { chat, asker, place }, { id, journal }) {
    const typed = pairsIn(filter);
    const entries = await chat.oversight.audit(asker, auditFilterOf(typed), MOST_SHOWN + 1);
    if (entries.length === 0) return { text: "The audit log has nothing like that." };
    await journal.step(ASKED, (): Asked => ({ place, typed }));
    await journal.flush();
    const title = entries.length > MOST_SHOWN ? `The newest ${MOST_SHOWN}, in UTC:` : "Newest first, in UTC:";
    return {
      text: [title, ...entries.slice(0, MOST_SHOWN).map(lineOf)].join("\n"),
      controls: [{ type: "button", action: EXPORT_AUDIT, value: id, label: "Export" }],
    };
  },
};

export const exportAudit: Action = async ({ value, account }, { chat }, run) => {
  const { key } = run.journal.address(ASKED);
  const asked = (await chat.stored<Asked>(value, [key])).get(key);
  // The button may be pressed in a DM, and the log is that of the org where the command was given.
  const identity = asked && (await chat.identify(account, asked.place));
  if (!asked || identity?.is !== "member") throw new Problem("That list is no longer yours to export.");
  const entries = await chat.oversight.audit(identity.asker, auditFilterOf(asked.typed), MOST_EXPORTED);
  await chat.messenger.upload({ account }, { name: "audit.csv", bytes: Buffer.from(auditCsv(entries)) }, run);
  const older =
    entries.length === MOST_EXPORTED && `For older ones, add \`before=${entries.at(-1)?.at.toISOString()}\`.`;
  return {
    text: [`I've sent you ${entries.length.toLocaleString("en")} entries by DM.`, older].filter(Boolean).join(" "),
  };
};
