import { type Completion, type CompletionRequest, ContextTooLong, type Model } from "../model/model.ts";
import { tokensOf, withinBudget } from "./context.ts";

export const MOST_SHRINKS = 3;

/**
 * Asks a model within its budget. That is only an estimate, so when the server refuses a prompt for its length, the
 * messages are halved and sent again. Later requests start from the size that passed.
 */
export function fitting(model: Model): (request: CompletionRequest) => Promise<Completion> {
  let room = Infinity;
  return async (request) => {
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
  };
}
