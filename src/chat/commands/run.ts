import type { Stub } from "../../catalog/stub.ts";
import type { RunContext } from "../../durable/runner.ts";
import { plain } from "../../messaging/markdown/escape.ts";
import type { Place } from "../../messaging/port.ts";
import { startable } from "../../operations/start-run.ts";
import { idOf, nameKey } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Fields } from "../../workflow/fields.ts";
import { WORKFLOW } from "../../workflow/kind.ts";
import type { Action, Command, Outcome, Request } from "./command.ts";
import { readTyped } from "./form.ts";
import { pairsIn } from "./pairs.ts";
import { stubTyped } from "./stub-typed.ts";

export const FILL_IN = "inputs";
const DRAFT = "draft";

/** What has been typed so far. It waits in the journal of the command that asked for the rest. */
interface Draft {
  account: string;
  place: Place;
  workflowId: string;
  typed: Record<string, string>;
}

const workflowsIn = (visible: Stub[]) => visible.filter(({ kind }) => kind === WORKFLOW);

/** What was typed, under the names that the workflow declares. */
function respelled(declared: Fields, typed: Record<string, string>): Record<string, string> {
  const nameFor = (key: string) => Object.keys(declared).find((name) => nameKey(name) === nameKey(key)) ?? key;
  return Object.fromEntries(Object.entries(typed).map(([key, text]) => [nameFor(key), text]));
}

/** Starts the run, or asks for what it lacks. */
async function begin(
  draft: Draft,
  { chat, asker }: Pick<Request, "chat" | "asker">,
  { id, journal }: RunContext,
): Promise<Outcome> {
  const { workflow, declared, start } = await startable(chat, asker, draft.place, draft.workflowId);
  const typed = respelled(declared, draft.typed);
  const read = readTyped(declared, typed);
  if ("fields" in read) {
    await journal.step(DRAFT, () => ({ ...draft, typed }));
    await journal.flush();
    return { form: { action: FILL_IN, value: id, title: workflow.name, fields: read.fields }, fault: read.fault };
  }
  await start({ id: idOf(id, WORKFLOW), inputs: read.values, trigger: "chat" });
  return { text: `Started **${plain(workflow.name)}**.` };
}

export const run: Command = {
  name: "run",
  summary: "Start a workflow",
  options: [
    { name: "workflow", summary: "The workflow", required: true, suggested: true },
    { name: "inputs", summary: "key=value pairs. A form asks for missing ones" },
  ],
  choices: async ({ visible }) => workflowsIn(await visible()).map(({ name }) => ({ label: name, value: name })),

  async run({ workflow: name = "", inputs = "" }, request, context) {
    const workflow = stubTyped("workflow", workflowsIn(await request.visible()), name);
    const place = await request.chat.messenger.withAudience(request.place, context.signal);
    const draft = { account: request.asker.account, place, workflowId: workflow.id, typed: pairsIn(inputs) };
    return begin(draft, request, context);
  },
};

export const fillIn: Action = async ({ value, account, fields }, { chat }, context) => {
  const { key } = context.journal.address(DRAFT);
  const draft = (await chat.stored<Draft>(value, [key])).get(key);
  // The form may be answered elsewhere than the command was given, as in a DM, and the run belongs to the command's place.
  const identity = draft?.account === account ? await chat.identify(account, draft.place) : undefined;
  if (!draft || identity?.is !== "member") throw new Problem("That form is not yours to fill in.");
  return begin({ ...draft, typed: { ...draft.typed, ...fields } }, { chat, asker: identity.asker }, context);
};
