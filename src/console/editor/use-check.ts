import { useEffect, useEffectEvent, useMemo, useState } from "react";
import type { EditorProps, Fault } from "../contract.ts";
import type { Draft } from "./use-draft.ts";

const PAUSE_MS = 300;
const NONE: Fault[] = [];

export type Checking = ReturnType<typeof useCheck>;

export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** What the server says of the text, once typing pauses. The last faults stay in sight until the next arrive. */
export function useCheck({ text, error, scraps }: Draft, check: EditorProps["check"]) {
  const [verdict, setVerdict] = useState<{ text?: string; faults: Fault[]; failure?: string }>({ faults: NONE });
  const ask = useEffectEvent(check);
  const isPending = !error && verdict.text !== text;

  useEffect(() => {
    if (!isPending) return;
    const stop = new AbortController();
    const timer = setTimeout(async () => {
      const answer = await ask(text, stop.signal).then(
        (faults) => ({ faults }),
        (error) => ({ faults: NONE, failure: reasonOf(error) }),
      );
      if (!stop.signal.aborted) setVerdict({ text, ...answer });
    }, PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [text, isPending]);

  return {
    isPending,
    faults: useMemo(() => (error ? NONE : [...scraps.faults, ...verdict.faults]), [error, scraps, verdict]),
    failure: verdict.failure,
    again: () => setVerdict({ faults: NONE }),
    report: (faults: Fault[]) => setVerdict({ text, faults }),
  };
}
