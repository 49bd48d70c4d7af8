import type { Catalog } from "../../catalog/catalog.ts";
import type { Compiler } from "../../catalog/kind.ts";
import type { Version } from "../../catalog/resource.ts";
import type { Draft } from "../../catalog/revisions.ts";
import type { UploadDraft } from "../../catalog/uploads.ts";
import { ANY_ADDRESS, type KeptSecrets, papersOf, type Written } from "../../catalog/written.ts";
import { privateAddress } from "../../runtime/address.ts";
import { Problem } from "../../runtime/problem.ts";
import { endpointOf } from "../../tools/database/guarded.ts";
import { valueAt } from "../manifests/leaves.ts";
import type { Report } from "../manifests/manifest.ts";
import { originOf } from "../manifests/placeholders.ts";
import type { ResourceDeclaration } from "./declarations.ts";

/** Who wrote a manifest, and so what its words may mean. Each lookup throws a `Problem` for a miss. */
export interface Author extends Pick<Compiler, "operator" | "folder"> {
  find(kind: string, name: string): string;
  principal(word: string): string;
  file(name: string): Promise<Uint8Array>;
  /** Whether an address is one that they may not reach. */
  barredFrom?(url: URL): boolean;
  /** The manifest as they typed it in chat. */
  text?: string;
  secrets?: KeptSecrets;
}

export interface CompiledVersion {
  version: Version;
  written: Written;
  /** All that must be stored before the version is. The spec comes first. */
  drafts: [Draft, ...Draft[]];
  files: UploadDraft[];
  /** The spec's type is known only to the kind that asked. */
  inspections: { id: string; look(spec: never): void }[];
}

/** Has a resource's kind compile it. This is the one path from a manifest to a version, for an apply and for chat. */
export async function compileVersion(
  declared: ResourceDeclaration,
  resourceId: string,
  author: Author,
  { catalog, report }: { catalog: Catalog; report: Report },
): Promise<CompiledVersion | undefined> {
  const { manifest, kind } = declared;
  const { operator, folder, text, secrets = {} } = author;
  const [needs, addresses, files] = [new Set<string>(), new Set<string>(), new Map<string, UploadDraft>()];
  const inspections: CompiledVersion["inspections"] = [];
  const compiler: Compiler = {
    operator,
    folder,
    secrets: Object.values(secrets).map(({ value }) => value),
    async file(name) {
      const file = files.get(name) ?? catalog.uploads.draft(resourceId, name, await author.file(name));
      files.set(name, file);
      return file;
    },
    reaches(address, path) {
      if (address === undefined) return void addresses.add(ANY_ADDRESS);
      const url = new URL(address);
      if (!operator && author.barredFrom?.(/^https?:$/.test(url.protocol) ? url : endpointOf(address)))
        report.fault(manifest, path, privateAddress(url));
      // A path that a variable or a secret has a part in may be the secret.
      const indirect = String(valueAt(manifest.written, path)).split("?")[0]?.includes("${");
      addresses.add(originOf(url) + (indirect ? "" : url.pathname.replace(/\/$/, "")));
    },
    reference(kind, name, path) {
      const id = report.attempt(manifest, path, () => author.find(kind, name)) ?? "";
      needs.add(id);
      return id;
    },
    principal: (word, path) => report.attempt(manifest, path, () => author.principal(word)) ?? "",
    inspect: (id, path, check) =>
      inspections.push({ id, look: (spec) => report.attempt(manifest, path, () => check(spec)) }),
    fault: (message, path) => report.fault(manifest, path, message),
    warn: (message, path) => report.warn(manifest, path, message),
  };
  const compiled = await kind.compile(declared.own, compiler).catch((error) => {
    if (!(error instanceof Problem)) throw error;
    return report.fault(manifest, error.path, error.message);
  });
  if (!compiled) return undefined;

  const written: Written = {
    fields: manifest.written,
    text,
    addresses: [...addresses],
    needs: [...needs],
    files: Array.from(files.values(), ({ bytes: _, ...file }) => file),
  };
  const spec = catalog.revisions.draft(resourceId, compiled.spec);
  const papers = catalog.revisions.draft(papersOf(resourceId), written);
  const kept = Object.keys(secrets).length > 0 ? [catalog.revisions.draft(papersOf(resourceId), secrets)] : [];
  const version: Version = {
    revision: spec.id,
    description: declared.description ?? compiled.description ?? "",
    personal: compiled.personal || undefined,
    written: papers.id,
    secrets: kept[0]?.id,
    answers: operator ? undefined : [declared.answers].flat(),
  };
  return { version, written, drafts: [spec, papers, ...kept], files: [...files.values()], inspections };
}
