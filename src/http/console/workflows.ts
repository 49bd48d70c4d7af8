import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Fault } from "../../console/contract.ts";
import type { RemovalReply, SaveReply, WorkflowView } from "../../console/views.ts";
import type { Asker } from "../../identity/asker.ts";
import type { Saving } from "../../operations/authoring/authoring.ts";
import type { Remark, Submission } from "../../operations/authoring/check.ts";
import { parseDraft } from "../../operations/authoring/draft.ts";
import { workflowLanguage } from "../../operations/json-schema.ts";
import { newReport } from "../../operations/manifests/manifest.ts";
import { nameKey } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import { WORKFLOW } from "../../workflow/kind.ts";
import { pickableBy } from "./pickable.ts";
import { bodyOf, typedAnswers } from "./request.ts";
import type { ConsoleServices, InOrg } from "./services.ts";
import { secretsTypedIn } from "./typed-secrets.ts";

const submissionKeys = z.strictObject({
  text: z.string(),
  edits: z.strictObject({ id: z.string(), version: z.string() }).optional(),
  secrets: typedAnswers,
  /** Sending one new workflow twice, as when the first reply was lost, creates it once. */
  key: z.string().max(100).optional(),
});

const faultOf = ({ path, message }: Remark): Fault => ({
  path: path.map((key) => (typeof key === "number" ? key : String(key))),
  message,
});

function replyOf({ text, faults, warnings, missing, saved }: Saving): SaveReply {
  return {
    text,
    faults: [...faults.map(faultOf), ...warnings.map((each) => ({ ...faultOf(each), warning: true }))],
    missing: missing.map(({ name, destinations }) => ({ name, destinations })),
    saved: saved && { id: saved.id, version: saved.version, shared: saved.shared },
  };
}

/** Reading, checking, saving and deleting workflows. */
export function workflowRoutes(services: ConsoleServices) {
  const { authoring, types } = services;
  const language = workflowLanguage(types);

  async function viewOf(asker: Asker, id: string): Promise<WorkflowView> {
    const { kind, name, readOnly, version, source } = await authoring.read(asker, id);
    if (kind !== WORKFLOW) throw new Problem(`${name} is not a workflow.`);
    return { name, readOnly, manifest: source && { text: source.text, version } };
  }

  async function judged(c: Context<InOrg>, judge: (submission: Submission, key?: string) => Promise<Saving>) {
    const { text, key, ...rest } = await bodyOf(c, submissionKeys);
    const { written = {} } = parseDraft(text, newReport()) ?? {};
    if (nameKey(String(written.kind ?? WORKFLOW)) !== nameKey(WORKFLOW)) {
      const fault = { path: ["kind"], message: `it must be ${WORKFLOW} here. /agent create makes the other kinds` };
      return c.json({ faults: [fault], missing: [] } satisfies SaveReply);
    }
    const first = await judge({ manifest: text, ...rest }, key);
    const typed = secretsTypedIn(written, first.missing);
    const secrets = { ...Object.fromEntries(typed), ...rest.secrets };
    const saving = typed.length > 0 ? await judge({ manifest: text, ...rest, secrets }, key) : first;
    const theirs = saving.conflict && rest.edits ? (await viewOf(c.var.asker, rest.edits.id)).manifest : undefined;
    // A conflict is no fault of the text, and is met when it is saved.
    return c.json({ ...replyOf(theirs ? { ...saving, faults: [] } : saving), theirs } satisfies SaveReply);
  }

  return new Hono<InOrg>()
    .get("/language", (c) => c.json(language))
    .get("/pickable", async (c) => c.json(await pickableBy(c.var.asker, services)))
    .get("/workflows/:id", async (c) => c.json(await viewOf(c.var.asker, c.req.param("id"))))
    .post("/workflows/check", (c) => judged(c, (submission) => authoring.check(c.var.asker, submission)))
    .post("/workflows", (c) => judged(c, (submission, key) => authoring.save(c.var.asker, submission, key)))
    .delete("/workflows/:id", async (c) => {
      const id = c.req.param("id");
      await viewOf(c.var.asker, id);
      const removal = await authoring.remove(c.var.asker, id, c.req.query("seen"));
      if (removal.removed) return c.json({});
      const { resources, hidden, seen } = removal.users;
      const names = resources.map(({ ownerName, name }) => `${ownerName}/${name}`);
      return c.json({ users: { names, hidden, seen } } satisfies RemovalReply);
    });
}
