import type { Journal } from "../durable/journal.ts";
import type { Sending } from "../messaging/messenger.ts";
import type { ToolCall } from "../model/model.ts";
import type { Log } from "../runtime/log.ts";
import { Problem } from "../runtime/problem.ts";
import { audited, callAt, type RecordUse } from "./audited.ts";
import { byCard, type Confirming, confirm, isSameWrite, type Proposal, proposalOf } from "./confirm.ts";
import { type Connect, onceConnected, prepareCall } from "./prepare.ts";
import type { CallContext, Tool } from "./tool.ts";
import { refusalIn, writeOnce } from "./write.ts";

/** The most calls of one step that are made. */
export const MOST_CALLS = 20;
const CHANGED = "This is no longer the call that was put up for approval, so nothing was done. Make it again.";

export interface Invocation extends Confirming {
  tools: Tool[];
  journal: Journal;
  signal: AbortSignal;
  /** Shows what is at work, until the function that it returns is called. */
  announce(activity: string): () => void;
  attach: CallContext["attach"];
  connect: Connect;
  audit: RecordUse;
  /** The name of the agent that makes the calls. */
  agent?: string;
  /** No write is made, or even put up for approval. */
  readOnly?: boolean;
  /** All the text that the model did not write itself. It grows with the results of tools that quote. */
  given: string[];
  log: Log;
}

/**
 * The one way in which a model's calls are made, each failing alone. Reads run at once. Writes wait for a person's yes,
 * and then run in order. A resumed turn prepares its calls again, and so checks the asker's rights again.
 */
export async function invoke(calls: ToolCall[], invocation: Invocation): Promise<string[]> {
  const { tools, journal, signal, ask, announce, attach, connect, audit, agent, given, log } = invocation;

  /** What the model is told of a call that failed. */
  function problemOf(err: unknown, at: number): Problem {
    signal.throwIfAborted();
    if (err instanceof Problem) return err;
    log.error({ err, tool: calls[at]?.function.name }, "a tool failed");
    return new Problem("the tool failed unexpectedly. The operator's log has the cause.");
  }

  async function prepare(toolCall: ToolCall, at: number) {
    if (at >= MOST_CALLS) throw new Problem(`Only ${MOST_CALLS} calls are made at once. Make this one again.`);
    const again = () => prepareCall(toolCall, tools, given);
    const settled = journal.peek(`${at}`) !== undefined;
    const call = await (settled
      ? again()
      : onceConnected(again, connect, { journal: journal.within(`prepare/${at}`), signal }));
    if (call.write && invocation.readOnly) throw new Problem("Nothing can be changed from here. Only look things up.");
    return { call, again, proposal: call.write && proposalOf(call.write, at, invocation) };
  }

  const preparing = calls.map((call, at) => async () => (await Promise.allSettled([prepare(call, at)]))[0]);
  const prepared = await journal.all(preparing);
  // A call that an earlier execution settled needs no card, even if it would be a write by now.
  const proposed = prepared
    .flatMap((each) => (each.status === "fulfilled" && each.value.proposal) || [])
    .filter(({ at }) => journal.peek(`${at}`) === undefined);
  const proposals =
    proposed.length > 0 ? await journal.step("writes", () => proposed) : (journal.peek<Proposal[]>("writes") ?? []);
  const results: string[] = [];

  function callIn(journal: Journal, at: number, result?: string) {
    const [outcome, name] = [prepared[at], calls[at]?.function.name];
    // A name that no tool has is the model's own text.
    const action = tools.find((tool) => tool.name === name)?.name ?? "(no such tool)";
    return callAt(journal, { agent, action, on: outcome?.status === "fulfilled" ? outcome.value.call.on : {}, result });
  }

  const perform = (at: number, context: Sending, approved?: Proposal) =>
    audited(audit, callIn(context.journal, at), approved !== undefined, () => make(at, context, approved));

  /** Makes a call, if it is still the read that it was or the write that was `approved`. */
  async function make(at: number, context: Sending, approved?: Proposal): Promise<string> {
    const outcome = prepared[at];
    if (outcome?.status !== "fulfilled") throw problemOf(outcome?.reason, at);
    const { call, again, proposal } = outcome.value;
    if (proposal && approved ? !isSameWrite(proposal, approved) : proposal || approved) throw new Problem(CHANGED);
    const done = announce(call.activity);
    let tries = 0;
    async function read() {
      const current = tries++ === 0 ? call : await again();
      if (current.write) throw new Problem(CHANGED);
      return current.run({ ...context, attach });
    }
    try {
      return await (approved ? call.run({ ...context, attach }) : onceConnected(read, connect, context));
    } finally {
      done();
    }
  }

  /** Each try is checked by itself, so that a later refusal cannot pass off a try that was cut off as never made. */
  async function write(approved: Proposal, journal: Journal): Promise<string> {
    // A write that has begun is not cut short because its turn is.
    const act = () => perform(approved.at, { journal, signal: new AbortController().signal }, approved);
    const result = await writeOnce(approved, act, { journal, signal, ask, approvers: approved.approvers });
    return result ?? "No answer came back, but a person has confirmed that it went through.";
  }

  async function settle(at: number, work: (journal: Journal) => Promise<string>) {
    results[at] = await journal.scope(`${at}`, (inner) =>
      work(inner).catch((err) => `Error: ${problemOf(err, at).message}`),
    );
  }

  async function confirmAndWrite(card: Proposal[], index: number) {
    const decision = await confirm(card, invocation, { journal: journal.within(`card/${index}`), signal });
    async function refuse({ at }: Proposal, journal: Journal) {
      await audit(callIn(journal, at, decision.status));
      return `Not done, because ${refusalIn(decision)}. Do not try again unless you are asked to.`;
    }
    const carryOut = decision.status === "approved" ? write : refuse;
    for (const proposal of card) await settle(proposal.at, (inner) => carryOut(proposal, inner));
  }

  const reads = [...calls.keys()].filter((at) => !proposals.some((proposal) => proposal.at === at));
  await journal.all([
    ...reads.map((at) => () => settle(at, (inner) => perform(at, { journal: inner, signal }))),
    ...byCard(proposals).map((card, index) => () => confirmAndWrite(card, index)),
  ]);
  const quoting = tools.filter(({ quotes }) => quotes).map(({ name }) => name);
  // An error may echo the arguments.
  given.push(
    ...results.filter((text, at) => quoting.includes(calls[at]?.function.name ?? "") && !text.startsWith("Error: ")),
  );
  return results;
}
