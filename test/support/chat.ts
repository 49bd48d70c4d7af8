// What every platform's stand-in offers, so that one test can run on all of them. People are named: "olivia" owns
// the space, "guest" is a Slack guest, and everyone else is an ordinary member.

/** One of the bot's messages, as a reader sees it at this moment. */
export interface Shown {
  id: string;
  thread?: string;
  text: string;
  buttons: string[];
  /** The labels of the picker's choices. */
  choices: string[];
  /** Everyone whom the message pinged when posted or edited: names, or "everyone" for a channel, role or group. */
  pinged: string[];
}

/** A file that the bot posted. */
export interface SharedFile {
  name: string;
  bytes: Buffer;
  thread?: string;
}

export interface Sent {
  id: string;
  /** The thread that it is in, or that it opens. */
  thread: string;
  /** Delivers the event again, as platforms do. */
  redeliver(): void;
}

/** A file that a person sends. */
export interface SentFile {
  name: string;
  bytes: Uint8Array | string;
  mediaType?: string;
}

export interface SayOptions {
  files?: SentFile[];
  thread?: string;
  /** Posts as another bot, with the text in an attachment or embed, as monitoring bots do. */
  bot?: boolean;
  /** One of `channels`. Default: the first. */
  channel?: string;
}

export interface ChatStandIn {
  name: string;
  /** The variables that point Deputy at this stand-in. */
  env: Record<string, string>;
  space: string;
  /** At least two. On Slack the last is shared with another company. */
  channels: string[];
  /** Requests that the real platform would refuse as malformed, and acks that came late. Should stay empty. */
  refused: string[];
  /** Every API request so far. */
  calls: { method: string; args: Record<string, unknown>; at: number }[];
  account(name: string): string;
  /** The id of a user group or role. */
  group(name: string): string;

  say(name: string, text: string, options?: SayOptions): Sent;
  mention(name: string, text: string, options?: SayOptions): Sent;
  dm(name: string, text: string, options?: Omit<SayOptions, "channel">): Sent;
  command(name: string, ...words: string[]): Promise<void>;
  /** Acts on `message` as it was when read, as a client with a stale view would. */
  click(name: string, message: Shown, label: string): void;
  pick(name: string, message: Shown, label: string): void;
  /** The form that `name` has open. */
  form(name: string): { title: string; labels: string[] } | undefined;
  /** Submits that form, with values by label. `files` go into its field for files. */
  submit(name: string, values: Record<string, string>, options?: { files?: SentFile[] }): void;
  /** The author changes the words of a message, or deletes it. */
  edit(message: Sent, text: string): void;
  erase(message: Sent): void;
  /** How a mention of an account, group or channel is typed, given its id. */
  tag(id: string): string;

  publicMessages(): Shown[];
  /** DMs and ephemeral messages. */
  privateMessages(name: string): Shown[];
  /** The files in a person's DM, or with no name those in channels. Each is a message too. */
  files(name?: string): SharedFile[];

  /** These send the events that the real platform would. */
  setGroups(name: string, groups: string[]): void;
  /** Deactivates the account on Slack; removes it from the server on Discord. */
  expel(name: string): void;
  /** Makes one of `channels` private, with everyone in it but `name`. Adapters may remember the past for a minute. */
  hide(name: string, channel: string): void;
  closeDms(name: string): void;
  /** Answers the next post or edit with a 429. */
  rateLimitNext(kind: "post" | "edit", seconds: number): void;
  /** Carries out the next post or upload, then drops the connection without a response. */
  loseNextResponse(): void;
  /** From now on a download gets a login page with status 200, a 404, or with no fault the file again. */
  spoilDownloads(fault?: "login" | "gone"): void;
  close(): Promise<void>;
}
