// An agent that is bound to what its asker cannot see says so. Which resources those are stays hidden.
import type { Stub } from "../catalog/stub.ts";
import type { Offer } from "../tools/toolkit.ts";
import type { AgentSpec } from "./kind.ts";
import type { Said } from "./react.ts";

const CAVEAT = "\n\n_Some of what this agent uses is not available to you, so the answer may be incomplete._";

export const countLacking = (agent: AgentSpec | undefined, visible: Stub[]): number =>
  new Set(agent?.bindings.filter((bound) => !visible.some(({ id }) => id === bound))).size;

export const noteOnLacking = (count: number): Offer => ({
  tools: [],
  instructions: `The asker has no access to ${count} of the resources that you were set up with, so you have none either. If the answer needs what you cannot reach, say so, and do not guess.`,
});

/** It is part of the answer, so that it reaches whoever delegated, and an AGENT node's output. */
export const withCaveat = (said: Said): Said => ({
  ...said,
  answer: said.answer + CAVEAT,
  everything: said.everything + CAVEAT,
});
