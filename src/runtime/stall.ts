import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { Socket } from "node:net";

/** Every copy of undici publishes this just before it writes a request: `fetch`, and the chat platforms' clients. */
const BEFORE_WRITING = "undici:client:sendHeaders";
/** Less than a lease can have left when a stall begins. */
const LONGEST_STALL_MS = 8000;
const TICK_MS = 500;
/** Long enough for all that was under way to reach its next request, and to hear that its lease has ended. */
const WARY_MS = 1000;

/**
 * A process that was frozen wakes in the middle of requests that it had already decided on, whose runs another process
 * may have finished since. No service takes a fencing token, so those requests are cut before their first byte. To
 * their callers that is a dropped connection. Returns what ends the watch.
 */
export function fenceStalls(longestMs = LONGEST_STALL_MS): () => void {
  let [seenAt, waryUntil] = [Date.now(), 0];
  function isWary() {
    const now = Date.now();
    if (now - seenAt > longestMs) waryUntil = now + WARY_MS;
    seenAt = now;
    return now < waryUntil;
  }
  function cut(message: unknown) {
    if (isWary() && message instanceof Object && "socket" in message && message.socket instanceof Socket)
      message.socket.destroy(new Error("the process was frozen, so this request may be out of date"));
  }
  const ticking = setInterval(isWary, TICK_MS).unref();
  subscribe(BEFORE_WRITING, cut);
  return () => {
    clearInterval(ticking);
    unsubscribe(BEFORE_WRITING, cut);
  };
}
