import { createContext, use } from "react";
import type { Fault, Path, Resource, Schema } from "../contract.ts";
import type { Variable } from "../document/variables.ts";
import type { Scraps } from "./use-scraps.ts";

/** What every field of a form shares. */
export interface Form {
  manifest: unknown;
  readOnly: boolean;
  faults: Fault[];
  resources: Resource[];
  scraps: Scraps;
  /** Undefined removes the key or the item. */
  set(path: Path, value: unknown): void;
  rename(path: Path, name: string): void;
  variablesAt(path: Path): Variable[];
}

export const FormContext = createContext<Form | undefined>(undefined);

export function useForm(): Form {
  const form = use(FormContext);
  if (!form) throw new Error("A field needs a FormContext");
  return form;
}

export interface ControlProps {
  label: string;
  schema: Schema;
  path: Path;
  value: unknown;
  /** Undefined when it has been emptied. */
  onChange(value: unknown): void;
}

/** `selfApproval` reads `Self approval`. */
export const labelOf = (key: string): string =>
  /^(url|sql|id|kb)$/.test(key)
    ? key.toUpperCase()
    : key.charAt(0).toUpperCase() + key.slice(1).replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
