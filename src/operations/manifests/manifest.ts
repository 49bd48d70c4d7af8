import type { z } from "zod";
import { readKeys } from "../../catalog/read-keys.ts";
import { type KeyPath, Problem, pathText } from "../../runtime/problem.ts";

/** One document of a manifest file. */
export interface Manifest {
  /** The file's absolute path. */
  source: string;
  fields: Record<string, unknown>;
  /** The fields before variables and secrets were put in. */
  written: Record<string, unknown>;
  /** `file:line` of a key, or of the nearest one above it that exists. */
  locate(path: KeyPath): string;
}

export interface Fault {
  /** `file:line`, or only a file. */
  where: string;
  path: KeyPath;
  message: string;
}

const MOST_SHOWN = 50;

export const faultText = ({ where, path, message }: Fault): string =>
  `${[where, pathText(path)].filter(Boolean).join(" ")}: ${message}`;

export type Report = ReturnType<typeof newReport>;

/** Gathers every fault of an apply, so that the operator sees them all at once. `heard` is told of each too. */
export function newReport(outcome = "Nothing was applied.", heard?: (fault: Fault) => void) {
  const faults: Fault[] = [];
  const warnings: Fault[] = [];
  const lineOf = (manifest: Manifest, path: KeyPath, message: string) => ({
    where: manifest.locate(path),
    path,
    message,
  });

  function add(fault: Fault): undefined {
    faults.push(fault);
    heard?.(fault);
  }
  const fault = (manifest: Manifest, path: KeyPath, message: string) => add(lineOf(manifest, path, message));

  return {
    faults,
    warnings,
    fault,
    faultAt: (where: string, message: string) => add({ where, path: [], message }),
    warn: (manifest: Manifest, path: KeyPath, message: string) => void warnings.push(lineOf(manifest, path, message)),
    /** What `work` returns, or nothing if it throws a `Problem`, which is reported at `path`. */
    attempt<T>(manifest: Manifest, path: KeyPath, work: () => T): T | undefined {
      // Each miss searches every name for a hint, which nobody would be shown.
      if (faults.length > MOST_SHOWN) return undefined;
      try {
        return work();
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        return fault(manifest, path, error.message);
      }
    },
    stopIfFaulty() {
      if (faults.length === 0) return;
      const more = faults.length > MOST_SHOWN ? ["… and more."] : [];
      throw new Problem([...new Set(faults.slice(0, MOST_SHOWN).map(faultText)), ...more, outcome].join("\n"));
    },
  };
}

/** The manifest's fields as `schema` reads them, or nothing if there are faults to report. */
export function checked<Schema extends z.ZodObject>(
  schema: Schema,
  manifest: Manifest,
  report: Report,
  fields = manifest.fields,
  known?: string[],
): z.output<Schema> | undefined {
  return readKeys(schema, fields, (message, path) => report.fault(manifest, path, message), known);
}
