import type { Question } from "../approval/approval.ts";
import { adminsOf } from "../approval/approvers.ts";
import { audience } from "../catalog/visibility.ts";
import type { Org } from "../identity/org.ts";
import { membershipIn, storedRole } from "../identity/person.ts";
import { inlineCode, plain, shorten } from "../messaging/markdown/escape.ts";
import { delivered } from "../messaging/messenger.ts";
import { DAY_MS } from "../runtime/duration.ts";
import { idOf } from "../runtime/ids.ts";
import { Problem } from "../runtime/problem.ts";
import { refusalIn } from "../tools/write.ts";
import type { CommitServices } from "./apply/commit.ts";
import type { Operating } from "./operating.ts";
import { changer, deedBy } from "./people/changing.ts";
import { aRole } from "./people/members.ts";
import { admitted, withMembership } from "./people/roster.ts";

const KIND = "access";

interface AccessRequest {
  account: string;
  name: string;
  org: Pick<Org, "_id" | "name">;
}

export type RequestAccess = (request: AccessRequest) => Promise<void>;

type Services = CommitServices & Pick<Operating, "approvals" | "messenger">;

/** A request is a durable run that asks the org's admins by DM, and tells the person what they said. */
export function accessRequests(services: Services): RequestAccess {
  const { runner, approvals, directory, messenger, audit } = services;
  const [ask, change] = [approvals.asking(async () => undefined), changer(services)];

  /** Someone who was removed comes back in their listed role, so an owner's return is for owners to decide. */
  async function questionOf({ account, name, org }: AccessRequest): Promise<Question> {
    const held = membershipIn(await directory.personOf(account), org._id);
    const role = held ? storedRole(held) : "member";
    const warning = held?.removed ? ` **An admin removed them**, and they would come back as ${aRole(role)}.` : "";
    const text = `**${plain(name)}** (${inlineCode(account)}) asks to join **${plain(org.name)}**, and so to use all that is shared with it.${warning}`;
    const approvers = role === "owner" ? [audience(org._id, "role:owner")] : adminsOf(org._id);
    return { title: `Access for ${name}`, text, approvers, timeoutMs: 7 * DAY_MS };
  }

  const submit = runner.define<AccessRequest & { at: number }>(KIND, async (request, run) => {
    const [{ account, name, org, at }, { journal, signal }] = [request, run];
    if (run.doomed) return;
    const about = { orgId: org._id, target: `${name} (${account})` };
    // A request's id comes round again once the earlier ones have expired.
    const key = `${run.id} ${at}`;
    await journal.step("record", () =>
      audit.record({ key, ...deedBy({ name }, { ...about, action: "request access" }) }),
    );
    const decision = await ask(await questionOf(request), { journal: journal.within("admins"), signal });
    const granted = decision.status === "approved";
    const deed = deedBy(decision.votes.at(-1) ?? { name: "nobody" }, {
      ...about,
      action: "admit",
      result: decision.status,
    });
    await journal.step("admit", async () => {
      if (granted)
        await change(async () => ({
          people: [withMembership(await directory.personOf(account), { ...about, account, name }, admitted)],
        }));
      await audit.record({ key: `${key} decided`, ...deed });
    });
    const news = granted
      ? `You are now a member of ${plain(org.name)}. Ask me again.`
      : `Your request to join ${plain(org.name)} was not granted: ${plain(refusalIn(decision))}.`;
    await delivered(messenger.post({ account }, { text: news }, { journal: journal.within("news"), signal }));
  });

  return async ({ account, name, org }) => {
    const lane = idOf(KIND, account, org._id);
    const last = await runner.latest({ lane });
    if (last && !last.finishedAt) throw new Problem("You have already asked, and the admins have not decided yet.");
    const tooSoon = last?.finishedAt && Date.now() - last.finishedAt.getTime() < DAY_MS;
    if (tooSoon) throw new Problem("You can ask once a day.");
    // Two clicks at once see the same last request, and so make one new one.
    const input = { account, name: shorten(name, 64), org: { _id: org._id, name: org.name }, at: Date.now() };
    await submit({ id: idOf(lane, last?._id ?? ""), lane, input, actor: account });
  };
}
