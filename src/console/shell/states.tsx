import { Component, type ReactNode } from "react";
import { Button, Empty, Notice } from "../ui/controls.tsx";
import { Markdown } from "../ui/markdown.tsx";
import type { Load } from "./api.ts";

export const Loading = () => (
  <div className="empty loading" role="status">
    Loading…
  </div>
);

export const Failure = ({ load: { error, reload } }: { load: Load<unknown> }) =>
  error ? (
    <Empty title="This cannot be shown">
      <div role="alert">
        <Markdown text={error.message} />
      </div>
      <Button onClick={reload}>Try again</Button>
    </Empty>
  ) : (
    <Loading />
  );

/** What was loaded, or else that it is on its way or why it is not. */
export function Loaded<Data>({ load, children }: { load: Load<Data>; children(data: Data): ReactNode }) {
  if (!load.data) return <Failure load={load} />;
  return (
    <>
      {load.error && (
        <Notice tone="warn" actions={<Button onClick={load.reload}>Try again</Button>}>
          This may be out of date. {load.error.message}
        </Notice>
      )}
      {children(load.data)}
    </>
  );
}

/** A bug in one page leaves the rest standing. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};
  static getDerivedStateFromError = (error: unknown) => ({ error });

  override render() {
    if (this.state.error === undefined) return this.props.children;
    return (
      <Empty title="This page has stopped working">
        <p role="alert">{String(this.state.error)}</p>
        <p>Changes that were not saved are kept for as long as this tab is open.</p>
        <Button onClick={() => this.setState({ error: undefined })}>Try again</Button>
      </Empty>
    );
  }
}
