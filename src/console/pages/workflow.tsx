import { useRef, useState } from "react";
import type { Fault, Language, Resource, Revision, SaveOutcome } from "../contract.ts";
import { WorkflowEditor } from "../editor/editor.tsx";
import { movePins } from "../editor/use-board.ts";
import { call, type Load, newKey, useLoad } from "../shell/api.ts";
import { useOrg, useTitle } from "../shell/route.ts";
import { Failure } from "../shell/states.tsx";
import { Button, Dialog, Empty } from "../ui/controls.tsx";
import type { SaveReply, WantedSecret, WorkflowView } from "../views.ts";
import { Answers, answersIn } from "./answers.tsx";
import { StartDialog } from "./start.tsx";

export const NEW = "new";
const BLANK: Revision = { text: "kind: Workflow\nname: new-workflow\nnodes: []\n" };
const NONE: Resource[] = [];
const UNREVIEWED = "Saved. Others keep the reviewed version until this one has been reviewed.";

interface Wanting {
  missing: WantedSecret[];
  answer(secrets?: object): void;
}

function SecretsDialog({ missing, answer }: Wanting) {
  const questions = missing.map(({ name, destinations }) => ({
    name,
    type: "secret",
    required: true,
    description: destinations.length > 0 ? `It is sent only to ${destinations.join(", ")}.` : undefined,
  }));
  return (
    <Dialog title="This workflow needs secrets" onClose={() => answer()}>
      <form className="stack" onSubmit={(event) => answer(answersIn(event))}>
        <p>They are kept encrypted, apart from the manifest, and are never shown again.</p>
        <Answers questions={questions} />
        <footer>
          <Button type="submit" look="primary">
            Save with these
          </Button>
          <Button look="quiet" onClick={() => answer()}>
            Cancel
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

/** What the forms are made from. */
interface Vocabulary {
  language: Load<Language>;
  resources: Load<Resource[]>;
}

function Editing(props: Vocabulary & { id: string; manifest: Revision; readOnly?: string }) {
  const { id, manifest, readOnly, language, resources } = props;
  const { api, href, storageKeyOf } = useOrg();
  const [key] = useState(newKey);
  const [wanting, setWanting] = useState<Wanting>();
  const stored = useRef({ id, version: manifest.version });
  const editsOf = (version?: string) => (version ? { id: stored.current.id, version } : undefined);

  async function check(text: string, signal: AbortSignal): Promise<Fault[]> {
    // It was checked when it was applied, and with rights that this person lacks.
    if (readOnly) return [];
    const body = { text, edits: editsOf(stored.current.version) };
    const { faults, missing } = await call<SaveReply>("POST", api("workflows", "check"), body, signal);
    const asked = missing.map(({ name }) => `the secret "${name}" is asked for when you save`);
    return [...faults, ...asked.map((message) => ({ path: [], message, warning: true }))];
  }

  async function save(text: string, version?: string, secrets?: object): Promise<SaveOutcome> {
    const reply = await call<SaveReply>("POST", api("workflows"), { text, secrets, key, edits: editsOf(version) });
    const { saved, theirs, faults, missing } = reply;
    if (theirs) return { status: "conflict", theirs };
    if (saved) {
      stored.current = saved;
      if (id === NEW) {
        movePins(storageKeyOf(NEW), storageKeyOf(saved.id));
        location.replace(href("workflows", saved.id));
      }
      const note = saved.shared ? UNREVIEWED : undefined;
      return { status: "saved", version: saved.version, storageKey: storageKeyOf(saved.id), text: reply.text, note };
    }
    if (missing.length === 0 || faults.some(({ warning }) => !warning)) return { status: "refused", faults };
    const typed = await new Promise<object | undefined>((answer) => setWanting({ missing, answer }));
    setWanting(undefined);
    if (!typed) throw new Error("It cannot be saved without its secrets.");
    return save(text, version, { ...secrets, ...typed });
  }

  if (!language.data) return <Failure load={language} />;
  if (resources.error) return <Failure load={resources} />;
  return (
    <>
      <WorkflowEditor
        {...{ manifest, readOnly, check, save }}
        storageKey={storageKeyOf(id)}
        language={language.data}
        resources={resources.data ?? NONE}
        onRun={() => location.replace(href("workflows", stored.current.id, "run"))}
      />
      {wanting && <SecretsDialog {...wanting} />}
    </>
  );
}

function Stored({ id, isStarting, ...vocabulary }: Vocabulary & { id: string; isStarting: boolean }) {
  const { api, href } = useOrg();
  const workflow = useLoad<WorkflowView>(api("workflows", id));
  useTitle(workflow.data?.name);
  if (!workflow.data) return <Failure load={workflow} />;
  const { name, manifest, readOnly } = workflow.data;
  return (
    <>
      {manifest ? (
        <Editing {...{ id, manifest, readOnly }} {...vocabulary} />
      ) : (
        <Empty title={name}>
          <p>You can run this workflow. Only its owner and their org's admins can read it.</p>
          <Button look="primary" icon="play" onClick={() => location.replace(href("workflows", id, "run"))}>
            Run
          </Button>
        </Empty>
      )}
      {isStarting && <StartDialog id={id} onClose={() => location.replace(href("workflows", id))} />}
    </>
  );
}

export function WorkflowPage({ id, isStarting }: { id: string; isStarting: boolean }) {
  useTitle(id === NEW ? "New workflow" : undefined);
  const { api } = useOrg();
  // Asked for here, so that they load beside the workflow and not after it.
  const vocabulary = { language: useLoad<Language>(api("language")), resources: useLoad<Resource[]>(api("pickable")) };
  return id === NEW ? (
    <Editing id={id} manifest={BLANK} {...vocabulary} />
  ) : (
    <Stored {...{ id, isStarting }} {...vocabulary} />
  );
}
