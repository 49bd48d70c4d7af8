import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { Problem, pathText, problemsIn } from "../../runtime/problem.ts";
import { LIMITS } from "../../workflow/limits.ts";
import { bodyWithin } from "../body.ts";

/** A run's inputs, with room for being sent as text within JSON. */
const LARGEST_BODY = 2 * LIMITS.inputs;

/** A form's answers, as they were typed. */
export const typedAnswers = z.record(z.string(), z.string()).default({});

export function parsed<Keys extends z.ZodType>(keys: Keys, given: unknown): z.output<Keys> {
  const { data, error } = keys.safeParse(given);
  if (!error) return data;
  const faults = problemsIn(error).map(({ path, message }) => `${pathText(path) || "body"}: ${message}`);
  throw new Problem(faults.join("; "));
}

export async function bodyOf<Keys extends z.ZodType>(
  c: Context,
  keys: Keys,
  limit = LARGEST_BODY,
): Promise<z.output<Keys>> {
  const body = await bodyWithin(c, limit);
  if (!body) throw new HTTPException(413, { message: `That is larger than ${limit / 1024} kB.` });
  try {
    return parsed(keys, JSON.parse(body.toString() || "{}"));
  } catch (error) {
    throw error instanceof SyntaxError ? new Problem("The body is not JSON.") : error;
  }
}
