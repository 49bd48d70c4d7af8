import type { Catalog } from "../catalog/catalog.ts";
import type { Stub } from "../catalog/stub.ts";
import { personAsViewer, roomOf } from "../catalog/visibility.ts";
import type { Asker } from "../identity/asker.ts";
import type { Place } from "../messaging/port.ts";
import { Problem } from "../runtime/problem.ts";
import type { Fields } from "../workflow/fields.ts";
import { WORKFLOW, type WorkflowSpec } from "../workflow/kind.ts";
import type { Start, WorkflowRuns } from "../workflow/runs.ts";
import { homeFor } from "./seats.ts";

/** Where a run that is started in the console stands: as in its starter's DM, which is where it speaks. */
export const IN_CONSOLE: Place = { direct: true, channel: "" };

export interface Startable {
  workflow: Stub;
  declared: Fields;
  /** The inputs must have been checked against `declared`. */
  start(run: Pick<Start, "id" | "inputs" | "trigger">): Promise<boolean>;
}

/** A workflow that a person may start at a place. A hidden one and a missing one give the same reply. */
export async function startable(
  { catalog, runs }: { catalog: Catalog; runs: WorkflowRuns },
  asker: Asker,
  place: Place,
  id: string,
): Promise<Startable> {
  // Among all that they see, since its name depends on what it clashes with.
  const visible = await catalog.visible(personAsViewer(asker), roomOf(asker, place));
  const workflow = visible.find((stub) => stub.id === id && stub.kind === WORKFLOW);
  if (!workflow) throw new Problem("That workflow is no longer available here.");
  const { inputs: declared } = await catalog.revisions.read<WorkflowSpec>(workflow.revision);
  const { account, personId, name } = asker;
  const starter = { account, personId, name, orgId: homeFor(asker, workflow)._id, place };
  return { workflow, declared, start: (run) => runs.start({ ...run, workflow, starter }) };
}
