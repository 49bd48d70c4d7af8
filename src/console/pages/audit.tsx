import { useState } from "react";
import { call, useAction, useLoad } from "../shell/api.ts";
import { useOrg } from "../shell/route.ts";
import { Loaded } from "../shell/states.tsx";
import { Button, download, Empty } from "../ui/controls.tsx";
import type { AuditView } from "../views.ts";
import { answersIn } from "./answers.tsx";
import { Failed, Sheet, Table } from "./parts.tsx";

const FILTERS = { who: "", agent: "", action: "", target: "", result: "", since: "7d", before: "2027-01-31" };

function Entries({ log: { entries, more, mostExported } }: { log: AuditView }) {
  if (entries.length === 0) return <Empty title="The audit log has nothing like that" />;
  return (
    <>
      <Table columns={["Time (UTC)", "Who", "Category", "Action", "Target", "Result"]}>
        {entries.map(({ id, at, who, agent, category, action, target, result }) => (
          <tr key={id}>
            <td>
              <time dateTime={at}>{at.slice(0, 19).replace("T", " ")}</time>
            </td>
            <td>
              <bdi>{who}</bdi> {agent && <p className="hint">as {agent}</p>}
            </td>
            <td>{category}</td>
            <td>
              <code>{action}</code>
            </td>
            <td className="wide">{target}</td>
            <td>{result}</td>
          </tr>
        ))}
      </Table>
      {more && (
        <p className="hint">
          These are the newest {entries.length}, and an export holds the newest {mostExported.toLocaleString("en")}. For
          older ones, set <em>before</em> to <code>{entries.at(-1)?.at}</code>.
        </p>
      )}
    </>
  );
}

export function AuditPage() {
  const { api } = useOrg();
  const [query, setQuery] = useState("");
  const log = useLoad<AuditView>(`${api("audit")}?${query}`);
  const [categories, setCategories] = useState<readonly string[]>([]);
  if (log.data && categories.length === 0) setCategories(log.data.categories);
  const { act, isBusy, error } = useAction();
  const save = async () =>
    download("audit.csv", (await call<{ csv: string }>("GET", `${api("audit", "export")}?${query}`)).csv);
  const tools = (
    <Button icon="download" disabled={isBusy || !log.data?.entries.length} onClick={() => act(save)}>
      Export CSV
    </Button>
  );
  return (
    <Sheet title="Audit log" about="Who did what. It names things, and never holds their contents." tools={tools}>
      <form
        className="filters"
        onSubmit={(event) => {
          setQuery(`${new URLSearchParams(Object.entries(answersIn(event)).filter(([, text]) => text.trim()))}`);
          log.reload();
        }}
      >
        <label className="field label">
          category
          <select name="category" onChange={({ target }) => target.form?.requestSubmit()}>
            <option value="">any</option>
            {categories.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        </label>
        {Object.entries(FILTERS).map(([name, example]) => (
          <label key={name} className="field label">
            {name}
            <input name={name} placeholder={example && `e.g. ${example}`} autoComplete="off" />
          </label>
        ))}
        <Button type="submit">Filter</Button>
      </form>
      <Failed error={error} />
      <Loaded load={log}>{(data) => <Entries log={data} />}</Loaded>
    </Sheet>
  );
}
