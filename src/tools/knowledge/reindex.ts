import { basename } from "node:path";
import type { Embedder } from "../../model/embeddings.ts";
import { isUrl } from "../connector/document.ts";
import { embedPassages } from "./embed.ts";
import { ingest, type Listing } from "./ingest.ts";
import type { Source } from "./kind.ts";
import { type Pass, reasonFor } from "./pass.ts";
import type { Found } from "./passage.ts";
import { publish } from "./publish.ts";
import type { Trouble } from "./store.ts";

export type FindDocuments = (source: Source, signal: AbortSignal) => Promise<Found[]>;

/** How much of a knowledge base's local sources is worth waiting for at start. */
const SMALL = { bytes: 10 * 1024 * 1024, documents: 1000 };
/** A long pass lets searches see what it has so far this often. */
const PUBLISH_EVERY_MS = 15_000;

/** People in chat read this, so it has neither a path on the host nor a URL's query. */
function labelOf(location: string): string {
  if (!isUrl(location)) return basename(location);
  const { origin, pathname } = new URL(location);
  return origin + pathname;
}

/** The query of a URL in a manifest may hold a key, unlike those that a sitemap publishes. */
const withoutKeys = (found: Found, location: string): Found =>
  isUrl(location) && found.id === new URL(location).href ? { ...found, name: labelOf(location) } : found;

const bytesIn = ({ found }: Listing) => found.reduce((sum, { bytes = 0 }) => sum + bytes, 0);

function smallOnes(listings: Listing[]): Listing[] {
  let [bytes, documents] = [0, 0];
  return listings
    .toSorted((a, b) => bytesIn(a) - bytesIn(b))
    .filter((listing) => {
      if (bytes + bytesIn(listing) > SMALL.bytes || documents + listing.found.length > SMALL.documents) return false;
      bytes += bytesIn(listing);
      documents += listing.found.length;
      return true;
    });
}

/** Brings the index up to date with `sources`. Calls `started` once the small local ones can be searched. */
export async function readSources(sources: Source[], find: FindDocuments, pass: Pass, started: () => Promise<void>) {
  const troubles: Trouble[] = [];
  const listed = new Set<string>();
  let publishedAt = Date.now();

  async function list(some: Source[]): Promise<Listing[]> {
    const listings: Listing[] = [];
    for (const source of some) {
      const { key, location } = source;
      try {
        // A document that two sources hold belongs to the first.
        const found = (await find(source, pass.signal)).filter(({ id }) => !listed.has(id) && listed.add(id));
        pass.progress.total += found.length;
        listings.push({ source: key, found: found.map((each) => withoutKeys(each, location)) });
      } catch (error) {
        troubles.push({ name: labelOf(location), reason: reasonFor(error, pass), source: key });
      }
    }
    return listings;
  }

  async function publishIfDue() {
    if (Date.now() - publishedAt < PUBLISH_EVERY_MS) return;
    await publish(pass);
    publishedAt = Date.now();
  }

  async function read(listings: Listing[]) {
    for (const listing of listings) await ingest(listing, pass, publishIfDue);
    await publish(pass);
  }

  await pass.store.documents.deleteMany({ base: pass.base, source: { $nin: sources.map(({ key }) => key) } });
  const local = await list(sources.filter(({ location }) => !isUrl(location)));
  const small = smallOnes(local);
  await read(small);
  await started();
  const remote = await list(sources.filter(({ location }) => isUrl(location)));
  const rest = [...local.filter((listing) => !small.includes(listing)), ...remote];
  if (rest.length > 0) await read(rest);
  return troubles;
}

/** Makes the index searchable by meaning too. If the server fails, it stays searchable by words. */
export async function addMeaning(embedder: Embedder, pass: Pass): Promise<Trouble[]> {
  try {
    await embedPassages(embedder, pass);
  } catch (error) {
    return [{ name: `the embedding model ${embedder.model}`, reason: reasonFor(error, pass) }];
  }
  await publish(pass, embedder.model);
  return [];
}
