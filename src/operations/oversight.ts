import type { Asker, Seat } from "../identity/asker.ts";
import type { Directory } from "../identity/directory.ts";
import { membershipIn } from "../identity/person.ts";
import type { Audit, AuditEntry, AuditFilter } from "../ledger/audit.ts";
import { type Budgets, type Limits, TOTALS } from "../ledger/budgets.ts";
import { csvOf } from "../runtime/csv.ts";
import { Problem } from "../runtime/problem.ts";
import { adminSeatOf, isAdmin } from "./seats.ts";

const MOST_SPENDERS = 10;
export const MOST_EXPORTED = 20_000;

export interface UsageReport {
  org: string;
  limits: Limits;
  /** Today's tokens. */
  own: number;
  all: number;
  /** For admins alone. */
  days?: { day: string; tokens: number }[];
  spenders?: { name: string; tokens: number }[];
}

export const auditCsv = (entries: AuditEntry[]): string =>
  csvOf([
    ["time", "category", "who", "agent", "action", "target", "result"],
    ...entries.map(({ at, category, who, agent = "", action, target, result }) => [
      at.toISOString(),
      category,
      who,
      agent,
      action,
      target,
      result,
    ]),
  ]);

export type Oversight = ReturnType<typeof oversightOf>;

/** Seeing and limiting what happens in an org. */
export function oversightOf({ directory, budgets, audit }: { directory: Directory; budgets: Budgets; audit: Audit }) {
  async function spendersIn(orgId: string) {
    const [rows, people] = await Promise.all([budgets.top(orgId, MOST_SPENDERS), directory.peopleIn([orgId])]);
    const names = new Map(people.map((person) => [person._id, membershipIn(person, orgId)?.name]));
    return rows.map(({ personId, tokens }) => ({ name: names.get(personId) ?? personId, tokens }));
  }

  async function usageIn(seat: Seat, personId: string, days: number): Promise<UsageReport> {
    const { org } = seat;
    const [limits, spent] = await Promise.all([budgets.limitsOf(org), budgets.spentBy({ org, personId })]);
    const report = { org: org.name, limits, own: spent.get(personId) ?? 0, all: spent.get(TOTALS.org) ?? 0 };
    if (!isAdmin(seat)) return report;
    return { ...report, days: await budgets.history(org._id, TOTALS.org, days), spenders: await spendersIn(org._id) };
  }

  return {
    usage: ({ seats, personId }: Asker, days: number): Promise<UsageReport[]> =>
      Promise.all(seats.map((seat) => usageIn(seat, personId, days))),

    /** Sets limits, never above the operator's. Null takes one back. `key` tells this change from any other. */
    async limit(asker: Asker, wanted: Partial<Record<keyof Limits, number | null>>, key: string): Promise<Limits> {
      const { org } = adminSeatOf(asker);
      const ceiling = budgets.ceilingOf(org);
      const changes = (["tokensPerDay", "tokensPerPersonPerDay"] as const).flatMap((name) =>
        wanted[name] === undefined ? [] : [{ name, tokens: wanted[name] ?? undefined }],
      );
      const raised = changes.find(({ name, tokens = 0 }) => tokens > ceiling[name]);
      if (raised) {
        const most = ceiling[raised.name].toLocaleString("en");
        throw new Problem(
          `The operator allows at most ${most}. Only \`budget.${raised.name}\` in the org's manifest can raise that.`,
        );
      }
      for (const { name, tokens } of changes) {
        await budgets.lower(org._id, name, tokens);
        const target = `${name}: ${tokens ?? "the operator's"}`;
        await audit.record({
          key: `${key} ${name}`,
          orgId: org._id,
          category: "change",
          by: asker,
          action: "budget",
          target,
        });
      }
      return budgets.limitsOf(org);
    },

    /** Newest first. */
    audit: (asker: Asker, filter: AuditFilter, limit: number): Promise<AuditEntry[]> =>
      audit.find(adminSeatOf(asker).org._id, filter, Math.min(limit, MOST_EXPORTED)),
  };
}
