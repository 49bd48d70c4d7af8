import { agentKind } from "../../agent/kind.ts";
import type { Kind } from "../../catalog/kind.ts";
import { nameKey } from "../../runtime/ids.ts";
import { didYouMean } from "../../runtime/problem.ts";
import { BUILDER } from "../builder/stub.ts";
import { checked, type Manifest, type Report } from "../manifests/manifest.ts";
import { type EnvelopeManifest, envelopeKeys, type OrgManifest, orgKeys } from "../manifests/schemas.ts";
import { AUTO } from "../selection.ts";

export const ORG_KIND = "Org";

export interface OrgDeclaration extends OrgManifest {
  manifest: Manifest;
}

export interface ResourceDeclaration extends Omit<EnvelopeManifest, "kind"> {
  manifest: Manifest;
  kind: Kind;
  /** The kind's own keys, checked. */
  own: Record<string, unknown>;
}

export const squashed = (word: string) => word.replace(/[\s_-]/g, "").toLowerCase();

/** Checks each manifest by itself. What they say of each other comes later. */
export function declarationsIn(manifests: Manifest[], kinds: Kind[], report: Report) {
  const orgs: OrgDeclaration[] = [];
  const resources: ResourceDeclaration[] = [];
  const kindNames = [ORG_KIND, ...kinds.map(({ name }) => name)];

  for (const manifest of manifests) {
    const typed = String(manifest.fields.kind ?? "");
    const kind = kinds.find(({ name }) => squashed(name) === squashed(typed));
    if (kind) {
      const others = Object.entries(manifest.fields).filter(([key]) => !Object.hasOwn(envelopeKeys.shape, key));
      const known = [envelopeKeys, kind.keys].flatMap(({ shape }) => Object.keys(shape));
      const envelope = checked(envelopeKeys, manifest, report);
      const own = checked(kind.keys, manifest, report, Object.fromEntries(others), known);
      if (envelope && kind.name === agentKind.name && [AUTO, BUILDER.name].includes(nameKey(envelope.name)))
        report.fault(manifest, ["name"], `"${nameKey(envelope.name)}" is reserved`);
      else if (envelope && own) resources.push({ ...envelope, manifest, kind, own });
    } else if (squashed(typed) === squashed(ORG_KIND)) {
      const org = checked(orgKeys, manifest, report);
      if (org) orgs.push({ ...org, manifest });
    } else {
      const hint = didYouMean(typed, kindNames) || ` Expected one of ${kindNames.join(", ")}.`;
      report.fault(manifest, ["kind"], `${typed ? `unknown kind "${typed}"` : "missing"}.${hint}`);
    }
  }
  return { orgs, resources };
}
