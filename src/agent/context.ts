import { type CompletionRequest, IMAGE_TOKENS, type Message, tokensIn } from "../model/model.ts";
import { cut } from "../runtime/cut.ts";

const DROPPED = "[This result no longer fits. Repeat the call if you still need it.]";
const CUT = "\n[The rest of this result does not fit. Ask for less at a time.]";
const FORGOTTEN = "[Earlier messages no longer fit.]\n\n";
/** However many tools there are, the messages keep this share of the budget. */
const LEAST_SHARE = 0.25;
/** A result that is cut to fewer tokens says nothing. */
export const LEAST_RESULT = 100;

const sizeOf = (message: Message): number =>
  tokensIn(message.content ?? "") +
  (message.role === "assistant" && message.tool_calls ? tokensIn(JSON.stringify(message.tool_calls)) : 0) +
  (message.role === "user" ? (message.images?.length ?? 0) * IMAGE_TOKENS : 0);

export const tokensOf = (messages: Message[]): number => messages.reduce((sum, message) => sum + sizeOf(message), 0);

/** Where the results of the newest step begin. */
const newestIn = (messages: Message[]) => messages.findLastIndex(({ role }) => role !== "tool") + 1;

function blankOldResults(messages: Message[], excess: number): Message[] {
  const newest = newestIn(messages);
  return messages.map((message, at) => {
    if (excess <= 0 || message.role !== "tool" || at >= newest || message.content.length <= DROPPED.length)
      return message;
    excess -= sizeOf(message) - tokensIn(DROPPED);
    return { ...message, content: DROPPED };
  });
}

/** What is kept starts with a person's message, so no call is parted from its result. */
function dropHistory(messages: Message[], excess: number): Message[] {
  const first = messages.findIndex(({ role }) => role !== "system");
  const question = messages.findLastIndex(({ role }) => role === "user");
  let freed = -tokensIn(FORGOTTEN);
  for (const [at, message] of messages.entries()) {
    if (message.role === "user" && freed > 0 && (freed >= excess || at === question))
      return messages.toSpliced(first, at - first + 1, { ...message, content: FORGOTTEN + message.content });
    if (at >= first) freed += sizeOf(message);
  }
  return messages;
}

/** Short results stay whole, and the long ones share what is left. */
function cutNewestResults(messages: Message[], excess: number): Message[] {
  const newest = newestIn(messages);
  const sizes = messages.slice(newest).map(sizeOf);
  let [left, share] = [tokensOf(messages.slice(newest)) - excess, 0];
  for (const [at, size] of sizes.sort((a, b) => a - b).entries()) {
    share = Math.floor(left / (sizes.length - at));
    if (size > share) break;
    left -= size;
  }
  const most = Math.max(share, LEAST_RESULT);
  return messages.map((message, at) => {
    if (message.role !== "tool" || at < newest || sizeOf(message) <= most) return message;
    let kept = message.content;
    while (tokensIn(kept + CUT) > most) kept = cut(kept, Math.floor((kept.length * most) / tokensIn(kept + CUT)));
    return { ...message, content: kept + CUT };
  });
}

/**
 * Makes messages fit beside the tools' definitions, giving up first old results, then history, and then the ends of
 * the newest results. The instructions and the question stay whole, and each call keeps its tool message.
 */
export function withinBudget(messages: Message[], tokens: number, tools: CompletionRequest["tools"] = []): Message[] {
  const definitions = tools.reduce(
    (sum, { name, description, parameters }) => sum + tokensIn(name + description + JSON.stringify(parameters)),
    0,
  );
  const room = Math.max(tokens - definitions, tokens * LEAST_SHARE);
  let fitted = messages;
  for (const shrink of [blankOldResults, dropHistory, cutNewestResults]) {
    const excess = tokensOf(fitted) - room;
    if (excess <= 0) break;
    fitted = shrink(fitted, excess);
  }
  return fitted;
}
