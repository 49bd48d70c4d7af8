import { Schema } from "mongoose";
import type { Catalog } from "../../catalog/catalog.ts";
import type { Resource } from "../../catalog/resource.ts";
import { ownersStub } from "../../catalog/stub.ts";
import { idOf } from "../../runtime/ids.ts";
import { DURABLY, openCollection } from "../../runtime/mongo/collection.ts";
import type { Storage } from "../../runtime/storage.ts";
import { WORKFLOW, type WorkflowSpec } from "../kind.ts";
import { type Cron, tickAfter } from "./cron.ts";

interface Schedule {
  /** Made from the workflow and the trigger, so that an apply which leaves a trigger alone leaves its next tick too. */
  _id: string;
  workflowId: string;
  nextAt: Date;
}

const schema = new Schema<Schedule>({ _id: String, workflowId: String, nextAt: Date }).index({ nextAt: 1 });

/** When each cron trigger is next due. */
export async function openSchedules({ connection, secrets }: Storage, catalog: Catalog) {
  const { raw } = await openCollection(connection, "schedules", schema);

  async function triggersOf(where: { _id?: string }) {
    const workflows = await catalog.active({ ...where, kind: WORKFLOW });
    const lists = workflows.map(async (workflow) => {
      const { crons } = await catalog.revisions.read<WorkflowSpec>(ownersStub(workflow).revision);
      return crons.map((cron) => ({ _id: secrets.fingerprint(JSON.stringify([workflow._id, cron])), workflow, cron }));
    });
    return (await Promise.all(lists)).flat();
  }

  return {
    /** Makes the schedules agree with the catalog. Safe to repeat. */
    async follow(): Promise<void> {
      const triggers = await triggersOf({});
      const upserts = triggers.map(({ _id, workflow, cron }) => {
        const fields = { workflowId: workflow._id, nextAt: tickAfter(cron, new Date()) };
        return { updateOne: { filter: { _id }, update: { $setOnInsert: fields }, upsert: true } };
      });
      await raw.bulkWrite(
        [{ deleteMany: { filter: { _id: { $nin: triggers.map(({ _id }) => _id) } } } }, ...upserts],
        DURABLY,
      );
    },

    /**
     * Starts a run for each schedule that is due. The run's id is made from the tick, so a tick gives one run however
     * many processes see it. The next tick is counted from now, so all that were missed while down give one.
     * A schedule that fails stays due, and holds up no other.
     */
    async tick(
      start: (workflow: Resource, cron: Cron, runId: string) => Promise<unknown>,
      now = new Date(),
    ): Promise<void> {
      const due = await raw.find({ nextAt: { $lte: now } }).toArray();
      const ticks = due.map(async ({ _id, workflowId, nextAt }) => {
        const trigger = (await triggersOf({ _id: workflowId })).find((each) => each._id === _id);
        if (!trigger) return;
        await start(trigger.workflow, trigger.cron, idOf(_id, nextAt.toISOString()));
        await raw.updateOne({ _id, nextAt }, { $set: { nextAt: tickAfter(trigger.cron, now) } }, DURABLY);
      });
      await Promise.allSettled(ticks);
      await Promise.all(ticks);
    },
  };
}
