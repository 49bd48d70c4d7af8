import type { Operating } from "./operating.ts";

export function retention(_services: Operating, _days: number | undefined): () => Promise<void> {
  return async () => {};
}
