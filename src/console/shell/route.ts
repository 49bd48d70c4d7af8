// The route is in the fragment, so the server has one page, and it works behind any path prefix.
import { createContext, use, useEffect, useSyncExternalStore } from "react";

function subscribe(notify: () => void) {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export const useRoute = (): string[] =>
  useSyncExternalStore(subscribe, () => location.hash)
    .split("/")
    .slice(1)
    .map(decoded);

/** Both a page's route and its API's path. */
export const pathIn = (org: string, ...parts: string[]): string =>
  ["orgs", org, ...parts].map(encodeURIComponent).join("/");

export const Seat = createContext({ personId: "", org: "", admin: false });

/** The org that is open, and the addresses within it. */
export function useOrg() {
  const seat = use(Seat);
  const api = (...parts: string[]) => pathIn(seat.org, ...parts);
  const storageKeyOf = (workflowId: string) => `${seat.personId}:${seat.org}:${workflowId}`;
  return { ...seat, api, storageKeyOf, href: (...parts: string[]) => `#/${api(...parts)}` };
}

export function useTitle(title?: string): void {
  useEffect(() => {
    if (title) document.title = `${title} · Deputy`;
  }, [title]);
}
