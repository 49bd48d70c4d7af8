import { isRecord } from "../runtime/record.ts";
import { parsed } from "./json.ts";

/** Mending is slow on some inputs. Past this, the model is asked to write the call again. */
const LONGEST_MENDED = 20_000;

/** Whether every bracket and string that `text` opens is closed. */
function isClosed(text: string): boolean {
  let [depth, quote] = [0, ""];
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === "\\") at++;
    else if (quote) quote = char === quote ? "" : quote;
    else if (`"'`.includes(char)) quote = char;
    else if ("{[".includes(char)) depth++;
    else if ("}]".includes(char)) depth--;
  }
  return depth <= 0 && !quote;
}

/**
 * Mends the spelling of a call's arguments, and never supplies their end: `DELETE FROM t WHERE id = 1` must not run as
 * its first three words. What stays broken is refused by the tool, and the model tries again.
 */
export async function mended(text: string, cutOff: boolean): Promise<string> {
  const value = parsed(text);
  if (typeof value === "string" && isRecord(parsed(value))) return value;
  if (value !== undefined) return text;
  // No text at all would pass for a call without arguments.
  if (!text.trim()) return cutOff ? "{" : "{}";
  // The finish reason is not enough, since some servers say "tool_calls" whatever ended the call.
  if (cutOff || text.length > LONGEST_MENDED || !isClosed(text)) return text;
  const { jsonrepair } = await import("jsonrepair");
  try {
    const repaired = jsonrepair(text);
    return isRecord(parsed(repaired)) ? repaired : text;
  } catch {
    return text;
  }
}
