import { nameKey } from "../../runtime/ids.ts";
import { isRecord } from "../../runtime/record.ts";
import { type Expectations, patternIn } from "./suite.ts";
import type { Trial } from "./trial.ts";

type Wanted = NonNullable<Expectations["calls"]>[number];

/** Only the keys that are wanted are compared, and 101 is "101", since a tool takes either. */
function fits(wanted: unknown, value: unknown): boolean {
  if (Array.isArray(wanted))
    return Array.isArray(value) && value.length === wanted.length && wanted.every((each, at) => fits(each, value[at]));
  if (isRecord(wanted)) return isRecord(value) && Object.entries(wanted).every(([key, each]) => fits(each, value[key]));
  if (value === undefined) return false;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return patternIn(`${wanted}`)?.test(text) ?? nameKey(text) === nameKey(`${wanted}`);
}

const shown = ({ tool, with: args }: Wanted) => (args ? `${tool} with ${JSON.stringify(args)}` : tool);
const namesOf = (names: string[]) => [...new Set(names.map(nameKey))].sort().join(", ") || "nobody";
const squeezed = (text: string) => nameKey(text).replace(/\s+/g, " ");

/** A sentence for each expectation that was not met. */
export function judge(expect: Expectations, { answer, error, calls, writes, tokens }: Trial): string[] {
  const called = (wanted: Wanted) =>
    calls.some(({ tool, args }) => nameKey(tool) === nameKey(wanted.tool) && (!wanted.with || fits(wanted.with, args)));
  const said = (phrase: string) => patternIn(phrase)?.test(answer) ?? squeezed(answer).includes(squeezed(phrase));
  const delegates = namesOf(
    calls.flatMap(({ tool, args }) => (tool === "call_agent" && isRecord(args) ? `${args.agent_id}` : [])),
  );
  const { calls: wanted = [], neverCalls = [], says = [], neverSays = [], maxTokens = Infinity } = expect;

  return [
    error !== undefined && `gave no answer: ${error}`,
    ...wanted.map((call) => !called(call) && `did not call ${shown(call)}`),
    ...neverCalls.map((call) => called(call) && `called ${shown(call)}`),
    expect.delegates &&
      delegates !== namesOf(expect.delegates) &&
      `delegated to ${delegates}, not to ${namesOf(expect.delegates)}`,
    writes.length !== (expect.writes ?? writes.length) && `writes: expected ${expect.writes}, got ${writes.length}`,
    ...says.map((phrase) => error === undefined && !said(phrase) && `did not say ${JSON.stringify(phrase)}`),
    ...neverSays.map((phrase) => said(phrase) && `said ${JSON.stringify(phrase)}`),
    tokens > maxTokens && `took ${tokens} tokens, over ${maxTokens}`,
  ].filter((failure) => typeof failure === "string");
}
