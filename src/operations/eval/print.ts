import { cut } from "../../runtime/cut.ts";
import type { Verdict } from "./evaluate.ts";

/** A model's text must not be able to drive the terminal. */
const line = (text: string, most: number) => cut(text.replace(/[\s\p{Cc}]+/gu, " ").trim(), most);
const costOf = ({ tokens, ms }: { tokens: number; ms: number }) =>
  `${tokens.toLocaleString("en")} tokens, ${(ms / 1000).toFixed(1)} s`;

export function totalsOf(verdicts: Verdict[]) {
  const failed = verdicts.filter(({ failures }) => failures.length > 0).length;
  const sum = (key: "tokens" | "ms") => verdicts.reduce((total, verdict) => total + verdict[key], 0);
  return { passed: verdicts.length - failed, failed, tokens: sum("tokens"), ms: sum("ms") };
}

export function verdictText(verdict: Verdict): string {
  const { ask, where, failures, calls, writes, answer } = verdict;
  const held = writes.map(({ action, args }) => `held back: ${action} ${JSON.stringify(args ?? {})}`);
  const evidence = [
    ...failures.map((failure) => `${where}: ${failure}`),
    ...calls.map(({ tool, args }) => `call: ${tool} ${JSON.stringify(args)}`),
    ...(answer ? [`answer: ${answer}`] : []),
  ];
  const details = [...(failures.length > 0 ? evidence : []), ...held].map((each) => `      ${line(each, 400)}`);
  return [
    `${failures.length > 0 ? "FAIL" : "ok  "}  ${line(ask, 70)} (${verdict.as}; ${costOf(verdict)})`,
    ...details,
  ].join("\n");
}

export const totalsText = (totals: ReturnType<typeof totalsOf>): string =>
  `${totals.passed} passed, ${totals.failed} failed. ${costOf(totals)}.`;
