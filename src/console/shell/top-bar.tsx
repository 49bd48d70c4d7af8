import { useLayoutEffect, useState } from "react";
import { draftsUnder } from "../editor/drafts.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { Icon } from "../ui/icon.tsx";
import { keep, recall } from "../ui/stored.ts";
import type { Me } from "../views.ts";
import { call, SIGNED_OUT, useAction } from "./api.ts";
import { pathIn, useOrg } from "./route.ts";

export const SECTIONS = {
  workflows: "Workflows",
  runs: "Runs",
  catalog: "Catalog",
  usage: "Usage",
  audit: "Audit log",
};

/** It follows the system until the person chooses the other theme, and again once they choose the system's. */
export function useTheme() {
  const [chosen, setChosen] = useState(() => recall<string>("localStorage", "theme"));
  useLayoutEffect(() => {
    keep("localStorage", "theme", chosen);
    document.documentElement.dataset.theme = chosen ?? "system";
  }, [chosen]);
  return () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (chosen ?? system) === "dark" ? "light" : "dark";
    setChosen(next === system ? undefined : next);
  };
}

export function TopBar({ me, section, onTheme }: { me: Me; section: string; onTheme(): void }) {
  const { org, admin, href } = useOrg();
  const { act, error } = useAction();
  async function signOut() {
    if (draftsUnder().length > 0 && !confirm("Sign out, and lose the changes that you have not saved?")) return;
    await call("DELETE", "session");
    sessionStorage.clear();
    dispatchEvent(new Event(SIGNED_OUT));
  }
  const isMember = me.orgs.some(({ name }) => name === org);
  return (
    <header className="top-bar">
      <a className="brand" href="#/">
        <span className="mark">
          <Icon name="Model" />
        </span>
        Deputy
      </a>
      <nav aria-label="Sections">
        {Object.entries(SECTIONS)
          .filter(([key]) => isMember && (admin || key !== "audit"))
          .map(([key, label]) => (
            <a key={key} href={href(key)} aria-current={key === section ? "page" : undefined}>
              {label}
            </a>
          ))}
      </nav>
      {error && (
        <span className="fault" role="alert">
          You are still signed in. {error.message}
        </span>
      )}
      <span className="who">
        <bdi>{me.name}</bdi>
        {isMember && me.orgs.length === 1 && ` · ${org}`}
      </span>
      {isMember && me.orgs.length > 1 && (
        <select
          aria-label="Org"
          value={org}
          onChange={({ target }) => location.assign(`#/${pathIn(target.value, section)}`)}
        >
          {me.orgs.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      <IconButton icon="theme" label="Switch between light and dark" onClick={onTheme} />
      <Button look="quiet" onClick={() => act(signOut)}>
        Sign out
      </Button>
    </header>
  );
}
