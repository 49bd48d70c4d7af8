import type { Catalog } from "../../catalog/catalog.ts";
import type { Resource } from "../../catalog/resource.ts";
import type { Deed } from "../../ledger/audit.ts";
import type { Writes } from "../apply/commit.ts";
import { deedOf } from "../authoring/save.ts";
import { unlisted, unshared, withPending, writesFor } from "./changes.ts";

export type From = "market" | "everyone";

/** A review that is under way would put a resource back, so that ends too. */
export function planWithdrawal(
  catalog: Catalog,
  by: Deed["by"],
  orgId: string,
  going: [Resource, From][],
): Promise<Writes> {
  const changed = going.map(([each, from]) =>
    withPending((from === "market" ? unlisted : unshared)(each), () => false),
  );
  const deeds = going.map(([each, from]) => ({ ...deedOf(by, "withdraw", each), result: `from ${from}` }));
  return writesFor(catalog, orgId, changed, deeds);
}
