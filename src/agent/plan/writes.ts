import { isDeepStrictEqual } from "node:util";
import type { Journal } from "../../durable/journal.ts";
import { cut } from "../../runtime/cut.ts";
import { Problem } from "../../runtime/problem.ts";
import { type Confirming, type Proposal, proposalOf } from "../../tools/confirm.ts";
import type { Call } from "../../tools/tool.ts";
import { argumentsText, fateOf, type Shown } from "../../tools/write.ts";

const PROPOSALS = "/writes";
const LONGEST_RESULT = 300;

export interface SettledWrite extends Shown {
  /** False if nobody approved it. */
  begun: boolean;
  /** The start of what the model was told. */
  result: string;
}

/** The writes under a journal that are over and done with. Read from there, they include delegates' and outlive a crash. */
export function writesUnder({ keys, peek }: Journal): SettledWrite[] {
  const proposing = keys().filter((key) => key.endsWith(PROPOSALS));
  return proposing.flatMap((key) =>
    (peek<Proposal[]>(key) ?? []).flatMap(({ at, action, args }) => {
      const call = `${key.slice(0, -PROPOSALS.length)}/${at}`;
      const result = peek<string>(call);
      if (result === undefined) return [];
      return { action, args, begun: fateOf(call, peek) !== undefined, result: cut(result, LONGEST_RESULT) };
    }),
  );
}

const asStored = (args: unknown): unknown => JSON.parse(argumentsText(args));

/** A step cannot see what others have done, so a write that was made or refused under `journal` is not put up again. */
export const writesOnce =
  (journal: Journal, behalf: Confirming & { screen?(call: Call): Call }) =>
  (call: Call): Call => {
    if (call.write) {
      const { action, args } = proposalOf(call.write, 0, behalf);
      const earlier = writesUnder(journal).find(
        (write) => write.action === action && isDeepStrictEqual(asStored(write.args), asStored(args)),
      );
      if (earlier) throw new Problem(`This very call was made before, and is not repeated. It gave: ${earlier.result}`);
    }
    return behalf.screen?.(call) ?? call;
  };
