// A worker runs many files, so that it loads each library once. Each file still gets Deputy's own modules afresh.
import { afterAll, vi } from "vitest";

afterAll(() => {
  vi.useRealTimers().unstubAllEnvs().restoreAllMocks().resetModules();
});
