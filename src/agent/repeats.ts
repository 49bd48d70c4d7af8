import { isDeepStrictEqual } from "node:util";
import { inlineCode, plain } from "../messaging/markdown/escape.ts";
import type { ToolCall } from "../model/model.ts";
import { cut } from "../runtime/cut.ts";
import { Problem } from "../runtime/problem.ts";

const MOST_FAILURES = 3;
const FAILURE = "Error: ";
const LONGEST_REASON = 400;

/** A call's arguments, or their text if that is not JSON. */
export function argumentsOf({ function: called }: ToolCall): unknown {
  try {
    return JSON.parse(called.arguments.trim() || "{}");
  } catch {
    return called.arguments;
  }
}

const isSame = (a: ToolCall, b: ToolCall) =>
  a.function.name === b.function.name && isDeepStrictEqual(argumentsOf(a), argumentsOf(b));

/** Is told of each step's calls, and throws once one has failed in three steps with no success between. */
export function repeatWatch(): (calls: ToolCall[], results: string[]) => void {
  let failures: ToolCall[][] = [];
  return (calls, results) => {
    const failed = calls.filter((_, at) => results[at]?.startsWith(FAILURE));
    const passed = calls.filter((call) => !failed.includes(call));
    failures = [...failures, failed].map((step) => step.filter((call) => !passed.some((ok) => isSame(ok, call))));
    const stuck = failed.find(
      (call) => failures.filter((step) => step.some((each) => isSame(each, call))).length >= MOST_FAILURES,
    );
    if (!stuck) return;
    const reason = cut(results[calls.indexOf(stuck)]?.slice(FAILURE.length) ?? "", LONGEST_REASON);
    throw new Problem(
      `I stopped, because the same call to ${inlineCode(stuck.function.name)} failed ${MOST_FAILURES} times: ${plain(reason)}`,
    );
  };
}
