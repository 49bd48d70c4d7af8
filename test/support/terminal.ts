// A person at a terminal, which xterm.js emulates. It offers the part of `ChatStandIn` that a terminal can have.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import xterm from "@xterm/headless";
import { onTestFinished, vi } from "vitest";
import type { ChatStandIn, Shown } from "./chat.ts";

const ORGS = [
  { name: "acme", people: ["olivia", "alice", "bob"] },
  { name: "globex", people: ["gus", "bob"] },
];
const HEADING = /^deputy(?: in #\S+)?(?: \(only (\S+) sees this\))?((?: @\S+)*)$/;
const OFFER = /^ {2}\[(\d+)\] (.+?)(?: {2}.*)?$/;
const FIELD = /^ {2}(?:…|(.+?)(?: \(.*\))?:)$/;

/** Has the files that the terminal saves during this test removed after it. */
export function ownTemporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "deputy-test-"));
  vi.stubEnv("TMPDIR", folder);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
}

/** Saves files for the rest of the test, and gives their paths. */
function pathsOf(files = []) {
  return files.map(({ name, bytes }) => {
    const folder = mkdtempSync(join(tmpdir(), "deputy-test-"));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    writeFileSync(join(folder, name), bytes);
    return join(folder, name);
  });
}
const attaching = (files) => pathsOf(files).map((path) => `/attach ${path}`);

/** `settings` go to `terminalPlatform`, with an `idle` and a `quit`. */
export function startTerminal({ columns = 100, rows = 50 } = {}) {
  const options = { cols: columns, rows, scrollback: 2000, convertEol: true, allowProposedApi: true };
  const terminal = new xterm.Terminal(options);
  const input = Object.assign(new PassThrough(), { isTTY: true });
  const output = new Writable({
    write(chunk, _encoding, done) {
      terminal.write(chunk);
      done();
    },
  });
  Object.assign(output, { isTTY: true, columns, rows, hasColors: () => true });
  const numbers = new WeakMap<Shown, Map<string, string>>();
  let direct = false;

  /** Every row, those that scrolled away too. */
  function screen() {
    const buffer = terminal.buffer.active;
    const all = Array.from({ length: buffer.length }, (_, at) => buffer.getLine(at).translateToString().trimEnd());
    return all.join("\n").trimEnd();
  }
  const type = (...lines) => void input.write(lines.map((line) => `${line}\r`).join(""));

  function speak(name, inDm, ...lines) {
    type(`/as ${name}`, ...(inDm === direct ? [] : ["/dm"]), ...lines);
    direct = inDm;
  }

  function messagesFor(reader) {
    const chunks = screen().split(/\n(?=deputy\b|.* ›)/);
    return chunks.flatMap((chunk, at) => {
      const [heading, ...body] = chunk.split("\n");
      const [isMessage, onlyFor, mentions] = HEADING.exec(heading) ?? [];
      if (!isMessage || onlyFor !== reader) return [];
      const offers = new Map(body.flatMap((row) => (OFFER.test(row) ? [OFFER.exec(row).slice(1).reverse()] : [])));
      const text = body.filter((row) => !OFFER.test(row)).join("\n");
      const pinged = mentions.split(" @").slice(1);
      // A number looks the same for a button and for a choice.
      const shown = { id: `${at}`, text: text.trim(), buttons: [...offers.keys()], choices: [], pinged };
      numbers.set(shown, offers);
      return [shown];
    });
  }
  /** A long path wraps. */
  const pathsFor = (reader) =>
    messagesFor(reader).flatMap(({ text }) => /^Saved\s(.+)/s.exec(text)?.[1].replaceAll("\n", "") ?? []);
  const press = (name, shown, label) => speak(name, direct, numbers.get(shown).get(label));

  const chat = {
    name: "terminal",
    env: {},
    space: "terminal:acme",
    channels: ["terminal:acme-general"],
    refused: [],
    account: (name) => `terminal:${name}`,
    command: async (name, ...words) => speak(name, false, `/agent ${words.join(" ")}`),
    click: press,
    pick: press,
    /** Fields show one at a time, so `labels` has those that were asked for so far. */
    form() {
      const [, title, asked] = /^(.*) \(\/cancel closes this form\)\n([^›]*)$/m.exec(screen()) ?? [];
      return title && { title, labels: asked.split("\n").flatMap((row) => FIELD.exec(row)?.[1] ?? []) };
    },
    tag: (id) => (id.endsWith("-general") ? "#" : "@") + id.replace("terminal:", ""),
    async submit(_name, values, { files } = {}) {
      const paths = pathsOf(files);
      for (;;) {
        await nextTurn();
        await new Promise((drawn) => terminal.write("", drawn));
        const [asking, label] = FIELD.exec(screen().split("\n").at(-1)) ?? [];
        if (!asking) return;
        if (asking.includes("a path on each line")) return type(...paths, "");
        type(...(values[label] ?? "").split("\n"));
      }
    },
    publicMessages: () => messagesFor(undefined),
    privateMessages: messagesFor,
    files: (name) => pathsFor(name).map((path) => ({ name: basename(path), bytes: readFileSync(path) })),
    close: async () => terminal.dispose(),
  } satisfies Partial<ChatStandIn>;

  return {
    ...chat,
    /** With any `thread`, it goes to the current one. The adapter makes the ids, so none comes back. */
    mention: (name, text, { thread, files } = {}) =>
      speak(name, false, ...(thread ? [] : ["/new"]), ...attaching(files), text),
    dm: (name, text, { files } = {}) => speak(name, true, ...attaching(files), text),
    settings: { input, output, orgs: async () => ORGS },
    screen,
    pathsFor,
    type,
  };
}
