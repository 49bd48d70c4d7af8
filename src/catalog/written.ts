import type { Upload } from "./uploads.ts";

/** Stands among the addresses for a URL that is known only once a workflow runs. */
export const ANY_ADDRESS = "any public address";

/** A version as its author wrote it: what an editor starts from, and what a reviewer reads. */
export interface Written {
  /**
   * The manifest, with its variables unexpanded. One from chat holds no secret. An operator may have typed one in, so
   * show theirs only through `withoutSecrets`.
   */
  fields: Record<string, unknown>;
  /** The same with its comments and layout, if it came from chat as a text. */
  text?: string;
  /** Everywhere that it reaches, without credentials or queries. */
  addresses: string[];
  /** The ids of the resources that it names. */
  needs: string[];
  files: Upload[];
}

/** What the `${secret:…}` placeholders of a version stand for, by name, and the only places where each may go. */
export type KeptSecrets = Record<string, { value: string; destinations: string[] }>;

/** What stands for a resource in the revisions that hold its manifests and secrets, rather than its specs. */
export const papersOf = (resourceId: string): string => `${resourceId}/written`;
