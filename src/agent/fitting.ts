import { type Completion, type CompletionRequest, ContextTooLong, type Message, type Model } from "../model/model.ts";
import { ModelProblem } from "../model/server.ts";
import { tokensOf, withinBudget } from "./context.ts";

export const MOST_SHRINKS = 3;
const UNSEEN = "\n[It cannot be shown to you.]";

type Complete = (request: CompletionRequest) => Promise<Completion>;

/**
 * Asks a model within its budget. That is only an estimate, so when the server refuses a prompt for its length, the
 * messages are halved and sent again. Later requests start from the size that passed.
 */
export function fitting(model: Model): Complete {
  let room = Infinity;
  return sparingImages(async (request) => {
    let messages = withinBudget(request.messages, model.contextTokens, request.tools);
    if (room < Infinity) messages = withinBudget(messages, room);
    for (let shrinks = 0; ; shrinks++) {
      try {
        return await model.complete({ ...request, messages });
      } catch (error) {
        if (!(error instanceof ContextTooLong) || shrinks === MOST_SHRINKS) throw error;
        const refused = tokensOf(messages);
        room = refused / 2;
        messages = withinBudget(request.messages, room);
        if (tokensOf(messages) >= refused) throw error;
      }
    }
  });
}

function earlierImagesIn(messages: Message[]): Message[] {
  const earlier = messages.filter((message) => message.role === "user").slice(0, -1);
  return earlier.filter(({ images }) => images);
}

/** Once a request is refused, images other than the question's own are left out, lest one spoil its thread for good. */
function sparingImages(complete: Complete): Complete {
  let refused = false;
  return async (request) => {
    const shown = earlierImagesIn(request.messages);
    if (shown.length === 0) return complete(request);
    try {
      if (!refused) return await complete(request);
    } catch (error) {
      if (!(error instanceof ModelProblem) || error.down) throw error;
      refused = true;
    }
    const unseen = (message: Message): Message =>
      shown.includes(message) ? { role: "user", content: message.content + UNSEEN } : message;
    return complete({ ...request, messages: request.messages.map(unseen) });
  };
}
