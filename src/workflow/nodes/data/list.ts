import { setImmediate as breathe } from "node:timers/promises";
import { z } from "zod";
import { Problem } from "../../../runtime/problem.ts";
import { isRecord } from "../../../runtime/record.ts";
import type { Renderer } from "../../template/render.ts";
import { test, type Value, value } from "../../template/schema.ts";

/** The longest, in milliseconds, that a list keeps everything else waiting. */
const STINT = 20;

/** Without braces, `sort: name` would give every item the same key and quietly do nothing. */
const key = value.refine(
  ({ source }) => /\{[{%]/.test(JSON.stringify(source)),
  'expected a template that reads the item, such as "{{ item.name }}"',
);

/** In the order in which they apply. */
export const listKeys = z.strictObject({
  items: value,
  flatten: z.boolean().default(false),
  filter: test.optional(),
  unique: z
    .preprocess((given) => (given === true ? "{{ item }}" : given === false ? undefined : given), key.optional())
    .optional(),
  sort: key.optional(),
  order: z.enum(["asc", "desc"]).default("asc"),
  offset: value.optional(),
  limit: value.optional(),
  map: value.optional(),
  group: key.optional(),
});

const collator = new Intl.Collator("en", { numeric: true });

function compare(a: unknown, b: unknown): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  if (!Array.isArray(a) || !Array.isArray(b)) return collator.compare(String(a), String(b));
  return a.map((part, at) => compare(part, b[at])).find(Boolean) ?? a.length - b.length;
}

/** The same for equal values, whatever the order of their keys. */
const identityOf = (json: unknown): string =>
  JSON.stringify(json, (_, part) =>
    isRecord(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part,
  );

function grouped<T>(keys: unknown[], items: T[]): { key: unknown; items: T[] }[] {
  const groups = new Map<string, { key: unknown; items: T[] }>();
  for (const [at, item] of items.entries()) {
    const identity = identityOf(keys[at]);
    const group = groups.get(identity) ?? { key: keys[at], items: [] };
    group.items.push(item);
    groups.set(identity, group);
  }
  return [...groups.values()];
}

export async function reshape(steps: z.output<typeof listKeys>, render: Renderer, signal: AbortSignal) {
  const { filter, unique, sort, map, group } = steps;
  const given = render.value(steps.items);
  if (!Array.isArray(given)) throw new Problem("`items` must be a list.");
  let items: unknown[] = steps.flatten ? given.flat() : given;

  async function each<T>(evaluate: (render: Renderer) => T): Promise<T[]> {
    const results: T[] = [];
    let since = performance.now();
    for (const [index, item] of items.entries()) {
      results.push(evaluate(render.with({ item, index })));
      if (performance.now() - since < STINT) continue;
      await breathe();
      signal.throwIfAborted();
      since = performance.now();
    }
    return results;
  }
  const valuesOf = (template: Value) => each((render) => render.value(template));

  function count(name: "offset" | "limit"): number | undefined {
    const found = steps[name] && render.value(steps[name]);
    if (found === undefined || (typeof found === "number" && Number.isInteger(found) && found >= 0)) return found;
    throw new Problem(`\`${name}\` must be a whole number, 0 or more.`);
  }

  if (filter) {
    const holds = await each((render) => render.test(filter));
    items = items.filter((_, at) => holds[at]);
  }
  if (unique) items = grouped(await valuesOf(unique), items).map((same) => same.items[0]);
  if (sort) {
    const keys = await valuesOf(sort);
    const sign = steps.order === "desc" ? -1 : 1;
    items = items
      .map((item, at) => ({ item, key: keys[at] }))
      .sort((a, b) => Number(a.key === null) - Number(b.key === null) || sign * compare(a.key, b.key))
      .map(({ item }) => item);
  }
  items = items.slice(count("offset")).slice(0, count("limit"));
  const mapped = map ? await valuesOf(map) : items;
  return group ? grouped(await valuesOf(group), mapped) : mapped;
}
