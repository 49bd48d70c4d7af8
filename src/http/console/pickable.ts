import type { Stub } from "../../catalog/stub.ts";
import { personAsViewer } from "../../catalog/visibility.ts";
import type { Resource } from "../../console/contract.ts";
import type { Asker } from "../../identity/asker.ts";
import { membershipIn, ROLES } from "../../identity/person.ts";
import { seatOf } from "../../operations/seats.ts";
import { cut } from "../../runtime/cut.ts";
import type { ConnectorSpec } from "../../tools/connector/spec.ts";
import type { ConsoleServices } from "./services.ts";

/** The actions of any further connectors and servers are typed rather than picked. */
const MOST_OPENED = 100;
const LONGEST_DESCRIPTION = 200;

const brief = ({ name, description }: { name: string; description: string }) => ({
  name,
  description: cut(description, LONGEST_DESCRIPTION),
});

/** All that a person can name in a workflow, for the editor's pickers. */
export async function pickableBy(asker: Asker, services: ConsoleServices): Promise<Resource[]> {
  const { catalog, directory, builtins, mcp } = services;
  const { org } = seatOf(asker);
  const [visible, people] = await Promise.all([catalog.visible(personAsViewer(asker)), directory.peopleIn([org._id])]);
  const opened = new Set(
    visible.filter(({ kind }) => kind === "Connector" || kind === mcp.kind.name).slice(0, MOST_OPENED),
  );

  async function membersOf(stub: Stub) {
    if (!opened.has(stub)) return undefined;
    if (stub.kind === mcp.kind.name) return mcp.knownTools(stub, await catalog.revisions.read(stub.revision));
    return (await catalog.revisions.read<ConnectorSpec>(stub.revision)).actions;
  }

  const resources = visible.map(async (stub) => ({
    kind: stub.kind,
    ...brief(stub),
    members: (await membersOf(stub))?.map(brief),
  }));
  const listed = people.flatMap((person) => membershipIn(person, org._id) ?? []).filter((each) => each.listed);
  const principals = [...listed, ...org.groups, ...ROLES.map((role) => ({ name: `${role}s` }))];
  return [
    ...(await Promise.all(resources)),
    ...Object.values(builtins).flatMap((tools) => tools.map((tool) => ({ kind: "Tool", ...brief(tool) }))),
    ...principals.map(({ name }) => ({ kind: "Principal", name })),
  ];
}
