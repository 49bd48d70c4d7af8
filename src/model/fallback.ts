import type { Log } from "../runtime/log.ts";
import { type Ask, ModelProblem } from "./server.ts";

export const PROBE_EVERY_MS = 30_000;

const isDown = (error: unknown) => error instanceof ModelProblem && error.down;

/**
 * Asks `second` when a model of `first` is down, and from then on asks it straight away. A small call on the side finds
 * out when the first is back, so that nobody waits for it to time out again.
 */
export function withFallback(first: Ask, second: Ask, log: Log): Ask {
  /** The models that are down, and when each may be tried again. */
  const nextProbe = new Map<string, number>();

  const askFirst: Ask = async (request) => {
    const completion = await first(request);
    if (nextProbe.delete(request.model)) log.info({ model: request.model }, "the model is back");
    return completion;
  };

  async function probe(model: string) {
    nextProbe.set(model, Number.POSITIVE_INFINITY);
    const { signal } = new AbortController();
    await askFirst({ model, messages: [{ role: "user", content: "Say OK." }], tools: [], signal }).catch((error) => {
      if (isDown(error)) nextProbe.set(model, Date.now() + PROBE_EVERY_MS);
      else nextProbe.delete(model);
    });
  }

  return async (request) => {
    const { model } = request;
    const due = nextProbe.get(model);
    if (due !== undefined && due <= Date.now()) void probe(model);
    try {
      return await (due === undefined ? askFirst : second)(request);
    } catch (error) {
      if (!isDown(error)) throw error;
      if (due !== undefined) return askFirst(request);
      if (!nextProbe.has(model)) {
        nextProbe.set(model, Date.now() + PROBE_EVERY_MS);
        log.warn({ model }, "the fallback model takes over");
      }
      return second(request);
    }
  };
}
