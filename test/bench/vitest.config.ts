import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/mongod.ts",
    include: ["test/bench/*.run.ts"],
    testTimeout: 0,
    hookTimeout: 120_000,
    disableConsoleIntercept: true,
  },
});
