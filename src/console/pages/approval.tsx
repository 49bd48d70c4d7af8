import { useState } from "react";
import { call, useAction } from "../shell/api.ts";
import { useOrg } from "../shell/route.ts";
import { Button } from "../ui/controls.tsx";
import { Markdown } from "../ui/markdown.tsx";
import type { ApprovalView } from "../views.ts";
import { Answers, answersIn } from "./answers.tsx";
import { Failed, When } from "./parts.tsx";

/** A question that waits for this person. `onDecided` gets the tally, as Markdown. */
function Approval({ approval, onDecided }: { approval: ApprovalView; onDecided(tally: string): void }) {
  const { id, title, text, tally, questions, unknownOutcome } = approval;
  const { api } = useOrg();
  const { act, isBusy, error } = useAction();
  const [reason, setReason] = useState("");
  const vote = (cast: object) =>
    act(async () => onDecided((await call<{ tally: string }>("POST", api("approvals", id), cast)).tally));
  return (
    <form
      className="approval stack"
      aria-label={title}
      onSubmit={(event) => vote({ verdict: "approve", answers: answersIn(event) })}
    >
      <header>
        <h3>{title}</h3>
        <p className="hint">
          Asked <When at={approval.askedAt} />, expires <When at={approval.expiresAt} />
        </p>
      </header>
      <Markdown text={[text, tally].join("\n\n")} />
      <Answers questions={questions} error={error} />
      <textarea
        aria-label="Reason for rejecting"
        placeholder="A reason, if you reject it"
        maxLength={1000}
        value={reason}
        onChange={({ target }) => setReason(target.value)}
      />
      <Failed error={error} />
      <footer className="inline">
        {unknownOutcome && (
          <Button disabled={isBusy} onClick={() => vote({ verdict: "skip" })}>
            It went through
          </Button>
        )}
        <Button type="submit" look={unknownOutcome ? "plain" : "primary"} disabled={isBusy}>
          {unknownOutcome ? "Send it again" : "Approve"}
        </Button>
        <Button look="danger" disabled={isBusy} onClick={() => vote({ verdict: "reject", reason })}>
          {unknownOutcome ? "Give up" : "Reject"}
        </Button>
      </footer>
    </form>
  );
}

/** Those that wait, and what came of the last one that was decided here. */
export function Approvals({ approvals, onDecided }: { approvals: ApprovalView[]; onDecided(): void }) {
  const [last, setLast] = useState<string>();
  return (
    <>
      {last && (
        <div className="callout" data-tone="accent" role="status">
          <Markdown text={last} />
        </div>
      )}
      {approvals.map((approval) => (
        <Approval
          key={approval.id}
          approval={approval}
          onDecided={(tally) => {
            setLast(tally);
            onDecided();
          }}
        />
      ))}
    </>
  );
}
