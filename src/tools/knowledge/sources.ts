import { isAbsolute } from "node:path";
import type { Outbound } from "../../runtime/outbound.ts";
import type { Found } from "./passage.ts";
import { findFiles } from "./sources-files.ts";
import { findPages } from "./sources-web.ts";

/**
 * What a source holds: the absolute path of a file or a folder, or the URL of a document or a sitemap. The list is
 * whole, or a `Problem` is thrown, since whatever is missing from it would be taken for deleted.
 */
export function findDocuments(
  source: string,
  outbound: Outbound,
  signal: AbortSignal,
  guarded = false,
): Promise<Found[]> {
  return isAbsolute(source) ? findFiles(source, signal) : findPages(new URL(source), outbound, signal, guarded);
}
