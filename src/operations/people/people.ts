import type { Operating } from "../operating.ts";

export type People = Awaited<ReturnType<typeof openPeople>>;

export async function openPeople(_services: Operating) {
  return {};
}
