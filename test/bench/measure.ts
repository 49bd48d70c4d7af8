import { median, quantile } from "../../bench/median.ts";

/** The same measurement through Slack and through Discord. Its functions are given the stand-in as `chat`. */
export const inChat = (measurement) => ["Slack", "Discord"].map((through) => ({ through, ...measurement }));

/**
 * Times `run` on each site. They take turns, so that a busy moment on the machine falls on both.
 * `setUp` runs once and `prepare` before each round, off the clock, and each adds what it returns to the context.
 */
export async function measure(sites, { through, rounds = 20, warmUp = 3, setUp, prepare, run }) {
  const contexts = [];
  for (const site of sites) {
    const context = { ...site, chat: site[through.toLowerCase()] };
    contexts.push({ ...context, ...(await setUp?.(context)) });
  }
  const samples = sites.map(() => []);
  for (let round = -warmUp; round < rounds; round++) {
    for (const [at, context] of contexts.entries()) {
      const prepared = { ...context, ...(await prepare?.(context)) };
      await context.idle();
      const [before, began] = [await context.used(), performance.now()];
      await run(prepared);
      const ms = performance.now() - began;
      await context.idle();
      const { cpuMs, calls } = await context.used();
      if (round >= 0) samples[at].push({ ms, cpuMs: cpuMs - before.cpuMs, calls: calls - before.calls });
    }
  }
  for (const site of sites) await site.tidy();
  return samples.map((all) => {
    const [ms, cpuMs, calls] = ["ms", "cpuMs", "calls"].map((key) => all.map((sample) => sample[key]));
    return { median: median(ms), p95: quantile(ms, 0.95), cpuMs: median(cpuMs), calls: median(calls) };
  });
}

export const figure = (number) => number.toLocaleString("en", { maximumFractionDigits: number < 10 ? 1 : 0 });

/** Rows of the same keys, as Markdown. The first `textColumns` are set to the left. */
export function table(rows, textColumns = 0) {
  const columns = Object.keys(rows[0]).map((title, at) => {
    const cells = [title, ...rows.map((row) => row[title])];
    const width = Math.max(...cells.map((cell) => cell.length));
    const [head, ...body] = cells.map((cell) => (at < textColumns ? cell.padEnd(width) : cell.padStart(width)));
    return [head, (at < textColumns ? "" : ":").padStart(width, "-"), ...body];
  });
  return columns[0].map((_, line) => `| ${columns.map((column) => column[line]).join(" | ")} |`).join("\n");
}
