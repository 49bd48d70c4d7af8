import { isDeepStrictEqual } from "node:util";
import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Catalog } from "../catalog/catalog.ts";
import { ownersStub, type Stub } from "../catalog/stub.ts";
import { Busy } from "../durable/queue.ts";
import type { Directory } from "../identity/directory.ts";
import { idOf, nameKey, newId } from "../runtime/ids.ts";
import { messageOf, Problem, pathText, problemsIn } from "../runtime/problem.ts";
import { checkFields } from "../workflow/fields.ts";
import { ERROR_EXIT, type NodeResult } from "../workflow/graph.ts";
import { WORKFLOW, type WorkflowSpec } from "../workflow/kind.ts";
import { LIMITS, megabytes } from "../workflow/limits.ts";
import { reasonFor } from "../workflow/run-graph.ts";
import type { WorkflowRun, WorkflowRuns } from "../workflow/runs.ts";
import { deliveryKey, inputsFrom, isAuthentic } from "../workflow/triggers/webhook.ts";
import { bodyWithin } from "./body.ts";
import { requireToken } from "./server.ts";

const LONGEST_WAIT_MS = 60_000;
const RETRY_AFTER_SECONDS = 60;
const LARGEST_DELIVERY = 5 * LIMITS.inputs;

const runRequest = z.strictObject({ inputs: z.record(z.string(), z.unknown()).nullish() });

interface Services {
  runs: WorkflowRuns;
  catalog: Catalog;
  directory: Directory;
  /** The operator's bearer token. Without one, `/api` admits nobody. */
  apiToken?: string;
}

const tooLarge = (c: Context, limit: number) => c.json({ error: `The body is larger than ${megabytes(limit)}.` }, 413);

function whenBusy(error: Error, c: Context): Response {
  if (!(error instanceof Busy)) throw error;
  return c.json({ error: error.message }, 429, { "retry-after": String(RETRY_AFTER_SECONDS) });
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text || "{}");
  } catch (error) {
    throw new Problem(`The body is not JSON: ${messageOf(error)}`);
  }
}

function nodeJson(result: NodeResult | undefined, ended: boolean) {
  if (!result) return { status: ended ? "skipped" : "pending" };
  const { exit, output = null } = result;
  return { status: exit === ERROR_EXIT ? "failed" : "done", exit, output };
}

/** The operator's API for runs, and each workflow's webhook. */
export function runRoutes({ runs, catalog, directory, apiToken }: Services): Hono {
  /** The org's own workflow of that name, or else the only reviewed one, or else the only one. `owner/name`, URL-encoded, says whose. */
  async function workflowAt(c: Context): Promise<{ workflow: Stub; spec: WorkflowSpec } | undefined> {
    const org = await directory.orgNamed(c.req.param("org") ?? "");
    const [key, owner] = (c.req.param("name") ?? "").split("/").map(nameKey).reverse();
    const named = org ? await catalog.active({ kind: WORKFLOW, orgId: org._id, key }) : [];
    const found = named.filter(({ ownerName }) => owner === undefined || nameKey(ownerName) === owner);
    // Anyone can make a private workflow of any name, which must not take the address of a reviewed one.
    const reviewed = found.filter((each) => each.reviewed);
    const rivals = reviewed.length > 0 ? reviewed : found;
    const resource = rivals.length === 1 ? rivals[0] : rivals.find(({ ownerId, orgId }) => ownerId === orgId);
    const workflow = resource && ownersStub(resource);
    return workflow && { workflow, spec: await catalog.revisions.read(workflow.revision) };
  }

  async function runJson(run: WorkflowRun) {
    const { id, status, outcome } = run;
    const nodes = Array.from(await runs.nodesOf(run), ([node, result]) => [
      node,
      nodeJson(result, outcome !== undefined),
    ]);
    const error = outcome && (status === "failed" || status === "rejected") ? reasonFor({ ...outcome, status }) : null;
    return { id, status, outputs: outcome?.outputs ?? null, error, nodes: Object.fromEntries(nodes) };
  }

  const api = new Hono()
    .use(requireToken("DEPUTY_API_TOKEN", apiToken))
    .post("/orgs/:org/workflows/:name/runs", async (c) => {
      const bytes = await bodyWithin(c, LIMITS.inputs);
      if (!bytes) return tooLarge(c, LIMITS.inputs);
      const found = await workflowAt(c);
      if (!found) return c.json({ error: "There is no such workflow in that org." }, 404);
      const body = runRequest.safeParse(jsonIn(bytes.toString()));
      if (!body.success)
        throw new Problem(
          problemsIn(body.error)
            .map(({ path, message }) => `${pathText(path) || "body"}: ${message}`)
            .join("; "),
        );
      const inputs = checkFields(found.spec.inputs, body.data.inputs ?? {});
      const key = c.req.header("idempotency-key");
      const id = key ? idOf("api", found.workflow.id, key) : newId();
      const fresh = await runs.start({ id, workflow: found.workflow, inputs, trigger: "api" });
      const earlier = fresh ? undefined : await runs.get(id);
      if (earlier && !isDeepStrictEqual({ ...earlier.input.inputs }, { ...inputs })) {
        return c.json({ error: "That Idempotency-Key has been used with other inputs." }, 422);
      }
      if (c.req.query("wait") !== "true") return c.json({ id, status: earlier?.status ?? "running" }, 202);
      const run = await runs.settled(id, Date.now() + LONGEST_WAIT_MS);
      return run ? c.json(await runJson(run), run.outcome || run.asking ? 200 : 202) : c.notFound();
    })
    .get("/runs/:id", async (c) => {
      const run = await runs.get(c.req.param("id"));
      return run ? c.json(await runJson(run)) : c.json({ error: "There is no such run." }, 404);
    });

  const routes = new Hono().onError(whenBusy).route("/api", api);
  return routes.post("/hooks/:org/:name", async (c) => {
    const bytes = await bodyWithin(c, LARGEST_DELIVERY);
    if (!bytes) return tooLarge(c, LARGEST_DELIVERY);
    const [found, headers] = [await workflowAt(c), c.req.header()];
    const webhook = found?.spec.webhook;
    // A stranger cannot tell a wrong secret from a workflow that does not exist.
    if (!webhook || !isAuthentic(webhook, headers, bytes))
      return c.json({ error: "No webhook here has that secret." }, 401);
    // GitHub's default is a form with the JSON in one field.
    const text = bytes.toString();
    const given = inputsFrom(
      webhook,
      found.spec.inputs,
      headers,
      jsonIn(text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text),
    );
    if (given === undefined) return c.json({ status: "ignored" });
    const key = deliveryKey(headers);
    const id = key ? idOf("webhook", found.workflow.id, key) : newId();
    await runs.start({
      id,
      workflow: found.workflow,
      inputs: checkFields(found.spec.inputs, given),
      trigger: "webhook",
    });
    return c.json({ id }, 202);
  });
}
