import { z } from "zod";

export const DAY_MS = 86_400_000;
const LONGEST_MS = 3650 * DAY_MS;
const MILLISECONDS = new Map(Object.entries({ ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS }));
const EXPECTED = "expected a time with its unit, such as 500ms, 30s, 5m, 24h or 7d";

/** A length of time as manifests spell it, read as milliseconds. */
export const duration = z
  .string({ error: EXPECTED })
  .transform((text, context) => {
    const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(text.trim().toLowerCase()) ?? [];
    const ms = Math.round(Number(amount) * (MILLISECONDS.get(unit) ?? Number.NaN));
    if (!(ms > 0)) context.addIssue(EXPECTED);
    if (ms > LONGEST_MS) context.addIssue("at most ten years");
    return ms;
  })
  .meta({ "x-widget": "duration" });

/** A length of time in its largest unit, such as `5m`. */
export function spoken(ms: number): string {
  const [unit, size] = [...MILLISECONDS].findLast(([, size]) => ms >= size) ?? ["ms", 1];
  return `${Number((Math.max(0, ms) / size).toFixed(ms < 10 * size ? 1 : 0))}${unit}`;
}
