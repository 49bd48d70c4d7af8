import { useState } from "react";
import { call, newKey, useAction, useLoad } from "../shell/api.ts";
import { useOrg } from "../shell/route.ts";
import { Button, Dialog } from "../ui/controls.tsx";
import type { Starting } from "../views.ts";
import { Answers, answersIn } from "./answers.tsx";
import { Failed } from "./parts.tsx";

/** Asks for a workflow's inputs, starts it, and goes to the run. */
export function StartDialog({ id, onClose }: { id: string; onClose(): void }) {
  const { api, href } = useOrg();
  const path = api("workflows", id, "start");
  const { data, error: unloaded } = useLoad<Starting>(path);
  const { act, isBusy, error } = useAction();
  const [key] = useState(newKey);
  async function start(answers: object) {
    const run = await call<{ id: string }>("POST", path, { answers, key });
    // Going back must not lead to this form again.
    onClose();
    location.assign(href("runs", run.id));
  }

  if (!data && !unloaded) return null;
  return (
    <Dialog title={data ? `Run ${data.name}` : "It cannot be run"} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          const answers = answersIn(event);
          void act(() => start(answers));
        }}
      >
        {data?.description && <p>{data.description}</p>}
        {data && <Answers questions={data.questions} error={error} />}
        {data && <p className="hint">Its messages go to your DMs, and approvers are asked in theirs.</p>}
        <Failed error={error ?? unloaded} />
        <footer>
          {data && (
            <Button type="submit" look="primary" icon="play" disabled={isBusy}>
              Start
            </Button>
          )}
          <Button look="quiet" onClick={onClose}>
            Cancel
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
