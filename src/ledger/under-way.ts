import { EventEmitter, once } from "node:events";

interface Call {
  tokens: number;
}

/** The model calls that this process has begun and not yet charged, by the rows of `usage` that they will count toward. */
export function callsUnderWay() {
  const byRow = new Map<string, Set<Call>>();
  const ends = new EventEmitter().setMaxListeners(0);
  const at = (row: string) => [...(byRow.get(row) ?? [])];

  return {
    at,

    /** The function that it returns ends the call. */
    begin(rows: string[], tokens: number): () => void {
      const call = { tokens };
      for (const row of rows) byRow.set(row, (byRow.get(row) ?? new Set<Call>()).add(call));
      return () => {
        for (const row of rows) {
          byRow.get(row)?.delete(call);
          if (byRow.get(row)?.size === 0) byRow.delete(row);
          ends.emit(row);
        }
      };
    },

    /** Resolves once one of a row's calls has ended, or at once if it has none. */
    async oneEnds(row: string, signal: AbortSignal): Promise<void> {
      if (byRow.has(row)) await once(ends, row, { signal }).catch(() => signal.throwIfAborted());
    },
  };
}
