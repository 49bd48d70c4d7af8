import { useLoad } from "../shell/api.ts";
import { useOrg } from "../shell/route.ts";
import { Loaded } from "../shell/states.tsx";
import { Empty } from "../ui/controls.tsx";
import type { RunList } from "../views.ts";
import { Approvals } from "./approval.tsx";
import { Sheet, Status, Table, When } from "./parts.tsx";

const EVERY_MS = 5000;

export function RunsPage() {
  const { api, href } = useOrg();
  const list = useLoad<RunList>(api("runs"), () => EVERY_MS);
  return (
    <Sheet title="Runs" about="The latest that you started, own or were asked about.">
      <Loaded load={list}>
        {({ runs, approvals }) => (
          <>
            {approvals.length > 0 && <h2>Waiting for you</h2>}
            <div className="tiles">
              <Approvals approvals={approvals} onDecided={list.reload} />
            </div>
            {approvals.length > 0 && runs.length > 0 && <h2>Latest</h2>}
            {runs.length === 0 ? (
              <Empty title="No runs yet">
                <a href={href("workflows")}>Choose a workflow to run</a>
              </Empty>
            ) : (
              <Table columns={["Workflow", "Status", "Started by", "When", "Run"]}>
                {runs.map(({ id, workflow, status, by, startedAt }) => (
                  <tr key={id}>
                    <td className="wide">
                      <a href={href("runs", id)}>{workflow.name}</a>
                    </td>
                    <td>
                      <Status of={status} />
                    </td>
                    <td>{by}</td>
                    <td>
                      <When at={startedAt} />
                    </td>
                    <td>
                      <code className="hint">{id.slice(0, 8)}</code>
                    </td>
                  </tr>
                ))}
              </Table>
            )}
          </>
        )}
      </Loaded>
    </Sheet>
  );
}
