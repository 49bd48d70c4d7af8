import type { Kind } from "../catalog/kind.ts";
import type { Stub } from "../catalog/stub.ts";
import type { KeyFor } from "./personal/key.ts";
import type { Tool } from "./tool.ts";

/** The resources of one kind that an agent can reach in this turn. */
export interface Shelf<Spec> {
  /** Never empty, and in a stable order. */
  stubs: Stub[];
  /** A hidden resource and a missing one throw the same `Problem`, which names the closest on the shelf. */
  find(name: string): Stub;
  /**
   * The only way to a resource's contents. Opening a private one makes the turn private first, so open those only
   * when the model has named them. One revision gives the same object each time, which suits a `WeakMap`.
   */
  open(stub: Stub): Promise<Spec>;
  /** For a resource with `perUser`. Call it in `prepare`, so that a person connects before they are asked to approve. */
  keyFor: KeyFor;
  /** A line for each of `stubs` (default: all), within the stub budget, those that best match the question first. */
  listing(stubs?: Stub[]): string;
}

export interface Wishes {
  /** The person's message, or a delegate's task. */
  question: string;
  toolMode: "meta" | "direct";
  skillMode: "stubs" | "inline";
  /** The agent answers only from its knowledge bases, with citations. */
  grounded: boolean;
  /** How many more tools the model can be offered. */
  room: number;
}

/** What a loop came to, and the results that it had to go on. */
export interface Findings {
  answer: string;
  results: { tool: string; text: string }[];
}

export interface Offer {
  tools: Tool[];
  /** Joins the system prompt, so it should not depend on the question. */
  instructions?: string;
  /** Rides with the question, after the prompt's stable prefix. */
  hint?: string;
  /** Has the last word on the model's answer, given the turn's tool results. The answer is then not streamed. */
  review?(answer: string, results: { tool: string; text: string }[]): string;
  /** Restates what a loop found with another offer of this kind, so that `review` can check it as this one's. */
  adopt?(findings: Findings): Findings;
}

/** A kind of resource, and how the model reaches it. */
export interface Toolkit<Spec = unknown> {
  kind: Kind<Spec>;
  /** Whether a selected agent reaches only those that are bound to it. */
  bound: boolean;
  offer(shelf: Shelf<Spec>, wishes: Wishes): Promise<Offer>;
}
