const MOST_STEPS = 200;
const PAUSE_MS = 1500;

export interface History {
  past: string[];
  text: string;
  future: string[];
  /** What was last typed into, and when. */
  typing?: { field: string; at: number };
}

export const historyOf = (text: string): History => ({ past: [], text, future: [] });

/** Typing on in one field, without a pause, is one step. */
export function recorded(history: History, text: string, typing?: History["typing"]): History {
  if (text === history.text) return history;
  const goesOn = typing && typing.field === history.typing?.field && typing.at - history.typing.at < PAUSE_MS;
  return { past: goesOn ? history.past : [...history.past, history.text].slice(-MOST_STEPS), text, future: [], typing };
}

export function undone(history: History): History {
  const text = history.past.at(-1);
  if (text === undefined) return history;
  return { past: history.past.slice(0, -1), text, future: [history.text, ...history.future] };
}

export function redone(history: History): History {
  const [text, ...future] = history.future;
  return text === undefined ? history : { past: [...history.past, history.text], text, future };
}
