// The port between the core and a chat platform. Every id of an account, group, space or channel that crosses it
// carries its platform, as in manifests: `slack:U0OLIVIA`. Ids of messages and threads are the platform's own.
import type { Profile } from "../identity/profile.ts";
import type { Finding } from "../runtime/finding.ts";
import type { Attachment, Card, Choice, CommandSpec, Form, Trigger } from "./card.ts";

export interface Place {
  /** The workspace or server that installed the app. A Discord DM has none. */
  space?: string;
  /** The channel or DM. For a thread this is its parent, on Discord too. */
  channel: string;
  /** The thread that a reply belongs in. A top-level message in a channel opens one, so there it is its own id. */
  thread?: string;
  /** A DM between one person and the bot. A group DM is a channel. */
  direct: boolean;
  /** A channel shared with another company. */
  external?: boolean;
}

/** A file that someone sent. Nothing has been downloaded. */
export interface IncomingFile {
  name: string;
  /** In bytes, and with `mediaType` as the platform says. */
  size: number;
  mediaType?: string;
  /** Whatever the adapter needs, in any process, to `download` it. */
  handle: string;
}

/**
 * An account, group or channel that was mentioned, and what stands for it in the text, such as `@bob`. That is one
 * word, and no other id in the same text has it.
 */
export interface Mention {
  id: string;
  text: string;
}

interface Origin {
  /** The same for every delivery of one event. For a message it is the message's id. */
  id: string;
  account: string;
  place: Place;
  /** Whatever the adapter needs, in any process, to `respond` to this event. It is stored encrypted. */
  handle: string;
  files?: IncomingFile[];
  /** In the order of the text. */
  mentioned?: Mention[];
}

/** A new message. Adapters drop edits, the bot's own messages, and other bots' except at the top level of a channel. */
export interface MessageEvent extends Origin {
  type: "message";
  /** Plain Markdown, without the mention of the bot. It does not name the `files`, and may be empty beside them. */
  text: string;
  /** The platform's time of the message, in milliseconds. */
  at: number;
  /** Who is mentioned: the bot (or its role) among any others, only others, or nobody. */
  mentions: "bot" | "others" | "nobody";
  /** It replies to another message, which `history` gives even if this one opens the thread. */
  replies?: boolean;
  /** Set if another bot or an incoming webhook wrote it. `text` is then all that a reader sees, as in `Said`. */
  bot?: { name: string };
}

export interface CommandEvent extends Origin {
  type: "command";
  /** The words after `/agent`, or the subcommand and its options where the platform parses them itself. */
  input: string | { name: string; options: Record<string, string> };
}

/** A click, a pick or a submitted form. */
export interface ActionEvent extends Origin, Trigger {
  type: "action";
  fields?: Record<string, string>;
}

export type ChatEvent = MessageEvent | CommandEvent | ActionEvent;

/** Someone edited or deleted a message. It may come more than once, out of order, and for any message in sight. */
export interface Amendment {
  /** As in the message's own event. */
  place: Place;
  id: string;
  /** The author. Discord does not name one for a deletion, which may therefore be of a bot's message. */
  account?: string;
  /** When it was changed. */
  at: number;
  /** As in `MessageEvent`. Without it, the message was deleted. */
  text?: string;
}

/** Times that an adapter keeps across restarts, shared by all replicas. One that is not set for a month is dropped. */
export interface Marks {
  get(key: string): Promise<number | undefined>;
  /** A mark only moves forward. */
  set(key: string, at: number): Promise<void>;
  /** The rest of each key that begins with `prefix`, latest mark first. */
  latest(prefix: string, limit: number): Promise<string[]>;
}

/** The core, as an adapter sees it. */
export interface Inbox {
  commands: CommandSpec[];
  /**
   * Resolves once the event is stored, and only then may the platform hear an ack; if it rejects, the platform must
   * not. False means that the event is not for this process: a repeat, or another replica's. The core may
   * `respond` before this has resolved.
   */
  accept(event: ChatEvent): Promise<boolean>;
  /** If it rejects, the platform hears no ack. */
  amend?(change: Amendment): Promise<void>;
  /** Without them, an adapter does not look for what it missed. */
  marks?: Marks;
  /** Completes a `suggested` option that is being typed. */
  suggest(query: { account: string; place: Place; command: string; option: string; typed: string }): Promise<Choice[]>;
}

/** A channel or one of its threads, or a person's DM. */
export type Address = { channel: string; thread?: string } | { account: string };

export interface Posted {
  /** Where the message is, as `edit` and `remove` need it. For a DM it equals that DM's `Place.channel`. */
  channel: string;
  id: string;
}

export interface PostKey {
  /** Up to 25 URL-safe characters, which the message carries. */
  key: string;
  /** An earlier try may have arrived: look for its message, and return that rather than post another. */
  again: boolean;
}

/** An earlier message of a thread. */
export interface Said {
  id: string;
  at: number;
  from: "self" | "bot" | "person";
  account: string;
  /** The author's name, when it came with the message or is already known. */
  name?: string;
  /** All that a reader sees, including blocks, attachments, embeds and a `[file: name]` for each file. */
  text: string;
  files?: IncomingFile[];
  editedAt?: number;
}

/** A part of a thread, between the ids of two messages. Neither is in it, and neither need exist any more. */
export interface Span {
  after?: string;
  before?: string;
  /** How many of its latest messages to read. `Infinity` reads all. */
  limit?: number;
}

/** The `limit` of a span that has none. */
export const MOST_SAID = 200;

export type { Profile };

/** How a platform's Markdown differs from GitHub's. */
export interface Dialect {
  /** The most UTF-16 code units of `Card.text` in one message, leaving room for `notify`. */
  limit: number;
  /** Whether tables are drawn. If not, they become aligned monospace blocks. */
  tables: boolean;
  /** The deepest heading that is drawn. Deeper ones become bold lines. */
  headings: number;
  /** Disarms whatever would ping. Applied to the whole text, code included. */
  defuse(text: string): string;
}

/** How often a growing answer may be edited. */
export interface Pace {
  edits: number;
  perMs: number;
  /** Whether each channel has this budget, or all share it. */
  perChannel: boolean;
  /** The shortest time between two edits of one message. */
  gapMs: number;
}

/**
 * Calls make one try, with a timeout, and throw `RateLimited`, `Undeliverable`, or any other error when the outcome is
 * unknown. The core does the retrying.
 */
export interface Platform {
  name: string;
  dialect: Dialect;
  pace: Pace;
  /** Resolves once connected. A bad token or setting is a `Problem` that says how to mend it. */
  start(inbox: Inbox): Promise<void>;
  stop(): Promise<void>;
  connected(): boolean;
  /** The space that forms the default org when no manifest names one. */
  home(): Promise<string | undefined>;
  /** An `idle` account is not the one that its holder is using. */
  profile(account: string, space: string, idle?: boolean): Promise<Profile>;
  /** Whether a channel is shared with another company. At most a minute old. */
  isExternal(channel: string): Promise<boolean>;
  /** Whether a mention in a channel reaches this account, and they can read it there. At most a minute old. */
  sees(account: string, channel: string): Promise<boolean>;
  /**
   * The latest messages of `place.thread`, oldest first, behind its root unless `after` is given. Slack reads a thread
   * only forwards, so a long one is as quick as a short one only with `after`.
   */
  history(place: Place, span?: Span): Promise<Said[]>;
  /** A file's bytes. A `Problem` says why not: it has more than `most`, or what came back is not the file. */
  download(file: IncomingFile, most: number, signal: AbortSignal): Promise<Uint8Array>;

  /** Never unfurls a link. */
  post(to: Address, card: Card, key: PostKey): Promise<Posted>;
  /** Posts a file as a message of its own. */
  upload(to: Address, file: Attachment, key: PostKey): Promise<void>;
  /** Replaces the text and the controls. */
  edit(message: Posted, card: Card): Promise<void>;
  remove(message: Posted): Promise<void>;
  /** Answers an event so that only its sender sees it. With `replace`, the card that was clicked becomes this one. */
  respond(handle: string, card: Card, replace: boolean): Promise<void>;
  /** Opens a form in answer to a command or a click. False when the moment for that has passed. */
  openForm(handle: string, form: Form): Promise<boolean>;
  /** Tries the tokens, scopes and intents. Works without `start`. */
  diagnose(): Promise<Finding[]>;
}

/** The platform did nothing, and asks for a pause. */
export class RateLimited extends Error {
  override name = "RateLimited";
  readonly waitMs: number;

  constructor(waitMs: number) {
    super(`rate limited for ${waitMs} ms`);
    this.waitMs = waitMs;
  }
}

/** The platform refused, and would refuse again: closed DMs, a deleted message, a missing permission. */
export class Undeliverable extends Error {
  override name = "Undeliverable";
}
