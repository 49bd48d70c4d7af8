import type { Catalog } from "../../catalog/catalog.ts";
import { nounOf } from "../../catalog/kind.ts";
import type { Resource, Version } from "../../catalog/resource.ts";
import type { Written } from "../../catalog/written.ts";
import type { Asker } from "../../identity/asker.ts";
import type { Deed } from "../../ledger/audit.ts";
import { idOf, nameKey } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import type { Planned, Writes } from "../apply/commit.ts";
import type { Examined, Submission } from "./check.ts";
import { isShared, knownAs, labelOf, refuse, whyReadOnly } from "./rights.ts";

export const MOST_RESOURCES = 100;
export const FILE_MEGABYTES = { each: 20, resource: 100, person: 500 };

/** Someone has saved since this edit began. Saving again on `version` replaces what they saved. */
export class Conflict extends Problem {
  readonly version: string;

  constructor(version: string) {
    super("It has been changed since this edit began.");
    this.version = version;
  }
}

export const versionOf = ({ revision, written = "", secrets = "" }: Version): string =>
  idOf(revision, written, secrets);

export const deedOf = (
  { name, personId }: Deed["by"],
  action: string,
  resource: Resource,
): Writes["deeds"][number] => ({
  orgId: resource.orgId,
  category: "change",
  by: { name, personId },
  action,
  target: labelOf(resource),
});

/** The versions besides its latest that a resource must keep whole: the reviewed one, and those under review. */
export const versionsServed = ({ reviewed, pending = [] }: Partial<Resource> = {}): (Version | undefined)[] => [
  reviewed,
  ...pending.map(({ version }) => version),
];

/** The resources that some versions name, and the uploads that they hold. */
export const heldBy = (papers: Written[]) => ({
  needs: [...new Set(papers.flatMap(({ needs }) => needs))],
  files: papers.flatMap(({ files }) => files.map(({ id }) => id)),
});

export async function papersIn({ revisions }: Catalog, versions: (Version | undefined)[]): Promise<Written[]> {
  return Promise.all(versions.flatMap((version) => version?.written ?? []).map((id) => revisions.read<Written>(id)));
}

function checkRoom(own: Written, others: Written[]): void {
  const megabytes = (all: Written[]) =>
    all.flatMap(({ files }) => files).reduce((sum, { size }) => sum + size, 0) / 2 ** 20;
  const large = own.files.find(({ size }) => size > FILE_MEGABYTES.each * 2 ** 20);
  if (large) throw new Problem(`${large.name} is larger than ${FILE_MEGABYTES.each} MB. Split it.`);
  if (megabytes([own]) > FILE_MEGABYTES.resource)
    throw new Problem(`Its files come to more than ${FILE_MEGABYTES.resource} MB.`);
  if (own.files.length > 0 && megabytes([own, ...others]) > FILE_MEGABYTES.person)
    throw new Problem(`Your files would come to more than ${FILE_MEGABYTES.person} MB. Delete some first.`);
}

function checkEdit(stored: Resource, { kind, name }: Pick<Resource, "kind" | "name">): void {
  if (kind !== stored.kind) throw new Problem(`it must stay ${stored.kind}. Create another`, { path: ["kind"] });
  // Everyone who uses it sees its name, and so would see a new one with no review.
  if (name !== stored.name && (isShared(stored) || stored.pending))
    throw new Problem("it cannot be renamed while it is shared or under review", { path: ["name"] });
}

/** What saving would write, as things stand. A `Problem` says why it cannot be saved. */
export async function planSave(
  catalog: Catalog,
  asker: Asker,
  { id, edits }: Pick<Submission, "edits"> & { id: string },
  { declared, compiled, seat }: NonNullable<Examined["sound"]>,
): Promise<Planned<Resource>> {
  const { version, written, drafts, files } = compiled;
  const owned = await catalog.find({ ownerId: asker.personId });
  const stored = edits ? await knownAs(catalog, asker, id) : owned.find(({ _id }) => _id === id);
  const named = { kind: declared.kind.name, name: declared.name, key: nameKey(declared.name), orgId: seat.org._id };
  if (stored) {
    refuse(whyReadOnly(asker, stored));
    // As when a save that was cut off is repeated.
    if (versionOf(stored.latest) === versionOf(version) && stored.active === declared.active) return { result: stored };
    if (versionOf(stored.latest) !== edits?.version) throw new Conflict(versionOf(stored.latest));
    checkEdit(stored, named);
  }

  const others = owned.filter(({ _id }) => _id !== id);
  if (others.some(({ kind, key, orgId }) => kind === named.kind && key === named.key && orgId === named.orgId))
    throw new Problem(`your ${nounOf(named.kind)} "${named.name}" exists already. Edit it, or choose another name`, {
      path: ["name"],
    });
  const made = others.filter(({ source }) => !source);
  if (!stored && made.length >= MOST_RESOURCES)
    throw new Problem(`A person can have ${MOST_RESOURCES} resources. Delete one first.`);
  checkRoom(written, await papersIn(catalog, files.length > 0 ? made.map(({ latest }) => latest) : []));
  if ((await catalog.find({ _id: { $in: written.needs } })).length < written.needs.length)
    throw new Problem("Something that it names has just been deleted.");

  const held = heldBy([written, ...(await papersIn(catalog, versionsServed(stored)))]);
  const resource: Resource = {
    ...{ _id: id, ownerId: asker.personId, ownerName: asker.name, sharedWith: [], ...stored, ...named },
    active: declared.active,
    answers: stored?.reviewed ? stored.answers : (version.answers ?? []),
    latest: version,
    needs: held.needs,
  };
  const writes: Writes = {
    resources: [resource],
    removedResources: [],
    deeds: [deedOf(asker, stored ? "edit" : "create", resource)],
    keptFiles: { [id]: held.files },
    only: [id],
  };
  return { result: resource, writes, drafts, files };
}
