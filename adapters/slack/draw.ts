// Cards and forms as Block Kit.

import type { types } from "@slack/bolt";
import type { Card, Control, Field, Form } from "../../src/messaging/card.ts";
import { cut } from "../../src/runtime/cut.ts";
import { refusedWith } from "./api.ts";
import { defuse } from "./dialect.ts";
import { packTrigger, threadBlockId } from "./handle.ts";
import { bare } from "./ids.ts";
import { escapeText } from "./mrkdwn.ts";

const LONGEST = { notification: 150, label: 75, placeholder: 150, title: 24, fieldLabel: 2000, fieldValue: 3000 };
export const FIELD_ACTION = "value";

/** Slack refuses empty text. */
const short = (text: string, most: number): string => cut(defuse(text.trim()), most) || "…";

const plain = (text: string, most: number): types.PlainTextElement => ({ type: "plain_text", text: short(text, most) });

function drawControl(control: Control, at: number): types.Button | types.StaticSelect {
  const action_id = `${control.action}-${at}`;
  if (control.type === "button") {
    const text = plain(control.label, LONGEST.label);
    return { type: "button", action_id, text, value: packTrigger(control), style: control.style };
  }
  const options = control.choices.map(({ label, value, description }) => ({
    text: plain(label, LONGEST.label),
    value: packTrigger({ action: control.action, value }),
    description: description ? plain(description, LONGEST.label) : undefined,
  }));
  return { type: "static_select", action_id, placeholder: plain(control.placeholder, LONGEST.placeholder), options };
}

const asMarkdown = (text: string): types.KnownBlock => ({ type: "markdown", text });
const asWritten = (text: string): types.KnownBlock => ({
  type: "rich_text",
  elements: [{ type: "rich_text_section", elements: [{ type: "text", text }] }],
});

export interface Drawing {
  /** For notifications and screen readers. */
  text: string;
  blocks: types.KnownBlock[];
}

function draw(card: Card, thread: string | undefined, body: typeof asMarkdown): Drawing {
  const mentions = (card.notify ?? []).map((account) => `<@${bare(account)}>`).join(" ");
  const elements = (card.controls ?? [])
    .filter((each) => each.type === "button" || each.choices.length)
    .map(drawControl);
  const blocks: types.KnownBlock[] = [];
  if (mentions) blocks.push({ type: "section", text: { type: "mrkdwn", text: mentions } });
  if (card.text.trim()) blocks.push(body(card.text));
  if (elements.length) blocks.push({ type: "actions", block_id: thread && threadBlockId(thread), elements });
  return { text: `${mentions} ${escapeText(short(card.text, LONGEST.notification))}`.trim(), blocks };
}

/**
 * Draws `card` and hands it to `send`. Slack expands Markdown into blocks by rules that it does not publish, and
 * refuses a message that comes to too many. The words then go unformatted rather than not at all.
 */
export async function sendCard<T>(card: Card, send: (drawing: Drawing) => Promise<T>, thread?: string): Promise<T> {
  try {
    return await send(draw(card, thread, asMarkdown));
  } catch (error) {
    if (!refusedWith(error, "invalid_blocks", "msg_blocks_too_long")) throw error;
    return send(draw(card, thread, asWritten));
  }
}

function drawField({ name, label, required, multiline, initial, files }: Field): types.InputBlock {
  const initial_value = initial ? cut(initial, LONGEST.fieldValue) : undefined;
  return {
    type: "input",
    block_id: name,
    label: plain(label, LONGEST.fieldLabel),
    optional: !required,
    element: files
      ? { type: "file_input", action_id: FIELD_ACTION }
      : { type: "plain_text_input", action_id: FIELD_ACTION, multiline, initial_value },
  };
}

const noUploads = ({ label }: Field): types.SectionBlock => ({
  type: "section",
  text: plain(`${label}: to take files here, the Slack app needs the scope files:read.`, LONGEST.fieldLabel),
});

/** A file input needs a scope, and the rest of the form does not. */
export const drawForm = (form: Form, private_metadata: string, takesFiles: boolean): types.ModalView => ({
  type: "modal",
  callback_id: packTrigger(form),
  private_metadata,
  title: plain(form.title, LONGEST.title),
  submit: plain("Submit", LONGEST.title),
  blocks: form.fields.map((field) => (field.files && !takesFiles ? noUploads(field) : drawField(field))),
});
