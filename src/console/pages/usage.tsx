import { useLoad } from "../shell/api.ts";
import { useOrg } from "../shell/route.ts";
import { Loaded } from "../shell/states.tsx";
import type { UsageView } from "../views.ts";
import { Sheet, Table } from "./parts.tsx";

const count = (tokens: number) => tokens.toLocaleString("en");
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 2 });
const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const DAYS_PER_LABEL = 7;
const NEARLY = 0.8;

function Spent({ who, tokens, limit }: { who: string; tokens: number; limit: number | null }) {
  const share = limit === null ? 0 : tokens >= limit ? 1 : tokens / limit;
  return (
    <section className="panel spent" data-tone={share === 1 ? "bad" : share > NEARLY ? "warn" : "accent"}>
      <h2 className="hint">{who}</h2>
      <p>
        <strong>{count(tokens)}</strong> {limit === null ? "tokens, with no limit" : `of ${count(limit)} tokens`}
      </p>
      {limit !== null && <progress value={share} aria-label={who} />}
    </section>
  );
}

/** The next round number, so that the scale's top and middle read well. */
function roundedUp(most: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 10)));
  return Math.ceil(Math.max(most, 10) / unit) * unit;
}

function Chart({ days }: { days: NonNullable<UsageView["days"]> }) {
  const top = roundedUp(Math.max(...days.map(({ tokens }) => tokens)));
  const total = days.reduce((sum, { tokens }) => sum + tokens, 0);
  return (
    <section className="panel chart">
      <h2>
        Tokens a day <span className="hint">{`${count(total)} in the last ${days.length} days`}</span>
      </h2>
      <div className="scale" aria-hidden="true">
        {[top, top / 2, 0].map((mark) => (
          <span key={mark}>{COMPACT.format(mark)}</span>
        ))}
      </div>
      <ol>
        {days.map(({ day, tokens }, at) => {
          const date = DAY.format(new Date(day));
          const label = `${date}: ${count(tokens)}`;
          return (
            <li key={day} title={label} aria-label={label}>
              <span className="bar" style={{ height: `${(100 * tokens) / top}%` }} />
              {(days.length - 1 - at) % DAYS_PER_LABEL === 0 && <small aria-hidden="true">{date}</small>}
            </li>
          );
        })}
      </ol>
    </section>
  );
}

export function UsagePage() {
  const usage = useLoad<UsageView>(useOrg().api("usage"));
  return (
    <Sheet title="Usage" about="The model's tokens. A day ends at midnight UTC.">
      <Loaded load={usage}>
        {({ own, all, limits, days, spenders = [] }) => (
          <>
            <div className="tiles">
              <Spent who="You, today" tokens={own} limit={limits.tokensPerPersonPerDay} />
              <Spent who="Everyone, today" tokens={all} limit={limits.tokensPerDay} />
            </div>
            {days && <Chart days={days} />}
            {spenders.length > 0 && (
              <Table columns={["The most today", "Tokens"]}>
                {spenders.map(({ name, tokens }) => (
                  <tr key={`${name} ${tokens}`}>
                    <td className="wide">{name}</td>
                    <td className="number">{count(tokens)}</td>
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
