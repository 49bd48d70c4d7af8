import { literal } from "../runtime/literal.ts";
import { closest, Problem } from "../runtime/problem.ts";

/**
 * The `names` that a manifest's `only` or `reads` picks, where `*` stands for any text. A pattern that picks nothing
 * is an error, since a typo there would quietly change what the model may do.
 */
export function picked(key: string, patterns: string[], names: string[]): Set<string> {
  return new Set(
    patterns.flatMap((pattern, at) => {
      const literals = pattern.split(/\*+/).map(literal);
      const shape = new RegExp(`^${literals.join(".*")}$`);
      const matches = names.filter((name) => shape.test(name));
      if (matches.length > 0) return matches;
      const near = closest(pattern, names, 3).join(", ");
      throw new Problem(`"${pattern}" matches nothing. The closest names are: ${near}.`, { path: [key, at] });
    }),
  );
}
