/** What Deputy says, as data. Every adapter draws the same card with its own widgets. */
export interface Card {
  /** Markdown. By the time an adapter sees it, it is in that adapter's dialect and within its limit. */
  text: string;
  /** At most five buttons and one picker. */
  controls?: Control[];
  /** Accounts to mention above the text. This is the only way in which a message pings anyone. */
  notify?: string[];
}

export type Control = Button | Picker;

/** What comes back when a control is used: a word of up to 20 letters, and a value of up to 75 characters. */
export interface Trigger {
  action: string;
  value: string;
}

export interface Button extends Trigger {
  type: "button";
  label: string;
  style?: "primary" | "danger";
}

/** Picking comes back as `action` with the choice's value. */
export interface Picker {
  type: "picker";
  action: string;
  placeholder: string;
  choices: Choice[];
}

/** Labels and descriptions are plain text of any length; an adapter shortens them to fit. */
export interface Choice {
  label: string;
  value: string;
  description?: string;
}

/** The most choices that every platform shows at once. */
export const MAX_CHOICES = 25;

export const MOST_FIELDS = 5;

/** Submitting comes back as the form's trigger, with its fields by name. */
export interface Form extends Trigger {
  title: string;
  fields: Field[];
}

export interface Field {
  name: string;
  label: string;
  required?: boolean;
  multiline?: boolean;
  initial?: string;
  /** Takes files instead of text. They come back as the event's `files`. */
  files?: boolean;
}

/** A subcommand of `/agent`. Parsing, help and Discord's registration all derive from it. */
export interface CommandSpec {
  name: string;
  summary: string;
  /** In the order they are typed. The last one takes the rest of the line. */
  options: CommandOption[];
}

export interface CommandOption {
  name: string;
  summary: string;
  required?: boolean;
  suggested?: boolean;
  /** It takes people, groups or channels, so a mention in it arrives as an id. */
  ids?: boolean;
}

export interface Attachment {
  /** With its extension. */
  name: string;
  bytes: Uint8Array;
}

/** What every platform takes. */
export const LARGEST_ATTACHMENT = 8 * 1024 * 1024;
