// `npm run bench`. docs/performance.md says what each choice measures.
import { spawnSync } from "node:child_process";

/** These go deep into one module, in a process of their own. */
const CLOSE_UPS = ["engine", "catalog", "knowledge", "tool-search", "editor"];

/** The rest drive the built product between the tests' stand-ins, so they run as the tests do. */
const suite = (name: string) => ["node_modules/vitest/vitest.mjs", "run", "-c", "test/bench/vitest.config.ts", name];

const words = process.argv.slice(2);
const [first = "", ...rest] = words;
const args = CLOSE_UPS.includes(first)
  ? ["--expose-gc", `dist/bench/${first}.js`, ...rest]
  : suite(first === "memory" ? "memory.run" : "features.run");
const env = { ...process.env, BENCH_PARTS: words.join(" ") };
process.exitCode = spawnSync(process.execPath, args, { env, stdio: "inherit" }).status ?? 1;
