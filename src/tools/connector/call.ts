import type { Stub } from "../../catalog/stub.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import { closest, Problem } from "../../runtime/problem.ts";
import type { PersonalKey } from "../personal/key.ts";
import { checkerOf } from "../schema/check.ts";
import { expand } from "../schema/expand.ts";
import { clip } from "../schema/schema.ts";
import type { Call } from "../tool.ts";
import { credentialsOf } from "./credentials.ts";
import { perform } from "./exchange.ts";
import { memo } from "./memo.ts";
import { type Reply, replyText } from "./reply.ts";
import { draftOf } from "./request.ts";
import { type Action, type ConnectorSpec, inputOf } from "./spec.ts";

/** How much of a schema a call is checked against. What lies deeper is left to the API. */
const CHECKED_BYTES = 48_000;

/** A call that a model or a workflow can make. `run` gives a model's text, and `send` the data behind it. */
export interface ActionCall extends Call {
  /** Fails with an `HttpProblem` for any status from 300 up, and with `OutcomeUnknown` for a write that was cut off. */
  send(signal: AbortSignal): Promise<Reply>;
}

/**
 * Checks the parameters and builds the request. Nothing is sent, and a `Problem` says what to change. A connector with
 * `perUser` needs the `key` that `keyTo` gives.
 */
export type PrepareAction = (
  stub: Stub,
  spec: ConnectorSpec,
  action: string,
  parameters: unknown,
  key?: PersonalKey,
) => ActionCall;

export function actionNamed(name: string, { actions }: ConnectorSpec, stub: Pick<Stub, "name">): Action {
  const action = actions.find((candidate) => candidate.name === name);
  if (action) return action;
  const names = actions.map((candidate) => candidate.name);
  const near = closest(name, names, 5).join(", ");
  throw new Problem(`${stub.name} has no action "${clip(name, 100)}". The closest are: ${near}.`);
}

/** Make one for the process: it keeps each connector's token and compiled checks. */
export function actionPreparer(outbound: Outbound): PrepareAction {
  const credentialsFor = memo((spec: ConnectorSpec) => credentialsOf(spec, outbound));
  const checksFor = memo((action: Action, { definitions }: ConnectorSpec) => {
    const schema = expand(inputOf(action), definitions, CHECKED_BYTES);
    return { schema, check: checkerOf(action.name, schema) };
  });

  return (stub, spec, name, parameters, key) => {
    const action = actionNamed(name, spec, stub);
    const { schema, check } = checksFor(action, spec);
    const args = check(parameters);
    const subject = `${stub.name}: ${name}`;
    const credentials = key ? credentialsOf(spec, outbound, key) : credentialsFor(spec);
    const exchange = { subject, spec, action, draft: draftOf(action, args, schema), credentials };
    const send = (signal: AbortSignal) => perform(exchange, outbound, signal);
    return {
      activity: `Using ${subject}`,
      on: { resources: [stub], detail: name },
      write: action.write ? { resource: stub, action: name, args, approvers: spec.approvers } : undefined,
      send,
      run: async ({ signal }) => replyText(await send(signal)),
    };
  };
}
