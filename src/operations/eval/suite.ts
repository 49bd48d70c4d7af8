import { resolve } from "node:path";
import { z } from "zod";
import type { Env } from "../../runtime/config.ts";
import { messageOf, Problem } from "../../runtime/problem.ts";
import { readText, whyUnreadable } from "../../runtime/text-file.ts";
import { checked, newReport, type Report } from "../manifests/manifest.ts";
import { parseManifests } from "../manifests/parse.ts";

/** `/open(ed)?/` is a regular expression, and anything else is plain text. */
export function patternIn(text: string): RegExp | undefined {
  const source = /^\/(.+)\/$/s.exec(text)?.[1];
  return source === undefined ? undefined : new RegExp(source, "is");
}

function checkPatterns(value: unknown, context: z.RefinementCtx, path: string[] = []): void {
  if (typeof value === "object" && value !== null)
    for (const [key, inner] of Object.entries(value)) checkPatterns(inner, context, [...path, key]);
  try {
    if (typeof value === "string") patternIn(value);
  } catch (error) {
    context.addIssue({ code: "custom", path, message: messageOf(error) });
  }
}

const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (Array.isArray(value) || value === null ? value : [value]), z.array(item));
const text = z.preprocess(
  (value) => (typeof value === "number" ? `${value}` : value),
  z.string().trim().min(1, "is empty"),
);
const values = z.record(z.string(), z.unknown()).superRefine((value, context) => checkPatterns(value, context));
const phrases = listOf(text.superRefine((value, context) => checkPatterns(value, context)));
const calls = listOf(
  z.preprocess(
    (value) => (typeof value === "string" ? { tool: value } : value),
    z.strictObject({ tool: text, with: values.optional() }),
  ),
);

const expectations = z.strictObject({
  calls: calls.optional(),
  neverCalls: calls.optional(),
  delegates: listOf(text).optional(),
  writes: z.int().min(0).optional(),
  says: phrases.optional(),
  neverSays: phrases.optional(),
  maxTokens: z.int().min(1).optional(),
});

/** A file gives these for all of its questions, and a question for itself. */
const who = z.strictObject({
  as: text.optional(),
  org: text.optional(),
  groups: listOf(text).optional(),
  agent: text.optional(),
});
const question = who.extend({
  ask: text,
  earlier: listOf(z.strictObject({ ask: text, answer: text })).default([]),
  expect: expectations.default({}),
});
const suite = who.extend({ questions: z.array(question).min(1, "give at least one question") });

export type Who = z.output<typeof who>;
export type Expectations = z.output<typeof expectations>;
export type Question = z.output<typeof question> & {
  /** `file:line` */
  where: string;
  /** What `work` returns. A `Problem` is reported at the key, in the question or else in its file. */
  check<T>(key: keyof Who, work: () => T): T | undefined;
};

/** The questions of an eval file. Faults go to the report. */
export async function readQuestions(file: string, env: Env): Promise<{ questions: Question[]; report: Report }> {
  const report = newReport("Nothing was asked.");
  const source = await readText(file).catch((cause) => {
    throw new Problem(`${file}: ${whyUnreadable(cause)}`, { cause });
  });
  const questions = parseManifests(source, { source: resolve(file), shown: file }, env, report).flatMap((document) => {
    const { questions = [], ...shared } = checked(suite, document, report) ?? {};
    return questions.map(
      (own, at): Question => ({
        ...shared,
        ...own,
        where: document.locate(["questions", at]),
        check: (key, work) => report.attempt(document, key in own ? ["questions", at, key] : [key], work),
      }),
    );
  });
  report.stopIfFaulty();
  if (questions.length === 0) throw new Problem(`${file}: there are no questions in it.`);
  return { questions, report };
}
