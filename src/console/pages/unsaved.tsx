import { useReducer } from "react";
import { read } from "../document/read.ts";
import { draftAt, draftsUnder, keepDraft } from "../editor/drafts.ts";
import { downloadManifest, nameIn } from "../editor/toolbar.tsx";
import { useOrg } from "../shell/route.ts";
import { Button, Notice } from "../ui/controls.tsx";

/** The drafts that were left in this tab. One whose workflow has been deleted can be had only from here. */
export function UnsavedDrafts() {
  const { href, storageKeyOf } = useOrg();
  const [, redraw] = useReducer((round: number) => round + 1, 0);
  return draftsUnder(storageKeyOf("")).map((id) => {
    const draft = draftAt(storageKeyOf(id));
    if (!draft) return null;
    const name = nameIn(read(draft.text).value, draft.base);
    function discard() {
      if (confirm(`Discard your changes to ${name}?`)) keepDraft(storageKeyOf(id));
      redraw();
    }
    const actions = (
      <>
        <Button onClick={() => downloadManifest(name, draft.text)}>Download</Button>
        <Button onClick={discard}>Discard</Button>
      </>
    );
    return (
      <Notice key={id} tone="warn" actions={actions}>
        <a href={href("workflows", id)}>{name}</a> has changes that are not saved.
      </Notice>
    );
  });
}
