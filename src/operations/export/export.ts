import { basename } from "node:path";
import type { Catalog } from "../../catalog/catalog.ts";
import { nounOf } from "../../catalog/kind.ts";
import type { Resource, Version } from "../../catalog/resource.ts";
import { listingOf } from "../../catalog/tickets.ts";
import { principalIn } from "../../catalog/visibility.ts";
import type { Written } from "../../catalog/written.ts";
import type { Directory } from "../../identity/directory.ts";
import type { Org } from "../../identity/org.ts";
import { EVERYONE } from "../../identity/principals.ts";
import { pathText } from "../../runtime/problem.ts";
import { manifestOf, yamlOf } from "../authoring/draft.ts";
import { labelOf } from "../authoring/rights.ts";
import { filesBeside } from "../manifests/files.ts";
import { type Fields, mapFields } from "../manifests/leaves.ts";
import { withoutSharing } from "../manifests/schemas.ts";
import { namer, withoutSecrets } from "../manifests/secrets.ts";
import { memberWord, orgManifest, wordFor } from "./orgs.ts";
import { portable } from "./portable.ts";

export interface Exported {
  /** By their paths from the export's folder. */
  files: Map<string, string | Uint8Array>;
  manifests: number;
  /** Each variable that the manifests read, and where. `fresh` ones stand for secrets that were written out. */
  variables: Map<string, { where: string; fresh: boolean }>;
  notes: string[];
}

const REQUIRED_VARIABLE = /(?<!\$)\$\{env:(\w+)\}/g;
const DEFAULT = /(\$\{env:\w+):-([^}]+)\}/g;

/** Safe as a part of a path on any system, and short enough in any script. */
const slugOf = (name: string) =>
  [
    ...name
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, ""),
  ]
    .slice(0, 48)
    .join("") || "unnamed";

/** Takes out each variable's default that would be a secret where it stands. */
function withoutSecretDefaults(fields: Fields): Fields {
  const secret = new Set<string>();
  const defaulted = mapFields(fields, (leaf) => (typeof leaf === "string" ? leaf.replace(DEFAULT, "$2") : leaf));
  withoutSecrets(defaulted, ({ path }) => secret.add(pathText(path)) && "");
  return mapFields(fields, (leaf, path) =>
    typeof leaf === "string" && secret.has(pathText(path)) ? leaf.replace(DEFAULT, "$1}") : leaf,
  );
}

/** What was reviewed only for a workflow with its owner's rights is shared with that owner alone. */
function sharingOf({ sharedWith, reviewed }: Resource, listed: boolean, owner: unknown): Fields {
  if (listed || !reviewed) return { visibility: listed ? "market" : "private" };
  const words = sharedWith.length > 0 ? sharedWith.map((each) => wordFor(principalIn(each))) : [owner];
  return { visibility: "org", allow: words.includes(EVERYONE) ? undefined : words };
}

/** The catalog and the orgs as manifests, with the files that they need and no secret. */
export async function exportCatalog(directory: Directory, catalog: Catalog): Promise<Exported> {
  const [orgs, resources] = await Promise.all([directory.allOrgs(), catalog.all()]);
  const people = await directory.peopleIn(orgs.map(({ _id }) => _id));
  const peopleById = new Map(people.map((person) => [person._id, person]));
  const byId = new Map(resources.map((resource) => [resource._id, resource]));
  const out: Exported = { files: new Map(), manifests: 0, variables: new Map(), notes: [] };
  const [pathFor, variableFor] = [namer(), namer()];
  const folders = new Map(orgs.map((org) => [org, pathFor(slugOf(org.name))]));

  function put(path: string, text: string): void {
    out.files.set(path, text);
    out.manifests++;
  }

  function withVariables(fields: Fields, { name }: Resource, where: string): Fields {
    const required = withoutSecretDefaults(fields);
    for (const [, variable = ""] of JSON.stringify(required).matchAll(REQUIRED_VARIABLE))
      if (!out.variables.has(variable)) out.variables.set(variable, { where, fresh: false });
    return withoutSecrets(required, (literal) => {
      const words = `SECRET ${name} ${literal.name}`;
      const variable = variableFor(words.toUpperCase().replace(/[^A-Z\d]+/g, "_"));
      out.variables.set(variable, { where: `${where} ${pathText(literal.path)}`, fresh: true });
      return `\${env:${variable}}`;
    });
  }

  async function operators(resource: Resource, written: Written, belonging: Fields, path: string) {
    const beside = filesBeside(path);
    const {
      keys,
      files = {},
      paths = [],
    } = await portable(catalog, resource, resource.latest, written, basename(beside));
    for (const [name, content] of Object.entries(files)) out.files.set(`${beside}/${name}`, content);
    if (paths.length > 0) out.notes.push(`${labelOf(resource)} uses ${paths.join(", ")}, which was not copied.`);
    put(path, yamlOf(withVariables({ ...written.fields, ...belonging, ...keys }, resource, path)));
  }

  /** A restored listing takes all that it needs along, and must not take what someone has withdrawn. */
  const isWhole = (listing: string) =>
    resources
      .filter(({ tickets }) => tickets?.some((ticket) => listingOf(ticket) === listing))
      .every(({ market }) => market?.needs.every((id) => byId.get(id)?.market));

  /** Restoring it must not share what no review has passed, so a newer draft lies beside it, where no apply looks. */
  async function members(resource: Resource, written: Written, belonging: Fields, path: string) {
    const { latest, reviewed = latest, active } = resource;
    const listed = resource.listing !== undefined && isWhole(resource.listing);
    if (resource.listing && !listed)
      out.notes.push(`${labelOf(resource)} is written as not listed: something that it needs has left the Market.`);
    const sharing = sharingOf(resource, listed, belonging.owner);
    const own = { ...belonging, managedBy: "owner", ...sharing, active: active && undefined };
    put(path, yamlOf({ ...withoutSharing(written.fields), ...own }));
    for (const { name, id } of written.files)
      out.files.set(`${filesBeside(path)}/${name}`, await catalog.uploads.read(id));
    const draft = latest.written !== reviewed.written && (await writtenOf(latest));
    if (draft) out.files.set(`${path}.draft`, draft.text ?? yamlOf(draft.fields));
    if (draft) out.notes.push(`${labelOf(resource)} has an edit that awaits review, in ${path}.draft.`);
  }

  const writtenOf = async ({ written }: Version) => (written ? catalog.revisions.read<Written>(written) : undefined);

  async function add(resource: Resource, org: Org) {
    const { kind, name, ownerId, source, latest, reviewed = latest } = resource;
    const written = await writtenOf(reviewed);
    const owner = ownerId === org._id ? undefined : memberWord(peopleById.get(ownerId), org._id);
    if (!written || (ownerId !== org._id && !owner))
      return out.notes.push(
        `${labelOf(resource)} is left out: ${written ? "its owner has left" : "apply it again first"}.`,
      );
    const path = `${pathFor(`${folders.get(org)}/${slugOf(nounOf(kind))}s/${slugOf(name)}`)}.yaml`;
    await (source ? operators : members)(resource, written, { org: org.name, owner }, path);
  }

  // Asked for together, they are fetched together.
  await Promise.all(resources.map(({ latest, reviewed = latest }) => writtenOf(reviewed)));
  for (const org of orgs) {
    // The default org follows the platforms, and a manifest would end that.
    if (org.source) put(`${folders.get(org)}/org.yaml`, manifestOf(orgManifest(org, people, byId)));
    const own = resources.filter(({ orgId }) => orgId === org._id);
    for (const resource of own.sort((a, b) => labelOf(a).localeCompare(labelOf(b)))) await add(resource, org);
  }
  return out;
}
