import { LRUCache } from "lru-cache";
import type { Stub } from "../catalog/stub.ts";
import { type Index, indexOf, search } from "../search/bm25.ts";

/** Stubs are fetched afresh each turn, so they are known by their text. It remembers a pure function, and no rights. */
const indexes = new LRUCache<string, Index<string>>({ max: 30_000, memoMethod: (text) => indexOf([text], () => text) });

/** The stubs that match `query`, best first. A private one is only a name until it is used. */
export function bestStubs<Found extends Pick<Stub, "name" | "description" | "private">>(
  query: string,
  stubs: Found[],
  limit: number,
): Found[] {
  const byText = new Map(stubs.map((stub) => [stub.private ? stub.name : `${stub.name}\n${stub.description}`, stub]));
  const each = Array.from(byText.keys(), (text) => indexes.memo(text));
  return search(each, query, limit).flatMap(({ item }) => byText.get(item) ?? []);
}
