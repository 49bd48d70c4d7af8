import { bookmarkEntry } from "./bookmark.ts";

/**
 * Durable work is a plain async function over this, and resuming it is calling it again. Keys follow the work's
 * structure, never the order in which things finish, and are part of the stored format. Values are JSON.
 */
export interface Journal {
  /** The key that this journal's own keys are under. For the journal of a scope, that is where its result is stored. */
  readonly key: string;
  /** An earlier execution of this run may have done things that it did not live to record. */
  readonly resumed: boolean;
  /** When the run was restored from a backup, if it was. The run that was backed up may have gone on to do anything. */
  readonly restoredAt?: number;
  /** The stored result, or run `work` and store it. A failure is not stored. For reads, model calls and the time. */
  step<T>(key: string, work: () => Promise<T> | T): Promise<T>;
  /** A step with keys of its own. Once finished, it replays as one result. */
  scope<T>(key: string, work: (journal: Journal) => Promise<T>): Promise<T>;
  /** The keys under `key`, with no result stored for the whole. */
  within(key: string): Journal;
  /** Stores the intent, acts, and stores the result. An intent that has no result is never acted on again. */
  effect<T>(key: string, intent: unknown, act: () => Promise<T>): Promise<Outcome<T>>;
  /** The signal sent to `address(key)`, or undefined if the time `until` comes first. Parks this branch meanwhile. */
  wait<T>(key: string, until?: number, signal?: AbortSignal): Promise<T | undefined>;
  /** Calls `notify` if a signal is or has been sent to `address(key)`. It parks nothing. Call it before any `await`. */
  watch(key: string, notify: () => void): void;
  /** Should the run let go, it is resumed by this time. The function that it returns takes that back. */
  wakeBy(time: number): () => void;
  /** Has `say` run whenever every branch is parked, just before the run lets go. */
  beforeLetGo(say: () => Promise<void>): void;
  /** Runs branches at once. Any that may `wait` must start here, for the run lets go when all are parked. */
  all<T>(branches: (() => Promise<T>)[]): Promise<T[]>;
  /** What a step has stored, without running anything. */
  peek<T>(key: string): T | undefined;
  /** Every key that is stored under this one. */
  keys(): string[];
  /**
   * Spares a resumed run all that is under this journal's numbered keys, but for the `open` ones, and gives it `value`
   * as `peek(BOOKMARK)`. The highest `place` counts. Until the next bookmark, no other number may be written under.
   */
  bookmark(place: number, open: number[], value: unknown): void;
  /** Reads what bookmarks have spared this execution, under this journal's key. */
  recall(): Promise<void>;
  /** The run is not handed on until `call` has settled, so that it cannot land after what a successor does. */
  seeThrough<T>(call: Promise<T>): Promise<T>;
  /** Resolves once every step so far is durable. */
  flush(): Promise<void>;
  address(key: string): JournalAddress;
}

export interface JournalAddress {
  runId: string;
  key: string;
}

/** `known: false` means that the act was cut off or threw, and may or may not have happened. */
export type Outcome<T> = { known: true; value: T } | { known: false };

/** What a journal needs of the execution that it belongs to. */
export interface Execution extends Pick<Journal, "all" | "watch" | "wakeBy" | "beforeLetGo" | "seeThrough"> {
  runId: string;
  resumed: boolean;
  signal: AbortSignal;
  stored: Map<string, string>;
  /** Queues an entry for the next flush. */
  record(key: string, json: string): void;
  flush(): Promise<void>;
  recall(prefix: string): Promise<void>;
  /** Resolves once `stored` has the key. */
  park(key: string, until?: number, signal?: AbortSignal): Promise<void>;
}

/** The key under which a restore marks each unfinished run. */
export const RESTORED = "restored";

/** Boxed, so that `undefined` survives. */
export const encode = (value: unknown): string => JSON.stringify({ value });
export const decode = (json = "{}") => JSON.parse(json).value;

export function journalOf(execution: Execution, prefix = ""): Journal {
  const { stored, signal, flush } = execution;
  const has = (key: string) => stored.has(prefix + key);
  const read = (key: string) => decode(stored.get(prefix + key));
  const within = (key: string) => journalOf(execution, `${prefix}${key}/`);

  async function step<T>(key: string, work: () => Promise<T> | T): Promise<T> {
    signal.throwIfAborted();
    if (has(key)) return read(key);
    const value = await work();
    // Work that was aborted may have mistaken that for a failure of its own, so its result does not count.
    signal.throwIfAborted();
    // Two branches may take one step at once, and a second entry would read as the loss of the run.
    if (has(key)) return read(key);
    execution.record(prefix + key, encode(value));
    return value;
  }

  async function effect<T>(key: string, intent: unknown, act: () => Promise<T>): Promise<Outcome<T>> {
    if (has(key) || has(`${key}?`)) return step(key, () => ({ known: false }));
    await step(`${key}?`, () => intent);
    await flush();
    const acting = act().then(
      (value) => ({ known: true, value }),
      () => ({ known: false }),
    );
    await execution.seeThrough(acting.then((outcome) => execution.record(prefix + key, encode(outcome))));
    await flush();
    return read(key);
  }

  return {
    key: prefix.slice(0, -1),
    resumed: execution.resumed,
    restoredAt: stored.has(RESTORED) ? decode(stored.get(RESTORED)) : undefined,
    step,
    effect,
    flush,
    all: execution.all,
    seeThrough: execution.seeThrough,
    wakeBy: execution.wakeBy,
    beforeLetGo: execution.beforeLetGo,
    watch: (key, notify) => execution.watch(prefix + key, notify),
    peek: read,
    keys: () => [...stored.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length)),
    bookmark(place, open, value) {
      signal.throwIfAborted();
      const [key, json] = bookmarkEntry(place, open, value);
      if (!has(key)) execution.record(prefix + key, json);
    },
    recall: () => execution.recall(prefix),
    within,
    scope: (key, work) => step(key, () => work(within(key))),
    address: (key) => ({ runId: execution.runId, key: prefix + key }),
    async wait(key, until, interrupt) {
      if (!has(key)) await execution.park(prefix + key, until, interrupt);
      return read(key);
    },
  };
}
