import type { RunContext } from "../durable/runner.ts";
import type { Card } from "../messaging/card.ts";
import { inlineCode } from "../messaging/markdown/escape.ts";
import { delivered, type Sending, type Venue } from "../messaging/messenger.ts";
import type { Address } from "../messaging/port.ts";
import { openReply } from "../messaging/reply.ts";
import { Problem } from "../runtime/problem.ts";
import type { RunState, WorkflowServices } from "./frame.ts";
import { KEYS, type RunInput, type RunOutcome } from "./run-input.ts";
import { outcomeText, type Progress, progressText, statusCard } from "./status-card.ts";

/** A run that nobody started and that is over sooner gets no status message, so a frequent schedule stays quiet. */
const QUIET_MS = 3000;
const IN_DM = "It uses something that not everyone here can see, so the rest is in its starter's DMs.";

/** All that a run says: its one status message, its MESSAGE nodes and where its cards go, under the audience rule. */
export async function openVoice(
  services: WorkflowServices,
  input: RunInput,
  channel: string | undefined,
  run: RunContext,
) {
  const { messenger, approvals, confide } = services;
  const { id, journal, signal } = run;
  const { starter, workflow } = input;
  const dm = starter && { account: starter.account };
  // A run that is started in the console has no channel.
  const origin = starter?.place.channel ? starter.place : dm;
  const place: Address | undefined = origin ?? (channel && messenger.find(channel) ? { channel } : undefined);
  const replyAt = (to: Address | undefined, key: string) =>
    to && openReply(messenger, to, { journal: journal.within(key), signal });
  let status = workflow.private ? undefined : replyAt(place, "status");

  // Where the status cannot be posted, as in a channel that the bot is not in, nothing else can be.
  const opening = statusCard(id, input, "running");
  const aside =
    starter && !(await journal.step("opened", async () => status !== undefined && delivered(status.finish(opening))));
  if (aside) status = replyAt(dm, "aside");
  let concealed = aside || journal.peek(KEYS.private) !== undefined;

  async function conceal() {
    concealed = true;
    await journal.step(KEYS.private, () => true);
    await journal.flush();
  }
  // The channel may have been shared with another company while the run waited.
  const recheck = starter && journal.resumed && !concealed && !starter.place.external;
  if (recheck && (await messenger.withAudience(starter.place, signal)).external) await conceal();

  const progress: Progress = new Map();
  const details = () => (concealed && !aside ? IN_DM : progressText(progress));
  const running = () => statusCard(id, input, "running", details());
  const isHeard = () => starter !== undefined || Date.now() - input.startedAt > QUIET_MS;
  const settle = async (card: Card) => status && delivered(status.finish(card));
  const venue = (): Venue | undefined => (concealed && dm ? { to: dm, thread: place } : place && { to: place });

  journal.beforeLetGo(async () => void (await settle(statusCard(id, input, "waiting", details()))));

  async function speak(text: string, sending: Sending) {
    if (concealed && starter?.place.channel) return confide(starter, workflow.name, text, sending);
    if (!place)
      throw new Problem(
        channel ? `Deputy is not connected to ${channel}` : "the workflow has no `channel` to speak in",
      );
    await messenger.post(place, { text }, sending);
  }

  const forNodes: Pick<RunState, "conceal" | "speak" | "attach" | "ask" | "askAside" | "progress"> = {
    speak,
    async attach(file, journal) {
      const to = venue()?.to;
      if (!to) throw new Problem("the workflow has no `channel` to post a file in");
      await messenger.upload(to, file, { journal, signal });
    },
    ask: approvals.asking(async () => venue()),
    askAside: approvals.asking(async () => undefined),
    conceal,
    progress(node, result) {
      if (!status) return;
      progress.set(node, result);
      if (isHeard()) status.show(running);
    },
  };

  return {
    ...forNodes,
    async end(outcome: RunOutcome, { causes }: { causes: boolean }): Promise<void> {
      if (!isHeard() && outcome.status !== "failed" && !status?.posts().length) return;
      // A run that no person started is its owner's, and its channel may hold anyone.
      const said = starter
        ? outcomeText(outcome, { outputs: true, causes })
        : `${outcomeText(outcome, { outputs: false, causes: false })}\nIts owner can see more with ${inlineCode(`/agent runs ${id}`)}.`.trim();
      const secret = concealed && !aside;
      const tell = (text: string) => delivered(speak(text, { journal: journal.within("outcome"), signal }));
      if (secret && said) await tell(said);
      const card = statusCard(id, input, outcome.status, secret ? IN_DM : said);
      // A starter whose DMs are closed has had no status message at all.
      if (!(await settle(card)) && aside) await tell(card.text);
    },
  };
}
