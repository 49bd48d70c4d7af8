import { setTimeout as sleep } from "node:timers/promises";
import { APIConnectionError, APIError } from "openai";
import { isOutOfQuota, objectionIn, retryAfterMs, wantsAlternation } from "./failure.ts";

const PAUSES_MS = [500, 1000];
/** Past this, a person would rather hear that the server is busy than wait in silence. */
const LONGEST_PAUSE_MS = 5000;

function mayPass(error: APIError): boolean {
  const { status = 0 } = error;
  if (isOutOfQuota(error) || objectionIn(error) || wantsAlternation(error)) return false;
  return error instanceof APIConnectionError || status >= 500 || [408, 409, 429].includes(status);
}

/** Stands in for the client's own retries, which obey a Retry-After of any length and cannot be aborted meanwhile. */
export async function withRetries<T>(signal: AbortSignal, request: () => Promise<T>): Promise<T> {
  for (const usual of PAUSES_MS) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof APIError && mayPass(error))) throw error;
      const pause = retryAfterMs(error) ?? usual;
      if (pause > LONGEST_PAUSE_MS) throw error;
      await sleep(pause, undefined, { signal });
    }
  }
  return request();
}
