import { Hono } from "hono";
import type { AuditView, UsageView } from "../../console/views.ts";
import { CATEGORIES } from "../../ledger/audit.ts";
import { auditFilterOf } from "../../operations/audit-filter.ts";
import { browse } from "../../operations/browse.ts";
import { auditCsv, MOST_EXPORTED } from "../../operations/oversight.ts";
import type { ConsoleServices, InOrg } from "./services.ts";

const DAYS_SHOWN = 30;
const MOST_SHOWN = 200;

/** The catalog, usage and the audit log. */
export const overviewRoutes = ({ catalog, oversight }: ConsoleServices) =>
  new Hono<InOrg>()
    .get("/catalog", async (c) => c.json(await browse(catalog, c.var.asker)))
    .get("/usage", async (c) => {
      const [report]: UsageView[] = await oversight.usage(c.var.asker, DAYS_SHOWN);
      return c.json(report);
    })
    .get("/audit", async (c) => {
      const found = await oversight.audit(c.var.asker, auditFilterOf(c.req.query()), MOST_SHOWN + 1);
      const entries = found
        .slice(0, MOST_SHOWN)
        .map(({ _id: id, at, orgId: _, personId: __, ...rest }) => ({ ...rest, id, at: at.toISOString() }));
      const more = found.length > MOST_SHOWN;
      return c.json({ entries, more, categories: CATEGORIES, mostExported: MOST_EXPORTED } satisfies AuditView);
    })
    .get("/audit/export", async (c) => {
      const entries = await oversight.audit(c.var.asker, auditFilterOf(c.req.query()), MOST_EXPORTED);
      return c.json({ csv: auditCsv(entries) });
    });
