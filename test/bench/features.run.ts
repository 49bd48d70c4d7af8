import { expect, onTestFinished, test } from "vitest";
import { install } from "../cli/installation.ts";
import { figure, measure, table } from "./measure.ts";
import * as chat from "./parts/chat.ts";
import * as cli from "./parts/cli.ts";
import * as tools from "./parts/tools.ts";
import { workflows } from "./parts/workflows.ts";
import { furnished, startSite } from "./site.ts";

const { start, ...commands } = cli;
/** Start-up is last, because it leaves the process cold. */
const PARTS = { ...chat, ...tools, workflows, ...commands, start };

function chosenParts() {
  const [all, asked] = [Object.keys(PARTS), process.env.BENCH_PARTS?.toLowerCase().match(/\w+/g)];
  const unknown = asked?.find((name) => !all.includes(name));
  if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${all.join(", ")}.`);
  return all.filter((name) => asked?.includes(name) ?? true);
}

/** A measurement's size is its `unit` among the org's sizes, or else `count` of them times the scale. */
function rowOf(part, { name, through, unit, count }, sites, [usual, large]) {
  const sizes = sites.map(({ scale, sizes }) => figure(count === undefined ? sizes[unit] : count * scale));
  return {
    Part: part,
    What: name,
    Through: through,
    Size: `${sizes.join(" → ")} ${unit}`,
    Median: figure(usual.median),
    p95: figure(usual.p95),
    "10× median": figure(large.median),
    "10× p95": figure(large.p95),
    Ratio: (large.median / usual.median).toFixed(1),
    CPU: `${figure(usual.cpuMs)} → ${figure(large.cpuMs)}`,
    "DB ops": `${figure(usual.calls)} → ${figure(large.calls)}`,
  };
}

test("each feature is timed at a usual size and at ten times that", async () => {
  const [parts, installation, sites, rows] = [chosenParts(), await install(), [], []];
  onTestFinished(installation.remove);
  for (const scale of [1, 10]) sites.push(await furnished(await startSite(installation, scale)));

  for (const part of parts) {
    for (const measurement of PARTS[part]) {
      const { name, through, limitMs = Infinity } = measurement;
      const figures = await measure(sites, measurement).catch((error) => error);
      // One that fails does not cost the others their figures.
      const failure = figures instanceof Error ? figures.message : undefined;
      console.error(
        `${part}: ${name}, through ${through}: ${failure ?? figures.map(({ median }) => `${figure(median)} ms`).join(", ")}`,
      );
      expect.soft(failure, name).toBeUndefined();
      if (failure) continue;
      expect.soft(Math.max(...figures.map(({ median }) => median)), `${name}, in ms`).toBeLessThan(limitMs);
      rows.push(rowOf(part, measurement, sites, figures));
    }
  }
  console.log(`\nTimes are in ms.\n\n${table(rows, 4)}\n`);
});
