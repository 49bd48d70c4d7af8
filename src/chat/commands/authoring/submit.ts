import { agentKind } from "../../../agent/kind.ts";
import { nounOf } from "../../../catalog/kind.ts";
import type { RunContext } from "../../../durable/runner.ts";
import { type Card, MOST_FIELDS } from "../../../messaging/card.ts";
import { inlineCode, plain, shorten } from "../../../messaging/markdown/escape.ts";
import type { Entry, Saving } from "../../../operations/authoring/authoring.ts";
import type { Remark } from "../../../operations/authoring/check.ts";
import { idOf } from "../../../runtime/ids.ts";
import { Problem, pathText } from "../../../runtime/problem.ts";
import { KNOWLEDGE_BASE } from "../../../tools/knowledge/kind.ts";
import { WORKFLOW } from "../../../workflow/kind.ts";
import type { Action, Outcome, Request } from "../command.ts";
import { fitsForm } from "../form.ts";
import { SHARING } from "../sharing/actions.ts";
import { filesOf, withFiles } from "./files.ts";
import { hasSheet, MANIFEST, sheetFor } from "./forms.ts";
import { ACTIONS, button, formOf, handOver, keep, type Pending, pendingAt } from "./pending.ts";

const MOST_REMARKS = 10;
const OVERWRITE = "Your text is kept. Submit it again to replace that change, or start a new edit to see it.";

function linesOf(remarks: Remark[]): string[] {
  const lines = remarks.slice(0, MOST_REMARKS).map(({ path, line, message }) => {
    const where = [line && `line ${line}`, path.length > 0 && inlineCode(pathText(path))].filter(Boolean).join(" ");
    return `- ${where && `${where}: `}${plain(shorten(message, 400))}`;
  });
  return remarks.length > MOST_REMARKS ? [...lines, `- …and ${remarks.length - MOST_REMARKS} more`] : lines;
}

function nextStep({ kind, name, shared }: Entry): string {
  if (shared) return "Others keep the reviewed version until this one is reviewed.";
  const quoted = /\s/.test(name) ? `"${name}"` : name;
  const uses: Record<string, string> = {
    [agentKind.name]: `Try it with ${inlineCode(`/agent select ${name}`)}.`,
    [WORKFLOW]: `Start it with ${inlineCode(`/agent run ${quoted}`)}.`,
    [KNOWLEDGE_BASE]: "`/agent list knowledge` shows how far the indexing is.",
  };
  return `Only you can use it, until you ${inlineCode(`/agent publish ${name}`)}. ${uses[kind] ?? ""}`.trim();
}

function savedCard(saved: Entry, { warnings }: Saving, { edits, sheet }: Pending): Card {
  const done = `${edits ? "Saved" : "Created"} the ${nounOf(saved.kind)} **${plain(saved.name)}**. ${nextStep(saved)}`;
  const review = saved.shared ? [button(SHARING.publish, saved.id, "Publish this version", "primary")] : [];
  const asText = hasSheet(sheet) ? [button(ACTIONS.editText, saved.id, "Edit as a manifest")] : [];
  return {
    text: [done, ...linesOf(warnings)].join("\n"),
    controls: [...review, button(ACTIONS.edit, saved.id, "Edit"), ...asText],
  };
}

export function secretsCard({ id, wanted }: Pending, warnings: Remark[] = []): Card {
  const lines = wanted.map(({ name, destinations }) => {
    const where = destinations.map(inlineCode).join(", ") || "the API that its document names";
    return `- ${inlineCode(name)}, for ${where}`;
  });
  const text = ["Type its secrets into the form. They are stored encrypted, and never shown again.", ...lines];
  return {
    text: [...text, ...linesOf(warnings)].join("\n"),
    controls: [button(ACTIONS.secrets, id, "Type the secrets", "primary"), button(ACTIONS.fill, id, "Go back")],
  };
}

async function refused(request: Request, pending: Pending, faults: Remark[], notes: (string | undefined)[] = []) {
  await keep(request, { ...pending, secrets: {} });
  const text = [["Nothing was saved.", ...linesOf(faults)].join("\n"), ...notes.filter(Boolean)].join("\n\n");
  return { text, controls: [button(ACTIONS.fill, pending.id, "Correct it", "primary")] };
}

/** Saves a draft, or keeps it and says what it lacks. */
export async function submit(request: Request, given: Pending, run: RunContext, retyped = false): Promise<Outcome> {
  const { chat, asker } = request;
  let pending = given;
  let saving: Saving;
  try {
    pending = await withFiles(request, given, retyped, run.signal);
    const { typed, base, edits, org, secrets } = pending;
    const manifest = await sheetFor(pending.sheet).manifestFrom(typed, base, () => chat.authoring.list(asker));
    const files = await filesOf(request, pending, run.signal);
    saving = await chat.authoring.save(asker, { manifest, edits, org, secrets, files }, pending.id);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return refused(request, pending, [{ path: error.path, message: error.message }]);
  }

  const { saved, text, faults, missing, warnings, conflict } = saving;
  if (pending.sheet === MANIFEST && text) pending = { ...pending, typed: { [MANIFEST]: text } };
  if (saved) {
    await keep(request, { ...pending, secrets: {}, edits: { id: saved.id, version: saved.version } });
    return savedCard(saved, saving, given);
  }
  if (faults.length === 0) {
    await keep(request, { ...pending, wanted: missing });
    return secretsCard({ ...pending, wanted: missing }, warnings);
  }
  if (conflict && pending.edits) pending = { ...pending, edits: { ...pending.edits, version: conflict } };
  // Whoever sent a file still has it.
  const handed = retyped ? await handOver(request, pending, run) : undefined;
  return refused(request, pending, faults, [conflict && OVERWRITE, handed]);
}

/** Opens a draft's form, or takes it in. */
export const fill: Action = async ({ value, fields }, request, run) => {
  const pending = await pendingAt(request, value);
  if (!fields) return formOf(pending);
  const sheet = sheetFor(pending.sheet);
  const entries = sheet.fields.flatMap(({ name, files }) => {
    const [before = "", now = ""] = [pending.typed[name], fields[name]];
    return files ? [] : [[name, now.trim() || fitsForm(before) ? now : before] as const];
  });
  const { field = "" } = sheet.long ?? {};
  const retyped = ![pending.typed[field]?.trim(), ""].includes(fields[field]?.trim() ?? "");
  // Secrets were typed for the addresses that the draft had then.
  return submit(request, { ...pending, typed: Object.fromEntries(entries), secrets: {} }, run, retyped);
};

export const typeSecrets: Action = async ({ value, fields }, request, run) => {
  const [id = "", shown] = value.split(" ");
  const pending = await pendingAt(request, id);
  const asked = pending.wanted.slice(0, MOST_FIELDS);
  const stamp = idOf(JSON.stringify([asked, pending.typed]));
  if (asked.length === 0 || (fields && shown !== stamp))
    throw new Problem("The draft has changed since then, so nothing was saved. Use its latest card.");
  if (!fields) {
    const inputs = asked.map(({ name, destinations }, at) => ({
      name: `secret${at}`,
      label: [name, ...destinations.slice(0, 1).map((each) => each.replace(/^\w+:\/\//, ""))].join(" for "),
      required: true,
      // A private key has lines.
      multiline: /key/i.test(name),
    }));
    return { form: { action: ACTIONS.secrets, value: `${id} ${stamp}`, title: "Secrets", fields: inputs } };
  }
  const typed = Object.fromEntries(asked.map(({ name }, at) => [name, fields[`secret${at}`] ?? ""]));
  const next = { ...pending, secrets: { ...pending.secrets, ...typed }, wanted: pending.wanted.slice(MOST_FIELDS) };
  if (next.wanted.length === 0) return submit(request, next, run);
  await keep(request, next);
  return secretsCard(next);
};
