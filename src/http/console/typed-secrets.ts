import type { Fields } from "../../operations/manifests/leaves.ts";
import type { Wanted } from "../../operations/manifests/placeholders.ts";
import { type Literal, withoutSecrets } from "../../operations/manifests/secrets.ts";
import { pathText } from "../../runtime/problem.ts";

/**
 * The `missing` secrets that were written out in `fields`, by name. The editor is a form, where a message is not, so
 * they need not be typed again. Where a key holds several, which is which cannot be told, and they are left to be asked.
 */
export function secretsTypedIn(fields: Fields, missing: Wanted[]): [name: string, value: string][] {
  const literals: Literal[] = [];
  withoutSecrets(fields, (literal) => {
    literals.push(literal);
    return "";
  });
  const standsAt = (key: string) => (wanted: Wanted) => wanted.paths.some((path) => pathText(path) === key);
  return literals.flatMap(({ path, value }): [string, string][] => {
    const [wanted, other] = missing.filter(standsAt(pathText(path)));
    return wanted && !other ? [[wanted.name, value]] : [];
  });
}
