import { useState } from "react";
import type { Language } from "../contract.ts";
import { RunGraph } from "../graph/run-graph.tsx";
import { call, useAction, useLoad } from "../shell/api.ts";
import { useOrg, useTitle } from "../shell/route.ts";
import { Failure, Loaded } from "../shell/states.tsx";
import { Button, Notice } from "../ui/controls.tsx";
import type { RunView } from "../views.ts";
import { Approvals } from "./approval.tsx";
import { Status, When } from "./parts.tsx";
import { NodeFacts, RunFacts } from "./run-panel.tsx";

/** How soon a run is looked at again. One that has ended is not. */
const PAUSES: Partial<Record<RunView["status"], number>> = { running: 500, waiting: 1500 };

function RunBar({ run, reload }: { run: RunView; reload(): void }) {
  const { api, href } = useOrg();
  const { act, isBusy, error } = useAction();
  const { id, status, controls, retriedAs } = run;
  const cancel = () => call("POST", api("runs", id, "cancel")).then(reload);
  const retry = async () =>
    location.assign(href("runs", (await call<{ id: string }>("POST", api("runs", id, "retry"))).id));
  return (
    <>
      <header className="toolbar run-bar">
        <div>
          <h1>{run.workflow.name}</h1>
          <span role="status" aria-label="Status">
            <Status of={status} />
          </span>
          <span className="hint">
            Started by <bdi>{run.by}</bdi>, <When at={run.startedAt} />
          </span>
        </div>
        <div>
          {controls && (
            <a className="button" data-look="quiet" href={href("workflows", run.workflow.id)}>
              Open the workflow
            </a>
          )}
          {controls && PAUSES[status] && (
            <Button
              look="danger"
              disabled={isBusy}
              title="What it has already done stays done"
              onClick={() => act(cancel)}
            >
              Cancel the run
            </Button>
          )}
          {retriedAs && (
            <a className="button" href={href("runs", retriedAs)}>
              Go to its retry
            </a>
          )}
          {controls && status === "failed" && !retriedAs && (
            <Button
              look="primary"
              icon="redo"
              disabled={isBusy}
              title="From the node that failed"
              onClick={() => act(retry)}
            >
              Retry
            </Button>
          )}
        </div>
      </header>
      {error && <Notice tone="bad">{error.message}</Notice>}
    </>
  );
}

export function RunPage({ id }: { id: string }) {
  const { api } = useOrg();
  const [selected, setSelected] = useState<string>();
  const [passes, setPasses] = useState<Record<string, number>>({});
  const chosen = Object.entries(passes).map(([loop, pass]) => ["pass", `${loop}:${pass}`]);
  const query = new URLSearchParams([["node", selected ?? ""], ...chosen]);
  const load = useLoad<RunView>(`${api("runs", id)}?${query}`, ({ status }) => PAUSES[status]);
  const language = useLoad<Language>(api("language"));
  useTitle(load.data && `${load.data.workflow.name}: ${load.data.status}`);

  return (
    <Loaded load={load}>
      {(run) => (
        <>
          <RunBar run={run} reload={load.reload} />
          <div className="workbench">
            {language.data ? (
              <RunGraph
                text={run.outline}
                language={language.data}
                progress={run.nodes}
                selected={selected}
                onSelect={setSelected}
              />
            ) : (
              <Failure load={language} />
            )}
            <aside className="inspector run-panel" aria-label="Details">
              <Approvals approvals={run.approvals} onDecided={load.reload} />
              {selected ? (
                <NodeFacts
                  run={run}
                  address={selected}
                  onPass={(loop, pass) => setPasses({ ...passes, [loop]: pass })}
                  onClose={() => setSelected(undefined)}
                />
              ) : (
                <RunFacts run={run} />
              )}
            </aside>
          </div>
        </>
      )}
    </Loaded>
  );
}
