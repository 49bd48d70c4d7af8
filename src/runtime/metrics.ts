import { setTimeout as sleep } from "node:timers/promises";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";

export type Metrics = ReturnType<typeof createMetrics>;

const READ_MS = 2000;
const SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320];

/** Every label's values come from Deputy's own code, so none names an org, a person or a resource, and none can grow. */
export function createMetrics() {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const named = <Label extends string>(name: string, help: string, ...labelNames: Label[]) => ({
    name: `deputy_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const timed = <Label extends string>(name: string, help: string, ...labels: Label[]) =>
    new Histogram({ ...named(name, help, ...labels), buckets: SECONDS });

  return {
    registry,
    runs: timed("run_seconds", "Turns and other runs, from being taken up until they end or pause.", "kind", "outcome"),
    modelCalls: timed("model_call_seconds", "Calls to the model, with their retries.", "outcome"),
    platformCalls: timed("platform_call_seconds", "Tries of calls to a chat platform.", "platform", "call", "outcome"),
    tokens: new Counter(named("model_tokens_total", "Tokens of prompts and answers.")),
    toolCalls: new Counter(named("tool_calls_total", "Calls of tools, by models and by nodes.", "outcome")),

    /** A gauge that is read at each scrape, with a value for each value of its label. */
    gauge(name: string, help: string, label: string, read: () => Promise<Record<string, number>>): void {
      new Gauge({
        ...named(name, help, label),
        async collect() {
          // A scrape matters most when the database is down, so it does without what cannot be read.
          const values = await Promise.race([read().catch(() => ({})), sleep(READ_MS, {}, { ref: false })]);
          this.reset();
          for (const [key, value] of Object.entries<number>(values)) this.labels(key).set(value);
        },
      });
    },
  };
}
