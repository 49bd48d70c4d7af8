import { useEffect, useEffectEvent, useRef } from "react";
import { AuditPage } from "../pages/audit.tsx";
import { CatalogPage } from "../pages/catalog.tsx";
import { RunPage } from "../pages/run.tsx";
import { RunsPage } from "../pages/runs.tsx";
import { UsagePage } from "../pages/usage.tsx";
import { WorkflowPage } from "../pages/workflow.tsx";
import { WorkflowsPage } from "../pages/workflows.tsx";
import { Empty } from "../ui/controls.tsx";
import type { Me } from "../views.ts";
import { SIGNED_OUT, useLoad } from "./api.ts";
import { pathIn, Seat, useRoute } from "./route.ts";
import { SignedOut, SignIn } from "./sign-in.tsx";
import { Boundary, Failure } from "./states.tsx";
import { TopBar, useTheme } from "./top-bar.tsx";

const Nowhere = ({ title }: { title: string }) => (
  <Empty title={title}>
    <a href="#/">Go to your workflows</a>
  </Empty>
);

function Page({ section, id, action }: { section: string; id?: string; action?: string }) {
  if (section === "workflows") return id ? <WorkflowPage id={id} isStarting={action === "run"} /> : <WorkflowsPage />;
  if (section === "runs") return id ? <RunPage id={id} /> : <RunsPage />;
  if (section === "catalog") return <CatalogPage />;
  if (section === "usage") return <UsagePage />;
  return section === "audit" ? <AuditPage /> : <Nowhere title="There is no such page" />;
}

function Shell({ route, onTheme }: { route: string[]; onTheme(): void }) {
  const session = useLoad<Me>("session");
  const me = session.data;
  const [, org = me?.home ?? "", section = "workflows", id, action] = route;
  const page = pathIn(org, section, id ?? "");
  const main = useRef<HTMLElement>(null);

  const recheck = useEffectEvent(session.reload);
  useEffect(() => {
    // Another tab may have signed in or out.
    for (const event of [SIGNED_OUT, "focus"]) addEventListener(event, recheck);
    return () => {
      for (const event of [SIGNED_OUT, "focus"]) removeEventListener(event, recheck);
    };
  }, []);
  // The link that led here is gone, and would take the keyboard's place with it.
  useEffect(() => {
    if (page && document.activeElement === document.body) main.current?.focus();
  }, [page]);

  if (session.error?.status === 401) return <SignedOut onRetry={session.reload} />;
  if (!me) return <Failure load={session} />;
  const seat = me.orgs.find(({ name }) => name === org);
  return (
    <Seat value={{ personId: me.personId, org, admin: seat?.admin ?? false }}>
      <TopBar {...{ me, section, onTheme }} />
      <main ref={main} tabIndex={-1}>
        <Boundary key={`${me.personId} ${page}`}>
          {seat ? (
            <Page {...{ section, id, action }} />
          ) : (
            <Nowhere title="There is no such org, or you are not in it" />
          )}
        </Boundary>
      </main>
    </Seat>
  );
}

export function App() {
  const [route, onTheme] = [useRoute(), useTheme()];
  const [first, token = ""] = route;
  return first === "sign-in" ? <SignIn key={token} token={token} /> : <Shell route={route} onTheme={onTheme} />;
}
