import { type DestinationStream, type Logger, pino } from "pino";
import type { Env } from "./config.ts";
import { scrubberOf } from "./outbound-secrets.ts";
import { messageOf } from "./problem.ts";

export type Log = Logger;

/** Where `JSON.parse`, Mongoose and MongoDB quote the value that they refuse, which may be someone's words. */
const QUOTED =
  /(?<=Unexpected token ).*(?= is not valid JSON)|(?<=failed for value ).*(?= at path)|(?<=dup key: )[^\n]*/gs;
const unquoted = (text: string) => text.replace(QUOTED, "…");

/** Clients hang whole requests, tokens included, on their errors, so only these fields are logged. */
function safeError(error: unknown): object {
  const message = unquoted(messageOf(error));
  if (!(error instanceof Error)) return { message };
  const { stack, cause } = error;
  return { message, stack: stack && unquoted(stack), cause: cause ? unquoted(messageOf(cause)) : undefined };
}

/** A shorter value is more likely a placeholder, such as `none`, which would be hidden wherever it is a word. */
const SHORTEST_HIDDEN = 8;

/** The values of the variables that are named like secrets, and the passwords in any that are URLs. */
export const secretsAmong = (env: Env): string[] =>
  Object.entries(env)
    .map(([name, value = ""]) =>
      /(TOKEN|SECRET|KEY|PASSWORD)$/i.test(name) ? value.trim() : (/:\/\/[^/:@]*:([^/@]+)@/.exec(value)?.[1] ?? ""),
    )
    .filter((secret) => secret.length >= SHORTEST_HIDDEN);

/** JSON lines, on standard error by default. Log an error under the key `err`. No line holds one of `secrets`. */
export function createLog(level: string, destination: DestinationStream = process.stderr, secrets: string[] = []): Log {
  const formatters = { level: (label: string) => ({ level: label }) };
  const timestamp = pino.stdTimeFunctions.isoTime;
  const hooks = { streamWrite: scrubberOf(secrets) };
  return pino({ level, base: null, formatters, timestamp, hooks, serializers: { err: safeError } }, destination);
}
