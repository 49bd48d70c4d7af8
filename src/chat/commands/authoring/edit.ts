import type { RunContext } from "../../../durable/runner.ts";
import type { Entry } from "../../../operations/authoring/authoring.ts";
import { titleOf } from "../../../operations/authoring/rights.ts";
import { Problem } from "../../../runtime/problem.ts";
import type { Action, Command, Outcome, Request } from "../command.ts";
import { fitsForm } from "../form.ts";
import { mayBeManifest } from "./files.ts";
import { hasSheet, MANIFEST, sheetFor } from "./forms.ts";
import { choicesWhere, entryNamed } from "./named.ts";
import { ACTIONS, button, formOf, handOver, keep, newPending } from "./pending.ts";
import { secretsCard, submit } from "./submit.ts";

const editable = ({ readOnly }: Entry) => !readOnly;

/** A resource as a draft: in its kind's form, unless that would lose something of it. */
async function reopened(id: string, asText: boolean, { chat, asker }: Request, run: RunContext) {
  const { source, readOnly, ...entry } = await chat.authoring.read(asker, id);
  if (readOnly || !source) throw new Problem(readOnly ?? "Its manifest was not stored.");
  const sheet = sheetFor(entry.kind);
  const typed = sheet.typedFrom(source.fields);
  const fits = Object.entries(typed).every(([field, text]) => field === sheet.long?.field || fitsForm(text));
  const edits = { id, version: entry.version };
  const pending =
    hasSheet(entry.kind) && fits && !asText && !source.typed
      ? newPending(run.id, entry.kind, { edits, typed, base: source.fields })
      : newPending(run.id, MANIFEST, { edits, typed: { [MANIFEST]: source.text } });
  return { entry, pending, secrets: source.secrets };
}

async function begin(id: string, asText: boolean, request: Request, run: RunContext): Promise<Outcome> {
  const { entry, pending, secrets } = await reopened(id, asText || request.files.some(mayBeManifest), request, run);
  if (request.files.length > 0) return submit(request, pending, run);
  await keep(request, pending);
  const handed = await handOver(request, pending, run);
  if (!handed && secrets.length === 0) return formOf(pending);
  const renew = secrets.length > 0 ? [button(ACTIONS.renew, id, "Replace its secrets")] : [];
  return {
    text: `Editing ${titleOf(entry)}. ${handed ?? "It keeps its secrets, unless you point it at another host."}`,
    controls: [button(ACTIONS.fill, pending.id, "Open the form", "primary"), ...renew],
  };
}

export const edit: Command = {
  name: "edit",
  summary: "Change something that you made",
  options: [{ name: "name", summary: "What to change", required: true, suggested: true }],
  choices: (request) => choicesWhere(request, editable),
  async run({ name = "" }, request, run) {
    const found = await entryNamed(request, name, editable, ACTIONS.edit);
    return "id" in found ? begin(found.id, false, request, run) : found;
  },
};

export const editPicked: Action = ({ value }, request, run) => begin(value, false, request, run);
export const editAsText: Action = ({ value }, request, run) => begin(value, true, request, run);

export const renewSecrets: Action = async ({ value }, request, run) => {
  const { pending, secrets } = await reopened(value, false, request, run);
  const renewing = { ...pending, wanted: secrets };
  await keep(request, renewing);
  return secretsCard(renewing);
};
