import { extname } from "node:path";
import type { Outbound, OutboundResponse } from "../../runtime/outbound.ts";
import { Problem } from "../../runtime/problem.ts";
import { webUrl } from "../connector/manifest.ts";
import { formatOf } from "../document/format.ts";
import { DOCUMENT_MEGABYTES } from "../document/read.ts";
import { checkStatus, documentIn } from "../document/response.ts";
import type { Found } from "./passage.ts";
import { type Sitemap, sitemapIn } from "./sources-sitemap.ts";
import { digestOf } from "./sources-version.ts";

const MOST = { pages: 50_000, sitemaps: 500 };
/** For a source that the operator did not write. */
const MOST_GUARDED = { pages: 1000, sitemaps: 20 };
const TIMEOUT = 60_000;
const GONE = [404, 410];

type Get = (url: URL, signal: AbortSignal, headers?: Record<string, string>) => Promise<OutboundResponse>;

/** `fetched` saves asking again for a page that had to be fetched to learn that it is no sitemap. */
function pageAt(url: URL, get: Get, fetched?: OutboundResponse): Found {
  return {
    id: url.href,
    name: url.href,
    bytes: fetched?.bytes.length,
    async read(version, signal) {
      const [digest, etag, modified] = version?.split("\n") ?? [];
      const conditions = { ...(etag && { "if-none-match": etag }), ...(modified && { "if-modified-since": modified }) };
      const response = fetched ?? (await get(url, signal, conditions));
      const { status, headers, bytes } = response;
      if (GONE.includes(status)) return "gone";
      if (status === 304 && version) return "unchanged";
      checkStatus(response);
      const latest = digestOf(bytes);
      if (latest === digest) return "unchanged";
      const { passages } = await documentIn(response, signal);
      return { version: [latest, headers.etag, headers["last-modified"]].join("\n"), passages };
    },
  };
}

function urlsIn({ locations }: Sitemap, base: URL): string[] {
  return locations.flatMap((location) => {
    const url = location && URL.canParse(location, base.href) ? new URL(location, base).href : "";
    return webUrl.safeParse(url).success ? [url.replace(/#.*/, "")] : [];
  });
}

/** The pages that a sitemap lists, itself or through others. Nothing, if `first` is some other document. */
async function listedPages(
  first: OutboundResponse,
  mustList: boolean,
  most: typeof MOST,
  get: Get,
  signal: AbortSignal,
) {
  const pages = new Set<string>();
  // A set's iterator reaches what is added meanwhile, and each only once, however the indexes refer to each other.
  const sitemaps = new Set([first.url.href]);
  for (const href of sitemaps) {
    const url = new URL(href);
    try {
      const response = href === first.url.href ? first : await get(url, signal);
      checkStatus(response);
      const sitemap = await sitemapIn(response.bytes);
      // A sitemap that is replaced by a login page or an error page has not become a document.
      if (!sitemap && response === first && !mustList) return undefined;
      if (!sitemap) throw new Problem("It is not a sitemap.");
      for (const each of urlsIn(sitemap, response.url)) (sitemap.isIndex ? sitemaps : pages).add(each);
    } catch (error) {
      if (!(error instanceof Problem) || signal.aborted) throw error;
      throw new Problem(`${url.origin}${url.pathname} cannot be read. ${error.message}`);
    }
    if (pages.size > most.pages || sitemaps.size > most.sitemaps) {
      throw new Problem(
        `It lists more than ${most.pages} pages or ${most.sitemaps} sitemaps. Name a part of the site.`,
      );
    }
  }
  return pages;
}

export async function findPages(
  source: URL,
  outbound: Outbound,
  signal: AbortSignal,
  guarded: boolean,
): Promise<Found[]> {
  const limits = { megabytes: DOCUMENT_MEGABYTES, timeout: TIMEOUT };
  const get: Get = (url, signal, headers) =>
    outbound.request({ url, headers, signal, declared: guarded ? [] : [source.origin], ...limits });
  // Only a name that says "sitemap" or XML is fetched to be listed, so any other URL costs one conditional request.
  const mayList = /sitemap/i.test(source.href) || /^\.(xml|gz)$/i.test(extname(source.pathname));
  if (!mayList || formatOf({ url: source.href })) return [pageAt(source, get)];
  const response = await get(source, signal);
  const mustList = /sitemap.*\.(xml|gz)$/i.test(source.pathname);
  const pages = await listedPages(response, mustList, guarded ? MOST_GUARDED : MOST, get, signal);
  return pages ? Array.from(pages, (href) => pageAt(new URL(href), get)) : [pageAt(source, get, response)];
}
