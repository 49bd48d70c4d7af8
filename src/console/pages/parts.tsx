import type { ReactNode } from "react";
import type { NodeStatus } from "../contract.ts";
import { STATUS_TONES } from "../graph/card.tsx";
import { useTitle } from "../shell/route.ts";
import { Badge } from "../ui/controls.tsx";
import { Markdown } from "../ui/markdown.tsx";

/** A page that scrolls, under its title. */
export function Sheet(props: { title: string; about: string; tools?: ReactNode; children: ReactNode }) {
  useTitle(props.title);
  return (
    <div className="sheet">
      <header>
        <div>
          <h1>{props.title}</h1>
          <p className="hint">{props.about}</p>
        </div>
        {props.tools}
      </header>
      {props.children}
    </div>
  );
}

export const Table = ({ columns, children }: { columns: string[]; children: ReactNode }) => (
  <div className="panel">
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </div>
);

export const Search = ({ value, onChange }: { value: string; onChange(value: string): void }) => (
  <input
    type="search"
    aria-label="Search"
    placeholder="Search"
    value={value}
    onChange={({ target }) => onChange(target.value)}
  />
);

export const Status = ({ of }: { of: NodeStatus }) => <Badge tone={STATUS_TONES[of]}>{of}</Badge>;

export const Failed = ({ error }: { error?: Error }) =>
  error && (
    <div className="fault" role="alert">
      <Markdown text={error.message} />
    </div>
  );

const RELATIVE = new Intl.RelativeTimeFormat("en");
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function When({ at }: { at: number }) {
  const [date, ms] = [new Date(at), at - Date.now()];
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ms) >= size) ?? [];
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {unit && size ? RELATIVE.format(Math.round(ms / size), unit) : ms > 30_000 ? "within a minute" : "just now"}
    </time>
  );
}
