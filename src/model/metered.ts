import type { Budgets, Payer } from "../ledger/budgets.ts";
import type { Log } from "../runtime/log.ts";
import type { Model } from "./model.ts";
import { promptTokens } from "./usage.ts";

/** The model as one payer has it: no call is made once their budget is spent, and each call counts, even a failed one. */
export const metered = (model: Model, budgets: Budgets, payer: Payer, log: Log): Model => ({
  ...model,
  async complete(request) {
    const end = await budgets.begin(payer, () => promptTokens(request), request.signal);
    let spent = 0;
    const count = (tokens: number) => {
      spent += tokens;
    };
    try {
      return await model.complete({ ...request, log, onTokens: count });
    } finally {
      if (spent > 0) await budgets.charge(payer, spent).catch((err) => log.error({ err }, "tokens were not counted"));
      end();
    }
  },
});
