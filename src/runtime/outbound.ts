import { lookup } from "node:dns/promises";
import { addAbortListener } from "node:events";
import { promisify } from "node:util";
import { brotliDecompress, unzip } from "node:zlib";
import type { Dispatcher, FormData } from "undici";
import { addressGuard, evidentAddress, portOf, privateAddress } from "./address.ts";
import { type Fetch, requestOf, responseOf } from "./outbound-fetch.ts";
import { poolOf, Unreached } from "./outbound-pool.ts";
import type { Scrub } from "./outbound-secrets.ts";
import { messageOf, Problem } from "./problem.ts";

const MEGABYTE = 1024 * 1024;
const DEFAULTS = { timeout: 30_000, megabytes: 10 };
const MOST_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const COMMON_HEADERS = { "user-agent": "Deputy", "accept-encoding": "gzip, br" };
const INFLATERS = new Map([
  ["gzip", promisify(unzip)],
  ["deflate", promisify(unzip)],
  ["br", promisify(brotliDecompress)],
]);

export interface OutboundRequest {
  url: URL;
  method?: string;
  /** With lower-case names. None of them follows a redirect to another origin. */
  headers?: Record<string, string>;
  body?: string | FormData;
  /** Origins that the operator's own manifest names for this resource. They may be private. */
  declared?: string[];
  /** Knows the request's secrets, so that a redirect cannot carry one to another origin in its URL. */
  scrub?: Scrub;
  /** In milliseconds, for all hops and the whole body. */
  timeout?: number;
  /** The largest response, once decompressed. */
  megabytes?: number;
  signal?: AbortSignal;
}

export interface OutboundResponse {
  /** Where the redirects, if any, ended. */
  url: URL;
  redirected: boolean;
  status: number;
  headers: Record<string, string>;
  bytes: Buffer;
}

/** The way out to any address that a resource, a document or a model supplies. */
export interface Outbound {
  /** Resolves for any status. It fails with the signal's reason or a `Problem` that names no more than the host. */
  request(request: OutboundRequest): Promise<OutboundResponse>;
  /**
   * For a library that wants a `fetch`. It has the same guard, redirects and failures, but the body is streamed and
   * only the caller's signal limits the time.
   */
  fetcher(declared: string[], scrub?: Scrub): Fetch;
  /** Whether the guard is sure to refuse a URL. Most names are judged only when they are dialled. */
  refuses(url: URL): boolean;
  /** An address of the URL's host that the guard allows, for a client that makes its own connection and dials just that. */
  resolve(url: URL): Promise<{ address: string; port: number }>;
  close(): Promise<void>;
}

/** The last hop's response, with its body still to be read. */
type Arrival = Omit<OutboundResponse, "bytes"> & Pick<Dispatcher.ResponseData, "body">;

const failureOf = (error: unknown, { host }: URL): Problem =>
  error instanceof Problem ? error : new Problem(`The request to ${host} failed: ${messageOf(error)}.`);

function redirect(from: OutboundRequest, status: number, location: string): OutboundRequest {
  const refusal = (what: string) => new Problem(`${from.url.host} redirected ${what}, so it was not followed.`);
  if (!URL.canParse(location, from.url.href)) throw refusal("to an invalid URL");
  const url = new URL(location, from.url);
  const { "content-type": _, ...bodiless } = from.headers ?? {};
  const becomesGet = (status === 303 && from.method !== "HEAD") || (status === 302 && from.method === "POST");
  const next = becomesGet ? { ...from, url, method: "GET", headers: bodiless, body: undefined } : { ...from, url };
  if (url.origin === from.url.origin) return next;
  if (next.body !== undefined) throw refusal("the request's body to another origin");
  if (from.scrub && from.scrub(url.href) !== url.href) throw refusal("a secret to another origin");
  return { ...next, headers: {} };
}

async function bytesOf(body: Dispatcher.ResponseData["body"], encoding = "", megabytes: number): Promise<Buffer> {
  const maxOutputLength = megabytes * MEGABYTE;
  const tooLarge = () => new Problem(`The response is larger than ${megabytes} MB. Ask for less at a time.`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxOutputLength) throw tooLarge();
    chunks.push(chunk);
  }
  const inflate = INFLATERS.get(encoding.toLowerCase());
  if (!inflate || size === 0) return Buffer.concat(chunks);
  return inflate(Buffer.concat(chunks), { maxOutputLength }).catch((error) => {
    throw error instanceof RangeError ? tooLarge() : error;
  });
}

export function createOutbound(allowedHosts: string[]): Outbound {
  const permits = addressGuard(allowedHosts);
  const allows = (url: URL, address: string) => permits({ host: url.hostname, address, port: portOf(url) });
  // Two pools, so that a connection to a declared address never serves a resource that did not declare it.
  const guarded = poolOf(permits);
  const trusted = poolOf(() => true);

  async function follow(request: OutboundRequest, signal: AbortSignal, hops = 0): Promise<Arrival> {
    const { url, method = "GET", body, declared = [] } = request;
    if (!/^https?:$/.test(url.protocol)) throw new Unreached("Only http and https URLs can be fetched.");
    const { statusCode: status, ...response } = await (declared.includes(url.origin) ? trusted : guarded).request({
      origin: url.origin,
      path: url.pathname + url.search,
      method,
      headers: { ...COMMON_HEADERS, ...request.headers },
      body,
      signal,
    });
    const headers = Object.fromEntries(
      Object.entries(response.headers).map(([name, value]) => [name, [value].flat().join(", ")]),
    );
    if (!REDIRECTS.has(status) || !headers.location) {
      return { url, redirected: hops > 0, status, headers, body: response.body };
    }
    await response.body.dump();
    if (hops === MOST_REDIRECTS) throw new Problem(`${url.host} redirected more than ${MOST_REDIRECTS} times.`);
    return follow(redirect(request, status, headers.location), signal, hops + 1).catch((error) => {
      // This hop did arrive, whatever became of the next.
      throw error instanceof Unreached ? new Problem(`${url.host} redirected the request. ${error.message}`) : error;
    });
  }

  async function whole(request: OutboundRequest, signal: AbortSignal): Promise<OutboundResponse> {
    const { body, ...head } = await follow(request, signal);
    const bytes = await bytesOf(body, head.headers["content-encoding"], request.megabytes ?? DEFAULTS.megabytes);
    return { ...head, bytes };
  }

  return {
    async request(request) {
      const { url, signal, timeout = DEFAULTS.timeout } = request;
      signal?.throwIfAborted();
      const ending = new AbortController();
      const timer = setTimeout(() => ending.abort(new Problem(`${url.host} did not answer in time.`)), timeout);
      const listener = signal && addAbortListener(signal, () => ending.abort(signal.reason));
      try {
        // undici notices an abort only once it has a connection.
        return await unlessAborted(whole(request, ending.signal), ending.signal);
      } catch (error) {
        ending.signal.throwIfAborted();
        throw failureOf(error, url);
      } finally {
        clearTimeout(timer);
        listener?.[Symbol.dispose]();
      }
    },
    fetcher: (declared, scrub) => async (address, init) => {
      const request = await requestOf(address, init);
      const signal = init?.signal ?? new AbortController().signal;
      try {
        const arrival = await unlessAborted(follow({ ...request, declared, scrub }, signal), signal);
        return responseOf(arrival, DEFAULTS.megabytes * MEGABYTE);
      } catch (error) {
        signal.throwIfAborted();
        throw failureOf(error, request.url);
      }
    },
    refuses(url) {
      const address = evidentAddress(url);
      return address !== undefined && !allows(url, address);
    },
    async resolve(url) {
      const found = await lookup(url.hostname.replace(/^\[|\]$/g, ""), { all: true, order: "ipv4first" });
      const allowed = found.find(({ address }) => allows(url, address));
      if (!allowed) throw new Unreached(privateAddress(url));
      return { address: allowed.address, port: portOf(url) };
    },
    async close() {
      await Promise.all([guarded.destroy(), trusted.destroy()]);
    },
  };
}

/** Stops waiting for `work` when `signal` aborts. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    void work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}
