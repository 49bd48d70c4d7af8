import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/faults/*.run.ts"],
    testTimeout: 0,
    hookTimeout: 120_000,
    fileParallelism: false,
    disableConsoleIntercept: true,
  },
});
