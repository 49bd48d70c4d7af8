import type { Operating } from "../operating.ts";

export type Authoring = Awaited<ReturnType<typeof openAuthoring>>;

export async function openAuthoring(_services: Operating) {
  return {};
}
