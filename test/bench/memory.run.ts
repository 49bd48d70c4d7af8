import { expect, onTestFinished, test } from "vitest";
import { install } from "../cli/installation.ts";
import { sleep } from "../support/http.ts";
import { figure, table } from "./measure.ts";
import { startSite } from "./site.ts";

const [READINGS, TURNS_BETWEEN] = [4, 12_500];
/** A request's timeout keeps some of it in memory for 10 s, however soon it is answered. */
const SETTLE_MS = 11_000;
const MB = 2 ** 20;
/** Over the second half, by when every cache is full. It comes to about 80 bytes a turn. */
const MOST_GROWTH_MB = 2;

test("memory stays flat over 50,000 turns", async () => {
  const installation = await install();
  onTestFinished(installation.remove);
  const site = await startSite(installation, 1, "--expose-gc");
  const readings = [{ turns: 0, onDiscord: 0, ...(await site.footprint()) }];
  while (readings.length <= READINGS) {
    const last = readings.at(-1);
    // Discord's client keeps each thread until it is archived, which the stand-in never does.
    const first = readings.length <= READINGS / 2 ? site.discord : site.slack;
    const [turns, onDiscord] = [last.turns + TURNS_BETWEEN, last.onDiscord + (await site.crowd(TURNS_BETWEEN, first))];
    await site.tidy();
    await sleep(SETTLE_MS);
    readings.push({ turns, onDiscord, ...(await site.footprint()) });
    console.error(`${figure(turns)} turns: a heap of ${(readings.at(-1).heapUsed / MB).toFixed(1)} MB`);
  }

  const rows = readings.map(({ turns, onDiscord, heapUsed, external, rss }) => ({
    Turns: figure(turns),
    "Of them on Discord": figure(onDiscord),
    "Heap after GC, MB": (heapUsed / MB).toFixed(1),
    "Buffers, MB": (external / MB).toFixed(1),
    "Resident, MB": figure(rss / MB),
  }));
  console.log(`\n${table(rows)}\n`);
  const [halfway, end] = [READINGS / 2, READINGS].map((at) => readings[at].heapUsed + readings[at].external);
  expect((end - halfway) / MB, "growth over the second half, in MB").toBeLessThan(MOST_GROWTH_MB);
});
