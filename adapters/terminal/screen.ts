import { createInterface } from "node:readline";
import type { ReadStream, WriteStream } from "node:tty";
import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { marginOf } from "../../src/messaging/markdown/margin.ts";
import { printable } from "./paint.ts";

export interface Streams {
  input: NodeJS.ReadableStream & Partial<Pick<ReadStream, "isTTY">>;
  output: NodeJS.WritableStream & Partial<Pick<WriteStream, "isTTY" | "columns" | "rows" | "hasColors">>;
}

interface Keys {
  /** The whole lines that Tab may turn `line` into. */
  complete(line: string): Promise<string[]>;
  /** Sees each line as it is typed. One that it takes does not wait for its turn. */
  seize(line: string): boolean;
  /** Ctrl-C or Ctrl-D. */
  interrupt(): void;
}

export type Screen = ReturnType<typeof openScreen>;

/**
 * What was shown since the last line was read can still change. A terminal redraws it in place, above the prompt. A
 * pipe gets it when it settles, and so only once.
 */
export function openScreen({ input, output }: Streams, keys: Keys) {
  const interactive = Boolean(input.isTTY && output.isTTY);
  const completer = (line: string, done: (error: null, result: [string[], string]) => void) =>
    void keys.complete(line).then(
      (lines) => done(null, [lines.map(printable), line]),
      () => done(null, [[], line]),
    );
  const reader = createInterface({ input, prompt: "", ...(interactive && { output, completer, terminal: true }) });
  const typed = reader[Symbol.asyncIterator]();
  const unsettled = new Map<string | symbol, string[]>();
  /** For each line that is yet to be read, whether it has been seized. */
  const seized: boolean[] = [];
  let drawn: string[] = [];
  let prompting = interactive;

  const columns = () => output.columns || 80;
  const fitted = (text: string) => (output.hasColors?.() ? text : stripVTControlCharacters(text));
  const print = (rows: string[]) => output.write(rows.map((row) => `${row}\n`).join(""));
  const erase = (rows: number) => output.write(`${rows ? `\x1b[${rows}A` : ""}\r\x1b[J`);

  /** Wrapping here, and not in the terminal, keeps words whole and the count of rows exact. */
  function rowsOf(line: string): string[] {
    if (!output.isTTY || stringWidth(line) <= columns()) return [line];
    const margin = marginOf(line).slice(0, columns() / 2);
    const rows = wrapAnsi(line.slice(margin.length), columns() - margin.length, { hard: true }).split("\n");
    return rows.map((row, at) => (at ? " ".repeat(margin.length) : margin) + row);
  }

  function redraw(prompt = reader.getPrompt()): void {
    if (!output.isTTY) return;
    const rows = [...unsettled.values()].flat();
    const promptRows = prompting ? reader.getCursorPos().rows : 0;
    const changed = drawn.findIndex((row, at) => row !== rows[at]);
    const scrolledAway = drawn.length + promptRows + 1 - (output.rows || 24);
    const kept = Math.min(drawn.length, Math.max(changed < 0 ? drawn.length : changed, scrolledAway));
    erase(drawn.length - kept + promptRows);
    print(rows.slice(kept));
    drawn = drawn.slice(0, kept).concat(rows.slice(kept));
    if (!prompting) return;
    // Or readline would first move up over the rows of its last prompt, which are gone.
    Object.assign(reader, { prevRows: 0 });
    reader.setPrompt(prompt);
    reader.prompt(true);
  }

  function settle(): void {
    if (!output.isTTY && unsettled.size) print([...unsettled.values()].flat());
    unsettled.clear();
    drawn = [];
  }

  /** Shows painted text, in the place of what was shown under the same key if that has not settled. */
  function show(text: string, key: string | symbol = Symbol()): void {
    unsettled.set(key, fitted(text).split("\n").flatMap(rowsOf));
    redraw();
  }

  if (interactive) {
    // A line may be typed ahead of an answer, so its echo is taken back, and shown when its turn comes.
    reader.on("line", (line) => erase(Math.floor(stringWidth(reader.getPrompt() + line) / columns()) + 1));
    reader.on("line", (line) => seized.push(keys.seize(line.trim())));
    reader.on("close", () => {
      erase(reader.getCursorPos().rows);
      prompting = false;
      keys.interrupt();
    });
  }

  return {
    show,
    settle,
    hide(key: string): void {
      if (unsettled.delete(key)) redraw();
    },
    /** The next line, or nothing at the end of the input. */
    async ask(prompt: string): Promise<string | undefined> {
      if (output.isTTY) redraw(fitted(prompt));
      else settle();
      let next = await typed.next();
      while (seized.shift()) next = await typed.next();
      const { done, value } = next;
      if (done) return undefined;
      redraw("");
      settle();
      const line = printable(value);
      show(prompt + line);
      settle();
      return line;
    },
    close(): void {
      reader.close();
      settle();
    },
  };
}
