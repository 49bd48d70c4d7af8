import type { Field, Form } from "../../src/messaging/card.ts";
import type { ActionEvent, IncomingFile } from "../../src/messaging/port.ts";
import { messageOf } from "../../src/runtime/problem.ts";
import { localFile } from "./files.ts";
import { paint } from "./paint.ts";
import type { Screen } from "./screen.ts";

/** Asks for each field in turn. Nothing comes back if the person cancels or the input ends. */
export async function fillIn(form: Form, screen: Screen): Promise<Pick<ActionEvent, "fields" | "files"> | undefined> {
  screen.show(`${paint("bold", form.title)} ${paint("dim", "(/cancel closes this form)")}`);
  const fields: Record<string, string> = {};
  const files: IncomingFile[] = [];
  for (const field of form.fields) {
    const value = await (field.files ? filesFor : answerTo)(field, screen);
    if (value === undefined) return undefined;
    if (typeof value === "string") fields[field.name] = value;
    else files.push(...value);
  }
  return { fields, ...(files.length > 0 && { files }) };
}

async function filesFor(field: Field, screen: Screen): Promise<IncomingFile[] | undefined> {
  for (;;) {
    const paths = await answerTo({ ...field, multiline: true }, screen);
    if (paths === undefined) return undefined;
    try {
      return await Promise.all(paths.split("\n").filter(Boolean).map(localFile));
    } catch (error) {
      screen.show(paint("red", messageOf(error)));
    }
  }
}

async function answerTo(field: Field, screen: Screen): Promise<string | undefined> {
  const hints = [
    field.initial ? `Enter keeps "${field.initial}"` : !field.required && "optional",
    field.files && "a path on each line",
    field.multiline && "an empty line ends it",
  ].filter(Boolean);
  const label = `${field.label}${hints.length ? ` (${hints.join("; ")})` : ""}`.replaceAll("\n", " ");
  const lines: string[] = [];
  for (;;) {
    const line = await screen.ask(paint("green", lines.length ? "  … " : `  ${label}: `));
    if (line === undefined || line.trim() === "/cancel") return undefined;
    if (line.trim()) lines.push(line);
    if (line.trim() && field.multiline) continue;
    const value = lines.join("\n").trim() || field.initial || "";
    if (value || !field.required) return value;
  }
}
