import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/mongod.ts",
    setupFiles: "test/support/fresh-modules.ts",
    isolate: false,
    include: ["test/**/*.test.ts"],
    testTimeout: 30_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
  },
});
