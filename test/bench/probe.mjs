// Loaded into each measured process, which then says what it has used: when it is sent SIGUSR2, and as it ends.

import { writeSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

async function report() {
  // What finalizers hold goes only with a second collection.
  globalThis.gc?.();
  if (globalThis.gc) await setTimeout(100).then(() => globalThis.gc());
  const { user, system } = process.cpuUsage();
  writeSync(2, `probe ${JSON.stringify({ cpuMs: (user + system) / 1000, ...process.memoryUsage() })}\n`);
}

// Threads and children inherit the option that loads this.
if (process.argv[1]?.endsWith("main.js")) process.on("SIGUSR2", report).on("exit", report);
