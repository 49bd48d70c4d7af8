import { monitorEventLoopDelay } from "node:perf_hooks";
import type { Embedder } from "../src/model/embeddings.ts";
import { indexed } from "./knowledge-rig.ts";
import { median, quantile } from "./median.ts";
import { random, words } from "./words.ts";

const [FILES, SECTIONS, WORDS] = [2000, 50, 120];
const [DIMENSIONS, QUERIES] = [768, 200];

function* corpus(): Generator<[string, string]> {
  for (let file = 0; file < FILES; file++) {
    yield [`${file}.md`, Array.from({ length: SECTIONS }, () => `# ${words(3)}\n\n${words(WORDS)}.\n`).join("\n")];
  }
}

const noise: Embedder = {
  model: "noise",
  embed: async (texts) => texts.map(() => new Float32Array(DIMENSIONS).map(() => random() - 0.5)),
};

/** Times indexing and search over 100,000 passages. With `vectors`, each has a random one, which costs no server's time. */
export async function measureSpeed({ vectors }: { vectors: boolean }): Promise<void> {
  const stalls = monitorEventLoopDelay();
  stalls.enable();
  const index = await indexed(corpus(), vectors ? noise : undefined);
  stalls.disable();
  const times: number[] = [];
  for (let query = 0; query <= QUERIES; query++) {
    const started = performance.now();
    await index.search(words(8), 5);
    times.push(performance.now() - started);
  }
  const [cold = 0, ...warm] = times;
  globalThis.gc?.();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  const figures = {
    passages: index.passages ?? 0,
    "indexing, s": index.seconds,
    "longest stall meanwhile, ms": stalls.max / 1e6,
    "indexing with nothing changed, s": await index.reindex(),
    "first search, ms": cold,
    "median search, ms": median(warm),
    "95th percentile, ms": quantile(warm, 0.95),
    "heap and buffers, MB": (heapUsed + arrayBuffers) / 2 ** 20,
  };
  for (const [name, figure] of Object.entries(figures)) console.log(`${name}: ${Number(figure.toFixed(1))}`);
  await index.close();
}
