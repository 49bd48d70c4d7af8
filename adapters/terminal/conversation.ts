import { randomUUID } from "node:crypto";
import type { Form } from "../../src/messaging/card.ts";
import type { ChatEvent, Inbox, IncomingFile, Place } from "../../src/messaging/port.ts";
import { STOP, saysStop } from "../../src/messaging/turn-cards.ts";
import { messageOf } from "../../src/runtime/problem.ts";
import { withFileNames } from "../common/download.ts";
import type { Board, Offer } from "./board.ts";
import { completions, greeting, HELP, move } from "./commands.ts";
import { localFile } from "./files.ts";
import { fillIn } from "./form.ts";
import { type Handle, writeHandle } from "./handle.ts";
import { paint } from "./paint.ts";
import { openScreen, type Streams } from "./screen.ts";
import { idOf, mentionsIn, nameOf, type Org, ownerOf, placeOf, seatIn } from "./seat.ts";

export interface Settings extends Streams {
  orgs(): Promise<Org[]>;
  /** Resolves when the core has no work in hand. */
  idle(): Promise<void>;
  quit(): void;
}

const MONITOR = "monitor";

export type Conversation = Awaited<ReturnType<typeof converse>>;

/** Greets, then turns lines into events one at a time, each once the one before has been answered. Only Stop goes ahead. */
export async function converse(settings: Settings, inbox: Inbox, board: Board) {
  const orgs = await settings.orgs();
  let seat = seatIn(orgs[0]);
  /** The current thread of each channel. A DM has none until `/new`. */
  const threads = new Map<string, string | undefined>();
  let answering: { id: string; place: Place; form?: Form } | undefined;
  /** They go with the next message or command. */
  const attached: IncomingFile[] = [];
  let over = false;

  const screen = openScreen(settings, {
    complete: async (line) => completions(line, seat, await settings.orgs(), inbox),
    seize(line) {
      const stops = answering !== undefined && (saysStop(line) || offerOf(line)?.action === STOP);
      if (stops) obey(line).catch(fail);
      return stops;
    },
    interrupt: quit,
  });
  const note = (text: string) => screen.show(`${paint("dim", text)}\n`);
  const fail = (error: unknown) => screen.show(`${paint("red", `That did not go through: ${messageOf(error)}`)}\n`);

  const offerOf = (line: string) => (/^\d+$/.test(line) ? board.offer(Number(line)) : undefined);

  function quit(): void {
    if (over) return;
    over = true;
    settings.quit();
  }

  function origin(place: Place, clicked?: string, id: string = randomUUID()) {
    const account = idOf(seat.person);
    const handle = writeHandle({ event: id, account, channel: place.channel, thread: place.thread, clicked });
    return { id, account, place, handle };
  }

  async function send(event: ChatEvent, clicked?: string): Promise<void> {
    if (answering) return void (await inbox.accept(event));
    answering = { id: event.id, place: event.place };
    await inbox.accept(event);
    await settings.idle();
    const { form, place } = answering;
    answering = undefined;
    if (!form) return;
    const filled = await fillIn(form, screen);
    if (!filled) return note("Nothing was submitted.");
    await send(
      { ...origin(place, clicked), type: "action", action: form.action, value: form.value, ...filled },
      clicked,
    );
  }

  const extrasOf = (text: string) => ({
    mentioned: mentionsIn(text),
    ...(attached.length > 0 && { files: attached.splice(0) }),
  });

  async function attach(path: string): Promise<void> {
    if (!path) return note("Say which file.");
    attached.push(await localFile(path));
    note(`Attached: ${attached.map(({ name }) => name).join(", ")}. Add a message, or press Enter to send.`);
  }

  function say(text: string): Promise<void> {
    const [id, at, place] = [randomUUID(), Date.now(), placeOf(seat)];
    const { channel, direct } = place;
    const thread = threads.get(channel) ?? (direct && !threads.has(channel) ? undefined : id);
    if (thread) threads.set(channel, thread);
    const from = origin({ ...place, thread }, undefined, id);
    const extras = extrasOf(text);
    const said = { text: withFileNames(text, extras.files ?? []), files: extras.files };
    board.hear({ id, at, channel, thread, from: "person", account: from.account, name: seat.person, ...said });
    return send({ ...from, ...extras, type: "message", text, at, mentions: "bot" });
  }

  /** Opens a thread, which the next line then follows up. */
  function postAsBot(text: string): Promise<void> {
    const [id, at, account] = [randomUUID(), Date.now(), idOf(MONITOR)];
    const place = { ...placeOf({ ...seat, direct: false }), thread: id };
    threads.set(place.channel, id);
    board.hear({ id, at, channel: place.channel, thread: id, from: "bot", account, name: MONITOR, text });
    const from = { ...origin(place, undefined, id), account };
    return send({ ...from, type: "message", text, at, mentions: "nobody", bot: { name: MONITOR } });
  }

  async function press({ number, action, value, message }: Offer): Promise<void> {
    const { id, channel, thread, onlyFor = idOf(seat.person) } = message;
    const owner = nameOf(onlyFor);
    if (owner !== seat.person) return note(`Only ${owner} can press ${number}. Try /as ${owner}.`);
    const direct = ownerOf(channel) !== undefined;
    const space = direct ? idOf(seat.org) : channel.replace(/-general$/, "");
    await send({ ...origin({ space, channel, thread, direct }, id), type: "action", action, value }, id);
  }

  async function obey(line: string): Promise<void> {
    const offer = offerOf(line);
    if (offer) return press(offer);
    const [, command, argument = ""] = /^(\/[a-z]+)(?: +(.*))?$/.exec(line) ?? [];
    if (!command) return say(line);
    // With no thread, as in Slack, so that a choice of agent outlasts `/new`.
    if (command === "/agent")
      return send({ ...origin(placeOf(seat)), ...extrasOf(argument), type: "command", input: argument });
    if (command === "/attach") return attach(argument);
    if (command === "/post") return argument ? postAsBot(argument) : note("Say what the bot posts.");
    if (command === "/help") return screen.show(HELP);
    if (command === "/quit") return quit();
    if (command === "/new") {
      threads.set(placeOf(seat).channel, undefined);
      return note("Your next message starts a new thread.");
    }
    const moved = move(seat, command, argument, await settings.orgs());
    seat = moved.seat;
    note(moved.note);
  }

  async function listen(): Promise<void> {
    let heard = false;
    while (!over) {
      const where = seat.direct ? "(DM)" : `#${seat.org}-general`;
      const line = await screen.ask(`${paint(["bold", "green"], seat.person)} ${paint("dim", `${where} ›`)} `);
      if (line === undefined) break;
      heard = true;
      if ((line.trim() || attached.length) && !over) await obey(line.trim()).catch(fail);
    }
    // A service has no input at all, and still has its HTTP to serve.
    if (over || !(heard || settings.input.isTTY)) return;
    await settings.idle().finally(quit);
  }

  screen.show(greeting(seat, orgs));
  listen().catch(fail);

  return {
    screen,
    seat: () => seat,
    /** Asks for the form once the event has been answered. False when the next line has had its turn already. */
    openForm({ event }: Handle, form: Form): boolean {
      if (answering?.id !== event) return false;
      answering.form = form;
      return true;
    },
    end(): void {
      over = true;
      screen.close();
    },
  };
}
