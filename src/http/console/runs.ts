import { Hono } from "hono";
import { z } from "zod";
import { tallyOf } from "../../approval/card.ts";
import { personAsViewer } from "../../catalog/visibility.ts";
import type { RunList, Starting } from "../../console/views.ts";
import { formOf, reasonFrom } from "../../operations/decisions.ts";
import { IN_CONSOLE, startable } from "../../operations/start-run.ts";
import { idOf, newId } from "../../runtime/ids.ts";
import { checkFields } from "../../workflow/fields.ts";
import { bodyOf, parsed, typedAnswers } from "./request.ts";
import { approvalViewOf, questionsOf, runViewOf, summaryOf } from "./run-view.ts";
import type { ConsoleServices, InOrg } from "./services.ts";

const MOST_LISTED = 50;
/** A vote is stored before its cards are edited, and the sweep finishes what takes longer. */
const VOTE_MS = 20_000;

/** Sending one `key` twice, as when the first reply was lost, starts one run. */
const startKeys = z.strictObject({ answers: typedAnswers, key: z.string().max(100).default(newId) });
const voteKeys = z.strictObject({
  verdict: z.enum(["approve", "reject", "skip"]),
  answers: typedAnswers,
  reason: z.string().optional(),
});
const passKeys = z.record(z.string(), z.coerce.number().int().min(0));

/** Starting, watching and steering runs, and deciding approvals. */
export function runRoutes(services: ConsoleServices) {
  const { runOperations, approvals, catalog } = services;

  return new Hono<InOrg>()
    .get("/workflows/:id/start", async (c) => {
      const { workflow, declared } = await startable(services, c.var.asker, IN_CONSOLE, c.req.param("id"));
      const { name, description } = workflow;
      return c.json({ name, description, questions: questionsOf(declared) } satisfies Starting);
    })
    .post("/workflows/:id/start", async (c) => {
      const [{ asker }, { answers, key }] = [c.var, await bodyOf(c, startKeys)];
      const { workflow, declared, start } = await startable(services, asker, IN_CONSOLE, c.req.param("id"));
      const inputs = checkFields(declared, answers, { typed: true });
      const id = idOf("console", asker.personId, workflow.id, key, JSON.stringify(inputs));
      await start({ id, inputs, trigger: "console" });
      return c.json({ id });
    })

    .get("/runs", async (c) => {
      const { asker } = c.var;
      const [recent, waiting] = await Promise.all([
        runOperations.recent(asker, MOST_LISTED),
        approvals.waitingFor(asker),
      ]);
      return c.json({ runs: recent.map(summaryOf), approvals: waiting.map(approvalViewOf) } satisfies RunList);
    })
    .get("/runs/:id", async (c) => {
      const chosen = (c.req.queries("pass") ?? []).map((each) => each.split(":"));
      const passes = new Map(Object.entries(parsed(passKeys, Object.fromEntries(chosen))));
      return c.json(
        await runViewOf(services, c.var.asker, { id: c.req.param("id"), node: c.req.query("node"), passes }),
      );
    })
    .post("/runs/:id/cancel", async (c) => {
      await runOperations.cancel(c.req.param("id"), c.var.asker);
      return c.json({});
    })
    .post("/runs/:id/retry", async (c) => {
      const { asker } = c.var;
      const { retryId } = await runOperations.retry(
        c.req.param("id"),
        asker,
        await catalog.visible(personAsViewer(asker)),
      );
      return c.json({ id: retryId });
    })

    .post("/approvals/:id", async (c) => {
      const [{ asker }, id, { verdict, answers, reason }] = [c.var, c.req.param("id"), await bodyOf(c, voteKeys)];
      const cast = { id: newId(), verdict };
      const form = formOf(await approvals.decidable(id, asker, cast));
      const details =
        verdict === "approve"
          ? { answers: JSON.stringify(checkFields(form, answers, { typed: true })) }
          : { reason: reasonFrom(reason) };
      const voted = await approvals.vote(id, asker, { ...cast, ...details }, AbortSignal.timeout(VOTE_MS));
      return c.json({ tally: tallyOf(voted) });
    });
}
