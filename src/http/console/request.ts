import type { Context } from "hono";
import { z } from "zod";
import { Problem, pathText, problemsIn } from "../../runtime/problem.ts";

/** A form's answers, as they were typed. */
export const typedAnswers = z.record(z.string(), z.string()).default({});

export function parsed<Keys extends z.ZodType>(keys: Keys, given: unknown): z.output<Keys> {
  const { data, error } = keys.safeParse(given);
  if (!error) return data;
  const faults = problemsIn(error).map(({ path, message }) => `${pathText(path) || "body"}: ${message}`);
  throw new Problem(faults.join("; "));
}

export async function bodyOf<Keys extends z.ZodType>({ req }: Context, keys: Keys): Promise<z.output<Keys>> {
  const text = await req.text();
  try {
    return parsed(keys, JSON.parse(text || "{}"));
  } catch (error) {
    throw error instanceof SyntaxError ? new Problem("The body is not JSON.") : error;
  }
}
