import { newId } from "../runtime/ids.ts";
import { mended } from "./arguments.ts";
import { type Fields, mergeDelta, parsed } from "./json.ts";
import type { Message, ToolCall } from "./model.ts";

/** The only length that Mistral's chat templates take, and every other server takes it too. */
export const ID_LENGTH = 9;

export interface CallDelta {
  index?: number | null;
  id?: string | null;
  type?: string | null;
  function?: { name?: string | null; arguments?: string | object | null };
}

/** Some servers leave out the index or the id, or give every call the same one. Others repeat the name in each piece. */
function opensAnother({ id, function: earlier }: ToolCall, delta: CallDelta, args: string): boolean {
  const name = delta.function?.name;
  if (!name || !earlier.name) return false;
  if (name !== earlier.name || (delta.id ? delta.id !== id : typeof delta.index !== "number")) return true;
  return args.startsWith("{") && parsed(earlier.arguments) !== undefined;
}

/** Gathers the pieces of a reply's calls. */
export function callReader() {
  const calls: (ToolCall & Fields)[] = [];
  const byIndex = new Map<CallDelta["index"], ToolCall & Fields>();

  /** Returns the text that `delta` added. */
  function take(delta: CallDelta): string {
    const { index, id, type: _, function: part, ...extra } = delta;
    const given = part?.arguments ?? "";
    const args = typeof given === "string" ? given : JSON.stringify(given);
    let call = byIndex.get(index);
    if (!call || opensAnother(call, delta, args)) {
      call = { id: "", type: "function", function: { name: "", arguments: "" } };
      calls.push(call);
      byIndex.set(index, call);
    }
    call.id ||= id ?? "";
    call.function.name ||= part?.name ?? "";
    call.function.arguments += args;
    mergeDelta(call, extra);
    return args;
  }

  return { calls, take };
}

/** Makes a reply's calls fit to run: each once, with an id that is new to the conversation, and its arguments mended. */
export async function settled(calls: ToolCall[], history: Message[], truncated: boolean): Promise<ToolCall[]> {
  const taken = new Set(history.map((message) => (message.role === "tool" ? message.tool_call_id : "")));
  const distinct = new Map<unknown, ToolCall>();
  for (const call of calls) {
    const key = call.id ? JSON.stringify([call.id, call.function]) : call;
    if (!distinct.has(key)) distinct.set(key, call);
  }
  return Promise.all(
    Array.from(distinct.values(), async (call) => {
      const id = call.id && !taken.has(call.id) ? call.id : newId().slice(0, ID_LENGTH);
      taken.add(id);
      const args = await mended(call.function.arguments, truncated && call === calls.at(-1));
      return { ...call, id, function: { name: call.function.name, arguments: args } };
    }),
  );
}
