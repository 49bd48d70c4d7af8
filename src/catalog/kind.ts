import type { z } from "zod";
import type { KeyPath } from "../runtime/problem.ts";
import type { UploadDraft } from "./uploads.ts";

/** What a kind may ask while its manifest is being checked. */
export interface Compiler {
  /** The operator wrote it. Nobody else may name a command, a path or a private address. */
  operator: boolean;
  /** The folder that the operator's relative paths start from. */
  folder: string;
  /** What was typed into forms. A kind cannot tell these from the text around them. */
  secrets?: string[];
  /** A file to keep with the resource: the operator's by its path, and anyone else's by the name it was uploaded under. */
  file(name: string): Promise<UploadDraft>;
  /**
   * Notes an address for reviewers, or with no `url` that any may be reached. One that is plainly private is reported
   * at `path`, unless the operator wrote it.
   */
  reaches(url: string | undefined, path: KeyPath): void;
  /** The id of a resource that this one names. An unknown name is reported at `path`. */
  reference(kind: string, name: string, path: KeyPath): string;
  /** The principal that a member's name, an account, a group or a role stands for in this resource's org. */
  principal(word: string, path: KeyPath): string;
  /** Once everything is compiled, has `check` look at a referenced resource. A `Problem` is reported at `path`. */
  inspect<Spec>(id: string, path: KeyPath, check: (spec: Spec) => void): void;
  /** Fails the apply, but lets the check go on and find more. */
  fault(message: string, path: KeyPath): void;
  /** Tells the operator of something that was left out, without failing the apply. */
  warn(message: string, path: KeyPath): void;
}

export interface Compiled<Spec> {
  /** Plain JSON, and the same for the same input. It is stored encrypted, so it may hold secrets. */
  spec: Spec;
  /** Serves when the manifest has no `description`. */
  description?: string;
  /** It is reached with each person's own credential, and so is a private source everywhere. */
  personal?: boolean;
}

/** A kind of resource. The catalog stores its spec and never looks inside. */
export interface Kind<Spec = unknown, Keys extends z.ZodObject = z.ZodObject> {
  name: string;
  /** The manifest's keys, besides those that every resource has. A strict object. */
  keys: Keys;
  /** Throws a `Problem` with the `path` of the key at fault. */
  compile(manifest: z.output<Keys>, compiler: Compiler): Promise<Compiled<Spec>>;
  /**
   * What a subscriber in another org gets: the spec without its publisher's credentials, people, channels or leave to
   * reach private addresses. A `Problem` says why there can be none. A kind without this cannot be listed.
   */
  forMarket?(spec: Spec): Omit<Compiled<Spec>, "description">;
}

/** The origins that a resource may reach though they are private: those that the operator wrote in its manifest. */
export const declaredOrigins = (urls: string[], { operator }: Pick<Compiler, "operator">): string[] =>
  operator ? [...new Set(urls.map((url) => new URL(url).origin))] : [];

/** `KnowledgeBase` reads `knowledge base`. */
export const nounOf = (kind: string): string =>
  kind
    .replace(/(?<=.)[A-Z]/g, " $&")
    .toLowerCase()
    .replace("mcp", "MCP");
