import { Schema } from "mongoose";
import { agentKind } from "../agent/kind.ts";
import type { Stub } from "../catalog/stub.ts";
import { defaultAgentIn, type Org } from "../identity/org.ts";
import { batchedLookup } from "../runtime/batch.ts";
import { idOf } from "../runtime/ids.ts";
import { DURABLY, openCollection } from "../runtime/mongo/collection.ts";
import type { Storage } from "../runtime/storage.ts";

/** What people call it when no agent is selected. */
export const AUTO = "auto";

/** A channel, or one of its threads. */
export interface Scope {
  channel: string;
  thread?: string;
}

const schema = new Schema<{ _id: string; account: string; agentId?: string; interim?: string }>({
  _id: String,
  account: String,
  agentId: String,
  interim: String,
}).index({ account: 1 });

const keyOf = (account: string, { channel, thread = "" }: Scope) => idOf(account, channel, thread);

export type Selections = Awaited<ReturnType<typeof openSelections>>;

/** Which agent each person has picked where. */
export async function openSelections({ connection }: Storage) {
  const { model, raw } = await openCollection(connection, "selections", schema);
  const lookUp = batchedLookup(
    (ids) => raw.find({ _id: { $in: ids } }).toArray(),
    ({ _id }) => [_id],
  );

  return {
    /** An agent that answers in the place of a person's choice, until they next choose anywhere. */
    async setInterim(account: string, scope: Scope, interim: string): Promise<void> {
      await model.updateOne({ _id: keyOf(account, scope) }, { account, interim }, { upsert: true, ...DURABLY });
    },
    /** With no agent, clears the choice. */
    async set(account: string, scope: Scope, agentId: string | undefined): Promise<void> {
      const _id = keyOf(account, scope);
      await raw.updateMany({ account }, { $unset: { interim: "" } }, DURABLY);
      if (agentId) await model.updateOne({ _id }, { account, agentId }, { upsert: true, ...DURABLY });
      else await model.deleteOne({ _id }, DURABLY);
    },
    /** The ids of the agents that a person picked: for the thread, then for its channel. */
    async of(account: string, scope: Scope): Promise<string[]> {
      const found = await lookUp([keyOf(account, scope), keyOf(account, { channel: scope.channel })]);
      return found.flatMap(({ interim, agentId }) => [interim, agentId].flatMap((id) => id ?? []));
    },
  };
}

/** The first that the asker can see of their own choices and the channel's default. Undefined is Auto. */
export function agentInEffect(picked: string[], orgs: Org[], channel: string, visible: Stub[]): Stub | undefined {
  const defaults = orgs.flatMap((org) => defaultAgentIn(org, channel) ?? []);
  return [...picked, ...defaults]
    .map((id) => visible.find((stub) => stub.id === id && stub.kind === agentKind.name))
    .find((stub) => stub !== undefined);
}
