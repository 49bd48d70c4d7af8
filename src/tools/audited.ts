import type { Journal, JournalAddress } from "../durable/journal.ts";
import type { Audit, Deed } from "../ledger/audit.ts";
import { Problem } from "../runtime/problem.ts";
import { type Call, OutcomeUnknown } from "./tool.ts";

/** One call of a tool or a node. */
export interface Use extends Pick<Deed, "agent" | "action" | "result">, Pick<Call, "on"> {
  at: JournalAddress;
}

export type RecordUse = (use: Use) => Promise<void>;

const UNKNOWN = "outcome unknown";

export const callAt = (journal: Journal, use: Omit<Use, "at">): Use => ({ ...use, at: journal.address("") });

/**
 * Records someone's calls. Each goes to the org of its resource if that is one of their `orgIds`, and otherwise to the
 * first of those, so a publisher never learns who uses what they have listed.
 */
export const recorder =
  (audit: Audit, by: Deed["by"], orgIds: string[]): RecordUse =>
  async ({ at: { runId, key }, on = {}, ...deed }) => {
    const { resources = [], detail } = on;
    const homeOf = ({ orgId }: { orgId: string }) => (orgIds.includes(orgId) ? orgId : orgIds[0]);
    const homes =
      resources.length > 0 ? orgIds.filter((id) => resources.some((each) => homeOf(each) === id)) : orgIds.slice(0, 1);
    const entries = homes.map((orgId) => {
      const names = resources.filter((each) => homeOf(each) === orgId).map(({ name }) => name);
      const target = [names.join(", "), detail].filter(Boolean).join(": ");
      return audit.record({ ...deed, key, runId, orgId, category: "tool", by, target });
    });
    await Promise.all(entries);
  };

/** Makes a call and records how it went. A write is recorded first too, in case nothing lives to say more. */
export async function audited<T>(record: RecordUse, use: Use, writes: boolean, call: () => Promise<T>): Promise<T> {
  if (writes) await record({ ...use, result: UNKNOWN });
  const value = await call().catch(async (error) => {
    const isKnown = !writes || (error instanceof Problem && !(error instanceof OutcomeUnknown));
    await record({ ...use, result: isKnown ? "failed" : UNKNOWN });
    throw error;
  });
  await record(use);
  return value;
}
