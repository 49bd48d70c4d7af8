// Cards and forms as Discord's payloads, and the way back from a component's id to its trigger.

import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIComponentInMessageActionRow,
  type APIModalInteractionResponseCallbackData,
  type APIStringSelectComponent,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  TextInputStyle,
  userMention,
} from "discord.js";
import {
  type Button,
  type Card,
  type Control,
  type Form,
  MAX_CHOICES,
  type Picker,
  type Trigger,
} from "../../src/messaging/card.ts";
import type { Dialect } from "../../src/messaging/port.ts";
import { cut } from "../../src/runtime/cut.ts";
import { bare } from "./ids.ts";

const LONGEST_MESSAGE = 2000;
const MOST_FILES = 10;
const LONGEST_LABEL = 45;
const LONGEST_MENTION = "<@18446744073709551615> ".length;
/** Stands in where Discord refuses an empty string. */
const BLANK = "\u200b";
const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger, plain: ButtonStyle.Secondary } as const;

export const dialect: Dialect = {
  limit: LONGEST_MESSAGE - 8 * LONGEST_MENTION,
  tables: false,
  headings: 3,
  // Every message says whom it may ping, so its text, and the code in it, can stay as written.
  defuse: (text) => text,
};

/** Fits a label to a field, without splitting a surrogate pair. */
export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text.trim() || BLANK : cut(text, limit);
}

/** Ids and a picker's values must be distinct and not empty, which a position in front ensures. */
const numbered = (at: number, text: string): string => `${at}:${text}`;
const unnumbered = (text: string): string => text.slice(text.indexOf(":") + 1);
const customId = (at: number, { action, value }: Trigger): string => numbered(at, `${action}:${value}`);

export function triggerOf(customId: string, picked?: string): Trigger {
  const [action = "", ...value] = unnumbered(customId).split(":");
  return { action, value: picked === undefined ? value.join(":") : unnumbered(picked) };
}

const button = (control: Button, at: number): APIButtonComponent => ({
  type: ComponentType.Button,
  style: STYLES[control.style ?? "plain"],
  label: shorten(control.label, 80),
  custom_id: customId(at, control),
});

const select = ({ action, placeholder, choices }: Picker, at: number): APIStringSelectComponent => ({
  type: ComponentType.StringSelect,
  custom_id: customId(at, { action, value: "" }),
  placeholder: shorten(placeholder, 150),
  options: choices.slice(0, MAX_CHOICES).map(({ label, value, description }, position) => ({
    label: shorten(label, 100),
    value: numbered(position, value),
    ...(description && { description: shorten(description, 100) }),
  })),
});

/** A picker fills a row, and the buttons share one. */
function rows(controls: Control[]): APIActionRowComponent<APIComponentInMessageActionRow>[] {
  const pickers = controls.flatMap((one, at) =>
    one.type === "picker" && one.choices.length ? [[select(one, at)]] : [],
  );
  const buttons = controls.flatMap((one, at) => (one.type === "button" ? [button(one, at)] : []));
  return [...pickers, buttons]
    .filter((row) => row.length)
    .map((components) => ({ type: ComponentType.ActionRow, components }));
}

/** The body of a post, an edit or an interaction's reply. Each needs `allowed_mentions`, since edits parse again. */
export function messageBody({ text, controls = [], notify = [] }: Card) {
  const room = Math.max(0, Math.floor((LONGEST_MESSAGE - text.length) / LONGEST_MENTION));
  const users = [...new Set(notify.map(bare))].slice(0, room);
  const content = users.length ? `${users.map(userMention).join(" ")}\n${text}` : text;
  return {
    content: content.trim() ? content : BLANK,
    components: rows(controls),
    allowed_mentions: { parse: [], users },
    flags: MessageFlags.SuppressEmbeds,
  };
}

export const modal = (form: Form): APIModalInteractionResponseCallbackData => ({
  custom_id: customId(0, form),
  title: shorten(form.title, 45),
  components: form.fields.map(({ name, label, required = false, multiline, initial, files }) => ({
    type: ComponentType.Label,
    label: shorten(label, LONGEST_LABEL),
    // A label is often a whole question, of which the line below it can hold more.
    ...(label.length > LONGEST_LABEL && { description: shorten(label, 100) }),
    component: files
      ? {
          type: ComponentType.FileUpload,
          custom_id: name,
          required,
          min_values: Number(required),
          max_values: MOST_FILES,
        }
      : {
          type: ComponentType.TextInput,
          custom_id: name,
          style: multiline ? TextInputStyle.Paragraph : TextInputStyle.Short,
          required,
          ...(initial && { value: shorten(initial, 4000) }),
        },
  })),
});
