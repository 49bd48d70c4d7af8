import { adminsOf, askerAlone } from "../approval/approvers.ts";
import type { Stub } from "../catalog/stub.ts";
import { orgAsViewer, personAsViewer, type Room, roomOf, type Viewer } from "../catalog/visibility.ts";
import type { Identify } from "../identity/asker.ts";
import type { Directory } from "../identity/directory.ts";
import type { Place } from "../messaging/port.ts";
import { Problem } from "../runtime/problem.ts";
import type { WorkflowSpec } from "./kind.ts";

/** Whose rights a run has. Only this is stored: the rights themselves are looked up at each use. */
export type Actor = { account: string; place: Place } | { ownerId: string; orgId: string; lent?: Viewer["lent"] };

export interface Rights {
  name: string;
  /** Undefined for an org. */
  personId?: string;
  viewer: Viewer;
  /** Set for a person in a channel, where the audience rule holds. */
  room?: Room;
  /** Who confirms a write, where its resource names nobody. */
  confirmers: string[];
}

export async function rightsOf(actor: Actor, directory: Directory, identify: Identify): Promise<Rights> {
  if ("account" in actor) {
    const identity = await identify(actor.account, actor.place);
    if (identity.is !== "member") throw new Problem("the person who started the run no longer has access");
    const { asker } = identity;
    return {
      name: asker.name,
      personId: asker.personId,
      viewer: personAsViewer(asker),
      room: roomOf(asker, actor.place),
      confirmers: askerAlone(asker),
    };
  }
  const { ownerId, orgId, lent } = actor;
  const confirmers = adminsOf(orgId);
  if (ownerId === orgId) return { name: "the team", viewer: orgAsViewer(orgId), confirmers };
  for (const account of await directory.accountsOf(ownerId)) {
    const identity = await identify(account, { direct: true, channel: "" });
    const seats = identity.is === "member" ? identity.asker.seats.filter(({ org }) => org._id === orgId) : [];
    if (identity.is === "member" && seats.length > 0) {
      return {
        name: identity.asker.name,
        personId: ownerId,
        viewer: { ...personAsViewer({ ...identity.asker, seats }), lent },
        confirmers,
      };
    }
  }
  throw new Problem("the workflow's owner no longer has access");
}

/** A workflow runs with its caller's rights, unless it says otherwise in a revision that the operator or a review passed. */
export const actorFor = (
  { ownerId, orgId, draft }: Stub,
  { runAs }: Pick<WorkflowSpec, "runAs">,
  caller: Actor,
): Actor => (runAs === "owner" && !draft ? { ownerId, orgId, lent: true } : caller);
