import type { AgentSpec } from "../../agent/kind.ts";
import { argumentsOf } from "../../agent/repeats.ts";
import { type AgentServices, type OnBehalf, runAgent } from "../../agent/run-agent.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import type { Stub } from "../../catalog/stub.ts";
import { type Journal, journalOf } from "../../durable/journal.ts";
import type { Audit } from "../../ledger/audit.ts";
import type { Message, Model } from "../../model/model.ts";
import { newId } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import { recorder } from "../../tools/audited.ts";
import { proposalOf } from "../../tools/confirm.ts";
import type { Shown } from "../../tools/write.ts";
import type { Cast } from "./casting.ts";
import type { Question } from "./suite.ts";

/** So that the model goes on as it would after a yes. */
const HELD_BACK = "Accepted. It gave no details.";

export interface Stage {
  agents: AgentServices;
  catalog: Catalog;
  audit: Audit;
  /** Answers in place of whichever model an agent names. */
  modelName?: string;
  signal: AbortSignal;
}

/** What happened when a question was asked. */
export interface Trial {
  answer: string;
  /** Why there is no answer. */
  error?: string;
  /** Every call that a model asked for, in delegates and plans too. */
  calls: { tool: string; args: unknown }[];
  /** What would have been put up for approval. */
  writes: Shown[];
  tokens: number;
  ms: number;
}

const nobodyToAsk = () => Promise.reject(new Problem("There is nobody to ask in an eval."));

/** An eval is never resumed, so nothing of it is stored. */
const passingJournal = (signal: AbortSignal, stored = new Map<string, string>()): Journal =>
  journalOf({
    runId: `eval-${newId()}`,
    resumed: false,
    signal,
    stored,
    record: (key, json) => void stored.set(key, json),
    recall: async () => {},
    flush: async () => {},
    seeThrough: (work) => work,
    all: (branches) => Promise.all(branches.map((branch) => branch())),
    park: nobodyToAsk,
    watch: () => {},
    wakeBy: () => () => {},
    beforeLetGo: () => {},
  });

const watched = (model: Model, trial: Trial, name?: string): Model => ({
  ...model,
  async complete(request) {
    const onTokens = (tokens: number) => {
      trial.tokens += tokens;
    };
    const completion = await model.complete({ ...request, model: name ?? request.model, onTokens });
    for (const call of completion.message.tool_calls ?? [])
      trial.calls.push({ tool: call.function.name, args: argumentsOf(call) });
    return completion;
  },
});

/** Reads are real, and go in the audit log as the operator's. Nothing else leaves the process. */
function behalfOf({ name, org, visible, agent }: Cast, { catalog, audit }: Stage, trial: Trial): OnBehalf {
  const confirming = { askerName: name, confirmers: [], ask: nobodyToAsk };
  return {
    ...confirming,
    visible,
    agent: agent?.name,
    open: <Spec>(stub: Stub) => catalog.revisions.read<Spec>(stub.revision),
    keyFor: (stub) =>
      Promise.reject(new Problem(`${stub.name} needs a person's own account, which an eval never uses.`)),
    connect: nobodyToAsk,
    audit: recorder(audit, { name: `operator (eval as ${name})` }, [org._id]),
    announce: () => () => {},
    attach: async () => {},
    screen({ write, ...call }) {
      if (!write) return call;
      const { action, args } = proposalOf(write, 0, confirming);
      trial.writes.push({ action, args });
      return {
        ...call,
        on: { ...call.on, detail: `${call.on?.detail ?? write.action} (held back)` },
        run: async () => HELD_BACK,
      };
    },
  };
}

/** Asks a question as a turn would, with writes held back. */
export async function tryOut({ ask, earlier }: Question, cast: Cast, stage: Stage): Promise<Trial> {
  const { agents, modelName, signal } = stage;
  const trial: Trial = { answer: "", calls: [], writes: [], tokens: 0, ms: 0 };
  const behalf = behalfOf(cast, stage, trial);
  const history = earlier.flatMap(({ ask, answer }): Message[] => [
    { role: "user", content: ask },
    { role: "assistant", content: answer },
  ]);
  const started = performance.now();
  try {
    const said = await runAgent({ ...agents, model: watched(agents.model, trial, modelName) }, behalf, {
      as: cast.agent ? { agent: await behalf.open<AgentSpec>(cast.agent) } : { auto: cast.org.auto },
      question: ask,
      history,
      given: [ask, ...earlier.map((exchange) => exchange.ask)],
      journal: passingJournal(signal),
      signal,
    });
    trial.answer = said.everything;
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof Problem)) throw error;
    trial.error = error.message;
  }
  return { ...trial, ms: Math.round(performance.now() - started) };
}
