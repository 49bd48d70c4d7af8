import type { ReactNode } from "react";
import { useOrg } from "../shell/route.ts";
import { counted, IconButton } from "../ui/controls.tsx";
import { Markdown } from "../ui/markdown.tsx";
import type { Datum, RunView } from "../views.ts";
import { Status } from "./parts.tsx";

const HIDDEN = "The nodes' data is only for the person whose rights this run has.";

const Part = ({ title, children }: { title: string; children: ReactNode }) => (
  <section className="field" aria-label={title}>
    <h3 className="label">{title}</h3>
    {children}
  </section>
);

const Data = ({ data }: { data: Datum[] }) =>
  data.length === 0 ? (
    <p className="hint">None.</p>
  ) : (
    data.map(({ name, text }) => (
      <div key={name} className="datum">
        <code>{name}</code>
        <pre>{text}</pre>
      </div>
    ))
  );

export function RunFacts({ run }: { run: RunView }) {
  const { href } = useOrg();
  return (
    <>
      {run.othersAsked > 0 && (
        <p className="callout" data-tone="warn">
          It waits for {counted(run.othersAsked, "decision")} by others, who have been asked in chat.
        </p>
      )}
      {run.reason && (
        <div className="callout" data-tone="bad">
          <Markdown text={run.reason} />
        </div>
      )}
      {run.inputs && (
        <Part title="Inputs">
          <Data data={run.inputs} />
        </Part>
      )}
      {run.outputs && (
        <Part title="Outputs">{run.outputs === "{}" ? <Data data={[]} /> : <pre>{run.outputs}</pre>}</Part>
      )}
      {run.retryOf && <a href={href("runs", run.retryOf)}>The run that this one retries</a>}
      <Part title="Run">
        <code>{run.id}</code>
      </Part>
      <p className="hint">{run.seesData ? "Select a node to see its inputs, output and time." : HIDDEN}</p>
    </>
  );
}

interface NodeProps {
  run: RunView;
  address: string;
  onPass(loop: string, pass: number): void;
  onClose(): void;
}

/** A loop's nodes are shown for one pass at a time. */
function PassPickers({ run, address, onPass }: Omit<NodeProps, "onClose">) {
  const loops = address.split("/").map((_, at, ids) => ids.slice(0, at + 1).join("/"));
  return loops.map((loop) => {
    const { count = 0, shown = 0 } = run.nodes[loop]?.passes ?? {};
    if (count < 2) return null;
    return (
      <div key={loop} className="inline">
        <span className="grow">
          <code>{loop}</code>: pass {shown} (0–{count - 1})
        </span>
        <IconButton
          icon="back"
          label={`Earlier pass of ${loop}`}
          disabled={shown === 0}
          onClick={() => onPass(loop, shown - 1)}
        />
        <input
          className="pass"
          type="number"
          aria-label={`Pass of ${loop}`}
          {...{ min: 0, max: count - 1, placeholder: "Go to" }}
          onChange={({ target }) => target.value && target.validity.valid && onPass(loop, target.valueAsNumber)}
        />
        <IconButton
          icon="next"
          label={`Later pass of ${loop}`}
          disabled={shown === count - 1}
          onClick={() => onPass(loop, shown + 1)}
        />
      </div>
    );
  });
}

export function NodeFacts({ onClose, ...props }: NodeProps) {
  const { run, address } = props;
  const node = Object.hasOwn(run.nodes, address) ? run.nodes[address] : undefined;
  const data = run.data?.address === address && node?.status !== "skipped" ? run.data : undefined;
  return (
    <>
      <header>
        <h2>{address}</h2>
        {node && <Status of={node.status} />}
        <IconButton icon="close" label="Show the whole run" onClick={onClose} />
      </header>
      <p className="hint">
        {node
          ? [node.type, node.note, node.exit && `left by ${node.exit}`].filter(Boolean).join(" · ")
          : "The run has not reached it."}
      </p>
      <PassPickers {...props} />
      {!run.seesData && <p className="hint">{HIDDEN}</p>}
      {data?.error && (
        <Part title="Error">
          <pre className="callout" data-tone="bad">
            {data.error}
          </pre>
        </Part>
      )}
      {data && (
        <Part title="Inputs">
          <Data data={data.inputs} />
        </Part>
      )}
      {data?.output && (
        <Part title="Output">
          <pre>{data.output}</pre>
        </Part>
      )}
    </>
  );
}
