import { CronExpressionParser } from "cron-parser";
import { z } from "zod";
import { messageOf } from "../../runtime/problem.ts";

/** The first tick after `time`. An hour that a clock change skips or repeats still gives a daily schedule one tick. */
export function tickAfter({ cron, timezone }: { cron: string; timezone: string }, time: Date): Date {
  // The seed keeps `H` the same in every process.
  return CronExpressionParser.parse(cron, { tz: timezone, currentDate: time, hashSeed: cron }).next().toDate();
}

/** Enough to meet every way in which a schedule bunches its ticks within a day. */
const TICKS_COMPARED = 60;

/** The shortest time between two of a schedule's next ticks, in milliseconds. */
export function shortestGap(cron: string): number {
  const schedule = CronExpressionParser.parse(cron, { tz: "UTC", hashSeed: cron });
  const times = schedule.take(TICKS_COMPARED).map((tick) => tick.getTime());
  return Math.min(...times.slice(1).map((time, at) => time - (times[at] ?? 0)));
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

export const cronKeys = z.strictObject({
  cron: z
    .string()
    .trim()
    .regex(/^(@\w+|\S+(\s+\S+){4,5})$/, { error: "expected five fields, such as 0 9 * * 1", abort: true })
    .superRefine((cron, context) => {
      try {
        tickAfter({ cron, timezone: "UTC" }, new Date());
      } catch (error) {
        context.addIssue(messageOf(error));
      }
    }),
  timezone: z.string().refine(isTimeZone, "expected an IANA name such as Europe/Berlin").default("UTC"),
  inputs: z.record(z.string(), z.unknown()).default({}),
});

export type Cron = z.output<typeof cronKeys>;
