import type { Decision } from "../approval/approval.ts";
import type { Ask } from "../approval/approvals.ts";
import type { Journal, Outcome } from "../durable/journal.ts";
import { codeBlock, inlineCode, shorten } from "../messaging/markdown/escape.ts";
import type { Sending } from "../messaging/messenger.ts";
import { DAY_MS } from "../runtime/duration.ts";
import { Problem } from "../runtime/problem.ts";
import { OutcomeUnknown } from "./tool.ts";

/** Characters of arguments that a card shows. */
export const LONGEST_SHOWN = 20_000;
/** Characters that draw nothing or reorder their neighbours, with which a card could say one thing and mean another. */
const INVISIBLE = /[\p{Cf}\p{Zl}\p{Zp}]|`(?=``)/gu;
/** The same for a plain text, in which JSON has not spelled out the control characters. */
const UNPRINTED = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

export interface Shown {
  /** Such as "tickets: closeTicket". */
  action: string;
  args: unknown;
}

const escaped = (text: string) =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** A text with nothing in it that a reader would miss. */
export const spelledOut = (text: string): string => text.replace(UNPRINTED, escaped);

/** The exact arguments, as JSON. */
export const argumentsText = (args: unknown): string => JSON.stringify(args ?? {}, null, 2).replace(INVISIBLE, escaped);

/** Arguments that are one text, such as a manifest, are shown line by line. */
export function describe({ action, args }: Shown): string {
  const [text, language] = typeof args === "string" ? [spelledOut(args), ""] : [argumentsText(args), "json"];
  return `${inlineCode(action)}\n${codeBlock(shorten(text, LONGEST_SHOWN), language)}`;
}

/** "bob rejected it: not today", for a model or an error. */
export function refusalIn({ status, votes }: Decision): string {
  const no = votes.find(({ verdict }) => verdict === "reject");
  return no
    ? `${no.name} rejected it${no.reason ? `: ${no.reason}` : ""}`
    : `the approval ${status === "expired" ? "expired" : "was withdrawn"}`;
}

/** What came of one try: the API's answer, or its refusal. */
type Tried<T> = Outcome<{ value?: T; refused?: string }>;

const INTENT = "write/0?";

/** What a journal holds of a write that `writeOnce` began. */
export interface Fate<T = unknown> {
  key: string;
  shown: Shown;
  /** The last try, or a person's word that it went through. */
  tried: Tried<T>;
  /** A person has had their say on that try. */
  answered: boolean;
}

/** The write that was begun under `key`, if one was. */
export function fateOf<T>(key: string, peek: Journal["peek"]): Fate<T> | undefined {
  const shown = peek<Shown>(`${key}/${INTENT}`);
  if (!shown) return undefined;
  let round = 0;
  while (peek(`${key}/write/${round + 1}?`)) round++;
  const answer = peek<Decision>(`${key}/answer/${round}`);
  const stored = peek<Tried<T>>(`${key}/write/${round}`) ?? { known: false };
  const tried: Tried<T> = answer?.status === "skipped" ? { known: true, value: {} } : stored;
  return { key, shown, tried, answered: answer !== undefined };
}

/** Every write that was begun among these keys of a journal. */
export const fatesAmong = (keys: string[], peek: Journal["peek"]): Fate[] =>
  keys.flatMap((key) => (key.endsWith(`/${INTENT}`) && fateOf(key.slice(0, -INTENT.length - 1), peek)) || []);

/** A retry gives the agent a fresh start, and it must not propose again what it has already done. */
export const noteOn = ({ shown, tried }: Fate): string =>
  `An earlier try at this task ${tried.known ? "made" : "may have made"} this change. Do not repeat it.\n${describe(shown)}`;

export const wasRefused = (tried: Tried<unknown>): boolean => tried.known && tried.value.refused !== undefined;

export interface Writing<T> extends Sending {
  ask: Ask;
  /** Who is asked if the outcome is unknown. */
  approvers: string[];
  /** What came of this write in an earlier run. Unless it was refused there, that counts as the first try. */
  earlier?: Tried<T>;
}

/** Makes a write at most once, unless a person says to send it again. Undefined if they say that it went through. */
export async function writeOnce<T>(shown: Shown, act: () => Promise<T>, writing: Writing<T>): Promise<T | undefined> {
  const { journal, signal, ask, approvers, earlier } = writing;
  const intent = { action: shown.action, args: shown.args };
  // A refusal is a known outcome. Anything else that goes wrong leaves it unknown.
  const attempt = (): Promise<{ value?: T; refused?: string }> =>
    act().then(
      (value) => ({ value }),
      (error) =>
        error instanceof Problem && !(error instanceof OutcomeUnknown)
          ? { refused: error.message }
          : Promise.reject(error),
    );

  if (earlier && !wasRefused(earlier)) {
    await journal.step("write/0", () => earlier);
    await journal.step(INTENT, () => intent);
  }
  /** Whether a person says to send it. False if they say that it went through. */
  async function shouldSend(key: string, why: string): Promise<boolean> {
    const question = {
      title: `Outcome unknown: ${shown.action}`,
      text: `**Outcome unknown.** ${why} Please check whether it happened.\n\n${describe(shown)}`,
      approvers,
      timeoutMs: 7 * DAY_MS,
      unknownOutcome: true,
    };
    const decision = await journal.scope(key, (journal) => ask(question, { journal, signal }));
    if (decision.status === "skipped" || decision.status === "approved") return decision.status === "approved";
    throw new Problem(`The outcome of ${shown.action} is unknown, and it was not sent again: ${refusalIn(decision)}.`);
  }

  for (let round = 0; ; round++) {
    signal.throwIfAborted();
    if (journal.restoredAt && !journal.peek(`write/${round}?`)) {
      const why = "Deputy was restored from a backup, and may have sent this after the backup was taken.";
      if (!(await shouldSend(`restored/${journal.restoredAt}/${round}`, why))) return undefined;
    }
    const outcome = await journal.effect(`write/${round}`, intent, attempt);
    if (outcome.known) {
      if (outcome.value.refused !== undefined) throw new Problem(outcome.value.refused);
      return outcome.value.value;
    }
    if (!(await shouldSend(`answer/${round}`, "This was sent, and no answer came back."))) return undefined;
  }
}
