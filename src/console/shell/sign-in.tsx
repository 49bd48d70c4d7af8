import type { ReactNode } from "react";
import { draftsUnder } from "../editor/drafts.ts";
import { Button } from "../ui/controls.tsx";
import { Icon } from "../ui/icon.tsx";
import { call, useAction } from "./api.ts";
import { useTitle } from "./route.ts";

function Door({ title, children }: { title: string; children: ReactNode }) {
  useTitle(title);
  return (
    <main className="door">
      <span className="mark">
        <Icon name="Model" />
      </span>
      <h1>{title}</h1>
      {children}
    </main>
  );
}

const HowToGetOne = () => (
  <p>
    Say <code>/agent console</code> in chat, and Deputy sends you a link.
  </p>
);

/** Nothing is used up until the click, so a preview or a scanner that opens the link does no harm. */
export function SignIn({ token }: { token: string }) {
  const { act, isBusy, error } = useAction();
  if (error?.status === 403) {
    return (
      <Door title="This link has been used, or has expired">
        <HowToGetOne />
        <a href="#/">I am signed in already</a>
      </Door>
    );
  }
  const signIn = () => act(() => call("POST", "session", { token }).then(() => location.replace("#/")));
  return (
    <Door title="Sign in to Deputy">
      <p>Go on only if you asked for this link yourself. It works once.</p>
      <Button look="primary" autoFocus disabled={isBusy} onClick={signIn}>
        Sign in
      </Button>
      {error && (
        <p className="fault" role="alert">
          {error.message}
        </p>
      )}
    </Door>
  );
}

export const SignedOut = ({ onRetry }: { onRetry(): void }) => (
  <Door title="You are not signed in">
    <HowToGetOne />
    {draftsUnder().length > 0 && (
      <p className="callout" data-tone="warn" role="alert">
        This tab holds changes that are not saved. Keep it open, sign in, and come back to it.
      </p>
    )}
    <Button onClick={onRetry}>I have signed in</Button>
  </Door>
);
