import { z } from "zod";
import { childOf } from "../../runtime/deadline.ts";
import { Problem } from "../../runtime/problem.ts";
import { NAME } from "../compile-graph.ts";
import { LIMITS } from "../limits.ts";
import { defineNode, Exit, type GraphOutcome } from "../node.ts";
import { passesOf } from "../passes.ts";
import { reasonFor } from "../run-graph.ts";
import { rendererFor } from "../template/render.ts";
import { test, type Value, value } from "../template/schema.ts";

const body = {
  nodes: z.array(z.record(z.string(), z.unknown())).min(1, "a loop needs a node"),
  output: value.optional(),
};

/** Stored before the other items are stopped, so that a resumed run does not start them again. */
const FAILURE_KEY = "!failure";

/** What one pass gives: `output`, or else its own nodes' outputs by id. */
const outputOf = ({ scope }: GraphOutcome, output?: Value): unknown =>
  output ? rendererFor(scope).value(output, { missing: "null" }) : { ...scope.nodes };

export const forEachNode = defineNode({
  type: "FOR_EACH",
  summary: "Runs its nodes once for each item of a list, several at a time.",
  keys: z.strictObject({
    items: value,
    as: NAME.refine((name) => !["inputs", "nodes", "run", "index"].includes(name), "that name is taken").default(
      "item",
    ),
    concurrency: z.int().min(1).max(100).default(10),
    onError: z.enum(["fail", "continue"]).default("fail"),
    ...body,
  }),
  pauses: true,
  locals: ({ nodes, as }) => ({ names: [as, "index"], keys: ["output"], nodes }),
  compile: ({ nodes: _, ...config }) => config,

  async run({ config, render, journal, signal: outer, runBody }) {
    const items = render.value(config.items);
    if (!Array.isArray(items)) throw new Problem("`items` is not a list");
    if (items.length > LIMITS.iterations)
      throw new Problem(`${items.length} items are more than the limit of ${LIMITS.iterations}`);
    const failure = journal.peek<string>(FAILURE_KEY);
    if (failure) throw new Problem(failure);
    const results: unknown[] = items.map(() => null);
    const setbacks: Record<"rejected" | "failed", { index: number; reason: string }[]> = { rejected: [], failed: [] };
    const { signal, abort, detach } = childOf(outer);
    const passes = passesOf(journal, items.length);
    const [remaining, spared] = [passes.remaining(), passes.spared()];

    const work = async (queue: Iterable<number>) => {
      for (const index of queue) {
        signal.throwIfAborted();
        const outcome = await runBody({ [config.as]: items[index], index }, journal.within(`${index}`), signal);
        const { status } = outcome.ending;
        if (status === "failed" && config.onError === "fail")
          throw new Problem(`item ${index}: ${reasonFor(outcome.ending)}`);
        if (status === "succeeded") results[index] = outputOf(outcome, config.output);
        else setbacks[status].push({ index, reason: reasonFor(outcome.ending) });
        passes.ended(index);
      }
    };
    async function stop(error: unknown) {
      if (error instanceof Problem && !signal.aborted) await journal.step(FAILURE_KEY, () => error.message);
      abort(error);
    }
    await journal.all(
      Array.from({ length: Math.min(config.concurrency, items.length) }, () => () => work(remaining).catch(stop)),
    );
    // The items that a bookmark spared this execution are replayed once, for their results.
    if (spared.length > 0 && !signal.aborted)
      await journal
        .recall()
        .then(() => work(spared))
        .catch(stop);
    detach();
    signal.throwIfAborted();
    for (const list of Object.values(setbacks)) list.sort((a, b) => a.index - b.index);
    return { results, ...setbacks };
  },
});

export const loopNode = defineNode({
  type: "LOOP",
  summary: "Runs its nodes again and again, until a condition holds or a number of times.",
  keys: z.strictObject({ times: z.int().min(1).max(LIMITS.iterations).default(10), until: test.optional(), ...body }),
  pauses: true,
  refusals: ["rejected"],
  locals: ({ nodes }) => ({ names: ["index", "previous"], keys: ["until", "output"], nodes }),
  compile: ({ nodes: _, ...config }) => config,

  async run({ config: { times, until, output }, journal, signal, runBody }) {
    const passes = passesOf(journal, times);
    let previous = passes.carried;
    for (const index of passes.remaining(() => previous)) {
      const outcome = await runBody({ index, previous }, journal.within(`${index}`), signal);
      const { ending, scope } = outcome;
      if (ending.status === "failed") throw new Problem(`pass ${index}: ${reasonFor(ending)}`);
      if (ending.status === "rejected") return new Exit("rejected", { reason: reasonFor(ending) });
      previous = outputOf(outcome, output);
      passes.ended(index);
      if (until && rendererFor(scope).test(until)) return previous;
    }
    if (until) throw new Problem(`\`until\` still did not hold after ${times} passes`);
    return previous;
  },
});
