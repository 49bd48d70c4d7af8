import type { Message, Model } from "../model/model.ts";
import { Problem } from "../runtime/problem.ts";
import { type Invocation, invoke } from "../tools/invoke.ts";
import { pager } from "../tools/pages.ts";
import type { Tool } from "../tools/tool.ts";
import type { Findings } from "../tools/toolkit.ts";
import { fitting } from "./fitting.ts";
import { repeatWatch } from "./repeats.ts";

export interface Loop extends Invocation {
  model: Model;
  /** Left out, the server's usual model answers. */
  modelName?: string;
  maxSteps: number;
  /** Offers more tools, and makes the calls in place of `invoke`. */
  extension?: { tools(): Tool[]; invoke: typeof invoke };
  /** Called with all that the model has said so far. */
  onText?(text: string): void;
}

/** The last message, and every call's whole result. */
export interface Said extends Findings {
  /** The answer, after whatever the model said beside its calls. */
  everything: string;
}

const TRUNCATED = "\n\n_(The model reached its length limit here.)_";
const paragraphs = (...texts: string[]) => texts.filter((text) => text.trim()).join("\n\n");

/** Lets the model call tools until it answers. After `maxSteps` rounds of calls it must answer with what it has. */
export async function react(prompt: Message[], loop: Loop): Promise<Said> {
  const { modelName, journal, signal, maxSteps, extension, onText, log } = loop;
  const messages = [...prompt];
  const [complete, pages, stopIfStuck] = [fitting(loop.model), pager(), repeatWatch()];
  const gathered: Said["results"] = [];
  let earlier = "";

  for (let step = 0; ; step++) {
    signal.throwIfAborted();
    const tools = [...loop.tools, ...(extension?.tools() ?? []), ...pages.tools()];
    const { message, truncated } = await journal.step(`model/${step}`, () =>
      complete({
        model: modelName,
        messages: [...messages],
        tools,
        noCalls: step === maxSteps,
        onText: onText && ((text) => onText(paragraphs(earlier, text))),
        signal,
        log,
      }),
    );
    const calls = message.tool_calls;
    if (!calls) {
      const answer = (message.content ?? "") + (truncated ? TRUNCATED : "");
      const everything = paragraphs(earlier, answer);
      if (!everything) throw new Problem("The model gave an empty answer. Please try again.");
      return { answer: answer.trim() ? answer : everything, everything, results: gathered };
    }
    if (step === maxSteps)
      throw new Problem(`I stopped after ${maxSteps} steps without an answer. Try a narrower question.`);

    earlier = paragraphs(earlier, message.content ?? "");
    // A step that was replayed has not streamed.
    onText?.(earlier);
    const invocation = { ...loop, tools, journal: journal.within(`calls/${step}`) };
    const results = await (extension?.invoke ?? invoke)(calls, invocation);
    stopIfStuck(calls, results);
    messages.push(message);
    for (const [at, { id, function: called }] of calls.entries()) {
      gathered.push({ tool: called.name, text: results[at] ?? "" });
      messages.push({
        role: "tool",
        tool_call_id: id,
        content: pages.cut(called.name, `r${step}.${at}`, results[at] ?? ""),
      });
    }
  }
}
