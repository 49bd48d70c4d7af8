import type { Catalog } from "../../catalog/catalog.ts";
import { type Kind, nounOf } from "../../catalog/kind.ts";
import type { MarketVersion, Resource, Version } from "../../catalog/resource.ts";
import type { Draft } from "../../catalog/revisions.ts";
import type { Written } from "../../catalog/written.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import { type KeyPath, Problem, pathText } from "../../runtime/problem.ts";
import { isSecretHeader } from "../../tools/connector/manifest.ts";
import { type Fields, mapFields } from "../manifests/leaves.ts";
import { placeholderFor, slotAt, withoutSecrets } from "../manifests/secrets.ts";

export interface Exporting {
  catalog: Catalog;
  outbound: Outbound;
}

interface Original {
  resource: Pick<Resource, "_id" | "name">;
  kind: Kind;
  version: Version;
  written: Written;
  spec: unknown;
}

/** The keys that no kind's `forMarket` passes on. */
const LEFT_BEHIND =
  /^(org|owner|answers|channel|triggers|auth\.(token|key|username|password|clientSecret|privateKey))(\.|$)|^(nodes\.\d+\.)*approvers\.\d+$/;

function staysBehind(fields: Fields, path: KeyPath): boolean {
  const [dotted, auth] = [path.join("."), Object(fields.auth)];
  if (path[0] === "headers") return isSecretHeader(String(path[1]));
  return LEFT_BEHIND.test(dotted) || (dotted === "auth.clientId" && Boolean(auth.clientSecret || auth.privateKey));
}

/** A spec does not show which of its values came from a secret or a variable, so the manifest is asked. */
function refuseWhatWouldTravel(fields: Fields): void {
  const marked = withoutSecrets(fields, () => placeholderFor("written"));
  mapFields(marked, (leaf, path) => {
    if (typeof leaf !== "string" || staysBehind(fields, path)) return;
    // A document is fetched once, and its query is not kept.
    const text = path[0] === "openapi" ? leaf.replace(/\?.*/s, "") : leaf;
    if (/(?<!\$)\$\{env:/.test(text)) throw new Problem(`${pathText(path)} holds the value of a variable`);
    if (text.includes("${secret:") && slotAt(fields, path)) throw new Problem(`${pathText(path)} holds a secret`);
  });
}

/** The version that subscribers get, and the revision to store for it. A `Problem` says why there can be none. */
export function marketVersionOf(
  { catalog, outbound }: Exporting,
  { resource, kind, version, written, spec }: Original,
): { market: MarketVersion; draft: Draft } {
  try {
    if (!kind.forMarket) throw new Problem("it can be reached only with its publisher's credentials");
    const theirs = kind.forMarket(spec);
    refuseWhatWouldTravel(written.fields);
    const inside = written.addresses.flatMap((each) => URL.parse(each) ?? []).find((url) => outbound.refuses(url));
    if (inside) throw new Problem(`${inside.host} is a private address`);
    const draft = catalog.revisions.draft(resource._id, theirs.spec);
    const { description } = version;
    return { draft, market: { revision: draft.id, description, personal: theirs.personal, needs: written.needs } };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw new Problem(`the ${nounOf(kind.name)} "${resource.name}" cannot go to the Market: ${error.message}`);
  }
}
