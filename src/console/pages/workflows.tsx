import { useState } from "react";
import { call, useAction, useLoad } from "../shell/api.ts";
import { useOrg } from "../shell/route.ts";
import { Loaded } from "../shell/states.tsx";
import { Button, counted, Dialog, Empty, IconButton } from "../ui/controls.tsx";
import { Icon } from "../ui/icon.tsx";
import type { CatalogItem, RemovalReply } from "../views.ts";
import { ItemName, matching, Reasons } from "./catalog.tsx";
import { Failed, Search, Sheet, Table } from "./parts.tsx";
import { StartDialog } from "./start.tsx";
import { UnsavedDrafts } from "./unsaved.tsx";
import { NEW } from "./workflow.tsx";

function DeleteDialog({ item, onClose }: { item: CatalogItem; onClose(): void }) {
  const { api } = useOrg();
  const { act, isBusy, error } = useAction();
  const [users, setUsers] = useState<RemovalReply["users"]>();
  async function remove() {
    const reply = await call<RemovalReply>("DELETE", `${api("workflows", item.id)}?seen=${users?.seen ?? ""}`);
    if (reply.users) setUsers(reply.users);
    else onClose();
  }
  const hidden = users?.hidden ? [`${counted(users.hidden, "resource")} that you cannot see`] : [];
  return (
    <Dialog title={`Delete ${item.name}?`} onClose={onClose}>
      <div className="stack">
        <p>This cannot be undone. Its runs stay, and those under way go on.</p>
        {users && (
          <p className="fault" role="alert">
            It is used by {new Intl.ListFormat("en").format([...users.names, ...hidden])}.
          </p>
        )}
        <Failed error={error} />
        <footer>
          <Button onClick={onClose}>Keep it</Button>
          <Button look="danger" disabled={isBusy} onClick={() => act(remove)}>
            {users ? "Delete it anyway" : "Delete"}
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}

export function WorkflowsPage() {
  const { api, href } = useOrg();
  const catalog = useLoad<CatalogItem[]>(api("catalog"));
  const [search, setSearch] = useState("");
  const [starting, setStarting] = useState<string>();
  const [deleting, setDeleting] = useState<CatalogItem>();
  const tools = (
    <>
      <Search value={search} onChange={setSearch} />
      <a className="button" data-look="primary" href={href("workflows", NEW)}>
        <Icon name="plus" />
        New workflow
      </a>
    </>
  );

  function listOf(items: CatalogItem[]) {
    const shown = items.filter(({ kind }) => kind === "Workflow").filter(matching(search));
    if (shown.length === 0)
      return search ? (
        <Empty title="No workflow matches" />
      ) : (
        <Empty title="No workflows yet">What you draw is yours, and starts private.</Empty>
      );
    return (
      <Table columns={["Workflow", "Owner", "Why you see it", "Actions"]}>
        {shown.map((item) => (
          <tr key={item.id}>
            <ItemName item={item} />
            <td>{item.owner}</td>
            <Reasons item={item} />
            <td className="actions">
              {item.deletable && (
                <IconButton icon="trash" label={`Delete ${item.name}`} onClick={() => setDeleting(item)} />
              )}
              <Button
                icon="play"
                aria-label={`Run ${item.name}`}
                disabled={!item.usable}
                onClick={() => setStarting(item.id)}
              >
                Run
              </Button>
            </td>
          </tr>
        ))}
      </Table>
    );
  }

  return (
    <Sheet title="Workflows" about="Fixed graphs over the resources that you can use." tools={tools}>
      <UnsavedDrafts />
      <Loaded load={catalog}>{listOf}</Loaded>
      {starting && <StartDialog id={starting} onClose={() => setStarting(undefined)} />}
      {deleting && (
        <DeleteDialog
          item={deleting}
          onClose={() => {
            setDeleting(undefined);
            catalog.reload();
          }}
        />
      )}
    </Sheet>
  );
}
