import { useMemo, useState } from "react";
import { stringify } from "yaml";
import type { Fault, Path } from "../contract.ts";
import { dataOf, valueAt } from "../document/data.ts";

/** YAML as it was typed into a field. It counts for as long as the manifest holds the value that it `standsFor`. */
export interface Scrap {
  path: Path;
  text: string;
  standsFor: string;
  /** Why it is not in the manifest yet. */
  error?: string;
}

export type Scraps = ReturnType<typeof useScraps>;

export const yamlOf = (value: unknown): string =>
  value === undefined || value === ""
    ? ""
    : stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).replace(/\n$/, "");

/** Tells a key of a deleted node from that of the node that took its place. */
function placeOf(manifest: unknown, path: Path): string {
  const holder = valueAt(manifest, path.slice(0, -1));
  return JSON.stringify([path, holder !== undefined, yamlOf(dataOf(holder).id)]);
}

/** Kept above the forms, so that half-typed YAML outlives a look at another node, and is listed as a problem. */
export function useScraps(manifest: unknown) {
  const [all, setAll] = useState(new Map<string, Scrap>());
  return useMemo(() => {
    const current = new Map(
      [...all].filter(
        ([place, { path, standsFor }]) =>
          place === placeOf(manifest, path) && standsFor === yamlOf(valueAt(manifest, path)),
      ),
    );
    return {
      at: (path: Path) => current.get(placeOf(manifest, path)),
      keep: (scrap: Scrap) => setAll(new Map(current).set(placeOf(manifest, scrap.path), scrap)),
      faults: [...current.values()].flatMap(({ path, error }): Fault[] =>
        error ? [{ path, message: `Not applied yet. ${error}` }] : [],
      ),
    };
  }, [all, manifest]);
}
