// From what a person or a builder wrote to a manifest that holds no secret.
import { isDeepStrictEqual } from "node:util";
import { isPair, parseAllDocuments, stringify, visit } from "yaml";
import { type Fields, mapFields, valueAt } from "../manifests/leaves.ts";
import { type Manifest, newReport, type Report } from "../manifests/manifest.ts";
import { escapeVariables, parseManifests } from "../manifests/parse.ts";
import { type Literal, namer, PLACEHOLDER, placeholderFor, withoutSecrets } from "../manifests/secrets.ts";

export const MANIFEST_KILOBYTES = 256;
const FILE = { source: "", shown: "manifest" };

/** Fields as a person would write them. */
export const yamlOf = (fields: Fields): string => stringify(fields, { lineWidth: 0, aliasDuplicateObjects: false });

/** Fields whose texts mean just what they say. */
export const manifestOf = (fields: Fields): string =>
  yamlOf(mapFields(fields, (leaf) => (typeof leaf === "string" ? escapeVariables(leaf) : leaf)));

/** The one manifest in a text that the operator did not write. */
export function parseDraft(text: string, report: Report): Manifest | undefined {
  const fault = (message: string) => report.faultAt(FILE.shown, message);
  if (Buffer.byteLength(text) > MANIFEST_KILOBYTES * 1024) return fault(`larger than ${MANIFEST_KILOBYTES} KB`);
  const [manifest, second] = parseManifests(text, FILE, undefined, report);
  if (second) return report.fault(second, [], "send one manifest at a time, starting with those that others name");
  if (!manifest && report.faults.length === 0) fault("it is empty. It starts with a line such as `kind: Agent`");
  return manifest;
}

/**
 * The text with a placeholder for each secret that was written out, and with its comments. None gets a name that is
 * `taken`, or the earlier secret of that name would pass for the new one.
 */
export function concealed(text: string, { written }: Manifest, taken: string[]): { text: string; removed: Literal[] } {
  const nameFor = namer([...taken, ...Array.from(text.matchAll(PLACEHOLDER), ([, name = ""]) => name)]);
  const names = new Map<string, string>();
  const removed: Literal[] = [];
  const fields = withoutSecrets(written, (literal) => {
    const { name, value } = literal;
    removed.push(literal);
    names.set(
      value,
      names.get(value) ??
        nameFor(
          name
            .toLowerCase()
            .replace(/[^\w-]/g, "_")
            .slice(0, 32),
        ),
    );
    return placeholderFor(names.get(value) ?? "");
  });
  if (removed.length === 0) return { text, removed };

  const documents = parseAllDocuments(text, { merge: true });
  for (const document of documents) {
    // By value and not by path, since an alias or a merge leads to a value that is written elsewhere.
    visit(document, {
      Scalar(role, scalar, ancestors) {
        const pair = ancestors.at(-1);
        const isAt = ({ path }: Literal) =>
          scalar.value === valueAt(written, path) && (scalar.anchor || !isPair(pair) || `${pair.key}` === path.at(-1));
        const literal = role === "key" ? undefined : removed.find(isAt);
        if (literal) scalar.value = valueAt(fields, literal.path);
      },
    });
  }
  const kept = documents.map((document) => document.toString({ lineWidth: 0 })).join("");
  // Losing comments is better than keeping a secret that was spelled in some way which the search missed.
  return { text: isDeepStrictEqual(parseDraft(kept, newReport())?.written, fields) ? kept : yamlOf(fields), removed };
}
