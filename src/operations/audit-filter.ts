import { z } from "zod";
import { type AuditFilter, CATEGORIES } from "../ledger/audit.ts";
import { duration } from "../runtime/duration.ts";
import { Problem, pathText, problemsIn } from "../runtime/problem.ts";

const words = z.string().trim().max(100).optional();
const error = "expected a date such as 2027-01-31, or a time ago such as 7d";
const moment = z
  .union([z.iso.date(), z.iso.datetime(), duration.transform((ms) => Date.now() - ms)], { error })
  .transform((when) => new Date(when))
  .optional();

const keys = z.strictObject({
  who: words,
  agent: words,
  action: words,
  target: words,
  result: words,
  category: z.string().toLowerCase().pipe(z.enum(CATEGORIES)).optional(),
  since: moment,
  before: moment,
});

/** Reads a filter as people type it. A `Problem` names the key at fault. */
export function auditFilterOf(typed: Record<string, string>): AuditFilter {
  const parsed = keys.safeParse(
    Object.fromEntries(Object.entries(typed).map(([key, value]) => [key.toLowerCase(), value])),
  );
  if (!parsed.success) {
    const faults = problemsIn(parsed.error).map(({ path, message }) => `${pathText(path)}: ${message}.`);
    throw new Problem(`${faults.join(" ")} The keys are ${Object.keys(keys.shape).join(", ")}.`);
  }
  const { category, since, before, ...has } = parsed.data;
  return { category, since, before, has };
}
