import { useState } from "react";
import { useLoad } from "../shell/api.ts";
import { useOrg } from "../shell/route.ts";
import { Loaded } from "../shell/states.tsx";
import { Badge, Empty } from "../ui/controls.tsx";
import type { CatalogItem } from "../views.ts";
import { Search, Sheet, Table } from "./parts.tsx";

const MOST_SHOWN = 500;

export function matching(search: string): (item: CatalogItem) => boolean {
  const words = search.toLowerCase().split(/\s+/);
  return ({ name, description, owner, reasons }) => {
    const text = [name, description, owner, ...reasons].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

export function ItemName({ item }: { item: CatalogItem }) {
  const { href } = useOrg();
  return (
    <td className="wide">
      <div className="inline">
        {item.kind === "Workflow" ? <a href={href("workflows", item.id)}>{item.name}</a> : <strong>{item.name}</strong>}
        {item.managed && <Badge>Managed by the operator</Badge>}
        {item.draft && <Badge tone="warn">Changed since its review</Badge>}
        {!item.usable && <Badge tone="warn">Not in use for you</Badge>}
      </div>
      <p className="hint clamped">{item.description}</p>
    </td>
  );
}

export const Reasons = ({ item }: { item: CatalogItem }) => (
  <td>
    {item.reasons.map((reason) => (
      <p key={reason}>{reason}</p>
    ))}
  </td>
);

export function CatalogPage() {
  const catalog = useLoad<CatalogItem[]>(useOrg().api("catalog"));
  const [search, setSearch] = useState("");
  const [noun, setNoun] = useState("");
  const nouns = [...new Set(catalog.data?.map((item) => item.noun))].sort((a, b) => a.localeCompare(b));
  const tools = (
    <>
      <Search value={search} onChange={setSearch} />
      <select aria-label="Kind" value={noun} onChange={({ target }) => setNoun(target.value)}>
        <option value="">All kinds</option>
        {nouns.map((each) => (
          <option key={each}>{each}</option>
        ))}
      </select>
    </>
  );

  function listOf(items: CatalogItem[]) {
    const found = items.filter((item) => !noun || item.noun === noun).filter(matching(search));
    if (items.length === 0) {
      return (
        <Empty title="Nothing is shared with you yet">
          <p>
            Say <code>/agent create</code> in chat to make something of your own.
          </p>
        </Empty>
      );
    }
    if (found.length === 0) return <Empty title="Nothing matches" />;
    return (
      <>
        <Table columns={["Name", "Kind", "Owner", "Why you see it"]}>
          {found.slice(0, MOST_SHOWN).map((item) => (
            <tr key={item.id}>
              <ItemName item={item} />
              <td>{item.noun}</td>
              <td>{item.owner}</td>
              <Reasons item={item} />
            </tr>
          ))}
        </Table>
        {found.length > MOST_SHOWN && (
          <p className="hint">
            These are the first {MOST_SHOWN} of {found.length}. A search finds the rest.
          </p>
        )}
      </>
    );
  }

  return (
    <Sheet title="Catalog" about="All that Deputy can use when you ask, and why." tools={tools}>
      <Loaded load={catalog}>{listOf}</Loaded>
    </Sheet>
  );
}
