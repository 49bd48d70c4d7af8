import { type Compiler, declaredOrigins } from "../../../catalog/kind.ts";
import { Problem } from "../../../runtime/problem.ts";
import { webUrl } from "../../../tools/connector/manifest.ts";
import { percentEncode } from "../../../tools/connector/styles.ts";
import { parse } from "../../template/parse.ts";
import type { Renderer } from "../../template/render.ts";
import type { Text } from "../../template/schema.ts";

/** Stands for an empty value until the path is checked. No encoded value can hold it. */
const EMPTY = "\0";

/** The origin that `url` spells out. A URL that is one whole `{{ … }}` has none. */
function literalOrigin({ source }: Text): string | undefined {
  if (parse(source).whole) return undefined;
  const [origin] = /^https?:\/\/[^/?#{}\\\s]+(?=[/?#]|$)/i.exec(source.trim()) ?? [];
  if (origin && webUrl.safeParse(origin).success) return new URL(origin).origin;
  throw new Problem(
    "expected http:// or https:// and a host written out, with no credentials, or else one whole {{ … }}",
    { path: ["url"] },
  );
}

export interface Reach {
  /** Set when the manifest spells it out. */
  origin?: string;
  /** As in `OutboundRequest`. */
  declared: string[];
}

/** Where a node's `url` may lead. */
export function reachOf(url: Text, compiler: Compiler): Reach {
  const origin = literalOrigin(url);
  compiler.reaches(origin, ["url"]);
  return { origin, declared: declaredOrigins(origin ? [origin] : [], compiler) };
}

/** For the audit log. */
export const hostOf = ({ origin }: Reach): string => (origin ? new URL(origin).host : "a URL from the run's data");

/** A URL whose values each stay within their own path segment or query value. */
export function filledUrl(url: Text, render: Renderer): URL {
  const filled = render.text(url, { escape: (text) => percentEncode(text) || EMPTY }).trim();
  const segments = filled.replace(/[?#].*/s, "").split("/");
  if (segments.some((segment) => segment && /^(\.|%2e){0,2}$/i.test(segment.replaceAll(EMPTY, "")))) {
    throw new Problem('A part of the URL\'s path is empty, "." or "..", so nothing was sent.');
  }
  return new URL(filled.replaceAll(EMPTY, ""));
}

/** A URL that is data from end to end. */
export function givenUrl(url: Text, render: Renderer): URL {
  const { data } = webUrl.safeParse(render.text(url).trim());
  if (!data) throw new Problem("The URL must start with http:// or https:// and hold no credentials.");
  return new URL(data);
}
