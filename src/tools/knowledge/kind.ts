import { resolve } from "node:path";
import { z } from "zod";
import type { Compiler, Kind } from "../../catalog/kind.ts";
import { duration } from "../../runtime/duration.ts";
import { idOf } from "../../runtime/ids.ts";
import { type KeyPath, Problem } from "../../runtime/problem.ts";
import { isUrl } from "../connector/document.ts";
import { formatNames, formatOf } from "../document/format.ts";

export const KNOWLEDGE_BASE = "KnowledgeBase";

export interface Source {
  /** Stands for it in the index, which unlike a spec is not encrypted. */
  key: string;
  /** An absolute path, a URL, or the name of an upload. */
  location: string;
  upload?: { id: string; size: number };
  /** The operator did not write this URL, so it cannot be a private address. */
  guarded?: boolean;
}

export interface KnowledgeSpec {
  sources: Source[];
  /** In milliseconds. */
  refresh?: number;
}

const source = z
  .string()
  .trim()
  .min(1, "expected a path or a URL")
  .refine((text) => !isUrl(text) || /^https?:/i.test(text), "only http and https URLs can be read")
  .refine((text) => !isUrl(text) || URL.canParse(text), "this is not a valid URL");

const keys = z.strictObject({
  sources: z.array(source).min(1, "give at least one file, folder or URL"),
  refresh: duration.refine((ms) => ms >= 1000, "at least 1s").optional(),
});

/** For knowledge bases that the operator did not write. */
const [MOST_SOURCES, SHORTEST_REFRESH] = [100, 3_600_000];

async function sourceAt(typed: string, path: KeyPath, compiler: Compiler): Promise<Source | undefined> {
  const { operator, folder } = compiler;
  if (isUrl(typed)) {
    compiler.reaches(typed, path);
    return { key: idOf(typed), location: typed, guarded: !operator || undefined };
  }
  if (operator) return { key: idOf(resolve(folder, typed)), location: resolve(folder, typed) };
  try {
    const { id, size, name } = await compiler.file(typed);
    if (!formatOf({ name })) throw new Problem(`${name} is not of a type that can be read: ${formatNames.join(", ")}`);
    return { key: idOf(id, name), location: name, upload: { id, size } };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    compiler.fault(error.message, path);
  }
}

export const knowledgeKind: Kind<KnowledgeSpec, typeof keys> = {
  name: KNOWLEDGE_BASE,
  keys,
  forMarket: (spec) => ({ spec }),
  async compile({ sources, refresh }, compiler) {
    if (!compiler.operator && sources.length > MOST_SOURCES)
      throw new Problem(`at most ${MOST_SOURCES}. A sitemap's URL brings a whole site`, { path: ["sources"] });
    if (!compiler.operator && refresh && refresh < SHORTEST_REFRESH) compiler.fault("at least 1h", ["refresh"]);
    const found = new Map<string, Source>();
    for (const [at, typed] of sources.entries()) {
      const source = await sourceAt(typed, ["sources", at], compiler);
      if (source) found.set(source.key, source);
    }
    return { spec: { sources: [...found.values()], refresh } };
  },
};
