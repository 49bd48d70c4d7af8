import { useEffect, useEffectEvent, useState } from "react";

/** The server's answer was no. Status 0 means that none came. */
export class Refusal extends Error {
  readonly status: number;
  /** The answer of a form that is at fault. */
  readonly field?: string;

  constructor(message: string, status: number, field?: string) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

export const SIGNED_OUT = "signedout";
const UNREACHED = "Deputy cannot be reached. Check the connection, and try again.";

export async function call<Reply>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Reply> {
  const init = { method, signal, headers: { "content-type": "application/json" }, body: body && JSON.stringify(body) };
  const response = await fetch(`api/${path}`, init).catch(() => undefined);
  const reply = await response?.json().catch(() => undefined);
  if (response?.ok && reply) return reply;
  if (response?.status === 401 && path !== "session") dispatchEvent(new Event(SIGNED_OUT));
  throw new Refusal(reply?.error ?? UNREACHED, reply ? (response?.status ?? 0) : 0, reply?.field);
}

/** Names one attempt, so that sending it again does nothing twice. */
export const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

export interface Load<Data> {
  data?: Data;
  error?: Refusal;
  reload(): void;
}

/** An outage passes, so what was loaded before it stays in sight. */
const isPassing = ({ status }: Refusal) => status === 0 || status === 429 || status >= 500;

/** Loads `path`, and again after the pause that `every` gives, while the tab is in sight. The last data stays meanwhile. */
export function useLoad<Data>(path: string, every?: (data: Data) => number | undefined): Load<Data> {
  const [state, setState] = useState<{ data?: Data; error?: Refusal }>({});
  const [round, setRound] = useState(0);
  const reload = () => setRound((last) => last + 1);
  const pauseAfter = useEffectEvent((data = state.data) => data && every?.(data));

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new round is what asks for a reload
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    let timer: number | undefined;
    function again(pause?: number) {
      const whenSeen = () =>
        document.hidden ? document.addEventListener("visibilitychange", load, { once: true, signal }) : load();
      if (pause) timer = setTimeout(whenSeen, pause);
    }
    async function load() {
      try {
        const data = await call<Data>("GET", path, undefined, signal);
        if (signal.aborted) return;
        setState({ data });
        again(pauseAfter(data));
      } catch (error) {
        if (signal.aborted || !(error instanceof Refusal)) return;
        setState(({ data }) => ({ error, data: isPassing(error) ? data : undefined }));
        if (isPassing(error)) again(pauseAfter());
      }
    }
    void load();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [path, round]);

  return { ...state, reload };
}

/** Runs what a button does, one at a time, and keeps why it failed. */
export function useAction() {
  const [state, setState] = useState<{ isBusy?: boolean; error?: Refusal }>({});
  async function act(work: () => Promise<unknown>) {
    if (state.isBusy) return;
    setState({ isBusy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ error: error instanceof Refusal ? error : new Refusal(String(error), 0) });
    }
  }
  return { ...state, act };
}
