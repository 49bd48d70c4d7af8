import type { AgentServices } from "../agent/run-agent.ts";
import type { Approvals, Ask } from "../approval/approvals.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Stub } from "../catalog/stub.ts";
import type { Stored } from "../durable/entries.ts";
import type { Journal } from "../durable/journal.ts";
import type { RunContext } from "../durable/runner.ts";
import type { Identify } from "../identity/asker.ts";
import type { Directory } from "../identity/directory.ts";
import type { Audit } from "../ledger/audit.ts";
import type { Budgets } from "../ledger/budgets.ts";
import type { Messenger, Sending } from "../messaging/messenger.ts";
import type { Place } from "../messaging/port.ts";
import { metered } from "../model/metered.ts";
import type { Model } from "../model/model.ts";
import type { Log } from "../runtime/log.ts";
import { Problem } from "../runtime/problem.ts";
import { type RecordUse, recorder } from "../tools/audited.ts";
import type { PrepareAction } from "../tools/connector/call.ts";
import type { Connections } from "../tools/personal/connections.ts";
import type { KeyFor } from "../tools/personal/key.ts";
import type { Connect } from "../tools/prepare.ts";
import type { CallContext } from "../tools/tool.ts";
import type { NodeResult } from "./graph.ts";
import type { NodeServices, NodeType } from "./node.ts";
import { type Actor, type Rights, rightsOf } from "./rights.ts";

export interface Starter {
  account: string;
  personId: string;
  name: string;
  /** The org in which they started it. For a workflow from the Market, that is not the workflow's. */
  orgId: string;
  place: Place;
}

export interface WorkflowServices extends NodeServices {
  types: Map<string, NodeType>;
  catalog: Catalog;
  directory: Directory;
  identify: Identify;
  messenger: Messenger;
  approvals: Approvals;
  agents: AgentServices;
  prepareAction: PrepareAction;
  connections: Connections;
  audit: Audit;
  budgets: Budgets;
  /** Says something to a person alone, with a button to share it where they are. */
  confide(to: Starter, subject: string, text: string, sending: Sending): Promise<void>;
  log: Log;
}

/** What all the nodes of one run share. */
export interface RunState extends Pick<RunContext, "interrupt" | "log"> {
  services: WorkflowServices;
  starter?: Starter;
  /** Resolves once the run is stored as private. From the call on, it speaks only to its starter. */
  conceal(): Promise<void>;
  speak(text: string, sending: Sending): Promise<void>;
  attach: CallContext["attach"];
  /** Asks where the run speaks. */
  ask: Ask;
  /** Asks the approvers by DM alone. */
  askAside: Ask;
  /** Tells the status message that a top-level node has started, or with a result that it has ended. */
  progress(id: string, result?: NodeResult): void;
  /** Withdraws the open questions under a part of the run that has ended early. */
  withdraw(part: Journal): Promise<void>;
  /** The journals of the failed runs that this one retries, latest first. */
  earlier: Stored[];
  spent: { steps: number; characters: number };
}

/** Where a node stands: in which workflow of the run, how deep, and with whose rights. */
export interface Frame {
  run: RunState;
  /** For cards. */
  workflow: { name: string; orgId: string };
  actor: Actor;
  depth: number;
}

/** The starter of a run that has its owner's rights may see none of its nodes' data. */
export const hidesData = ({ run, actor }: Pick<Frame, "run" | "actor">): boolean =>
  run.starter !== undefined && "ownerId" in actor;

/** For cards that Deputy words itself, which show a node's arguments. */
export const askAboutWrites = (frame: Frame): Ask => (hidesData(frame) ? frame.run.askAside : frame.run.ask);

/** For files that a model sends. With the owner's rights they may hold anything, and others read where the run speaks. */
export const attachIn =
  ({ run, actor }: Frame): CallContext["attach"] =>
  (file, journal) =>
    "ownerId" in actor
      ? Promise.reject(new Problem("Those who read this run may not see its data, so it sends no files."))
      : run.attach(file, journal);

/** Only a starter whose own rights are in use is there to be asked. */
export const connectIn =
  ({ run: { starter, services }, actor }: Frame): Connect =>
  (need, sending) =>
    starter && "account" in actor
      ? services.connections.connect(need, starter, sending)
      : Promise.reject(new Problem(need.message));

/** The org that pays for a run, and in whose audit log it stands. */
const homeOf = ({ run, actor, workflow }: Frame): string =>
  "orgId" in actor ? actor.orgId : (run.starter?.orgId ?? workflow.orgId);

/** Whoever started a run answers for it, even if it has the owner's rights. Otherwise its owner does, if that is a person. */
const personBehind = ({ run, actor }: Frame): string | undefined =>
  run.starter?.personId ?? ("ownerId" in actor && actor.ownerId !== actor.orgId ? actor.ownerId : undefined);

export function recorderIn(frame: Frame): RecordUse {
  const { run, workflow } = frame;
  const by = { name: run.starter?.name ?? "a trigger", personId: personBehind(frame) };
  const record = recorder(run.services.audit, by, [homeOf(frame)]);
  return (use) => record({ ...use, agent: [`workflow ${workflow.name}`, use.agent].filter(Boolean).join(", ") });
}

export async function modelIn(frame: Frame): Promise<Model> {
  const { services, log } = frame.run;
  const org = await services.directory.orgWith(homeOf(frame));
  if (!org) throw new Problem("the run's org no longer exists");
  return metered(services.agents.model, services.budgets, { org, personId: personBehind(frame) }, log);
}

export interface Reach extends Rights {
  visible: Stub[];
  keyFor: KeyFor;
  /** Reads a resource, having made the run private if the resource is. */
  open<Spec>(stub: Stub): Promise<Spec>;
}

/** What the run's actor may use at this moment: everything, or only the resource `id`. */
export async function reachOf({ run, actor }: Frame, id?: string): Promise<Reach> {
  const { catalog, directory, identify, connections } = run.services;
  const rights = await rightsOf(actor, directory, identify);
  return {
    ...rights,
    keyFor: connections.keyFor(rights.personId),
    visible: await catalog.visible(rights.viewer, rights.room, id),
    async open(stub) {
      if (stub.private) await run.conceal();
      return catalog.revisions.read(stub.revision);
    },
  };
}

/** A resource that a node names. A hidden one and a missing one give the same failure. */
export function stubIn({ visible, name: actor }: Reach, { id, name }: { id: string; name: string }): Stub {
  const stub = visible.find((each) => each.id === id);
  if (!stub) throw new Problem(`"${name}" is not available to ${actor}`);
  return stub;
}
