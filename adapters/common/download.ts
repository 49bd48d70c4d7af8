import type { IncomingFile } from "../../src/messaging/port.ts";
import { unreadable } from "../../src/messaging/unreadable.ts";
import { createOutbound, type OutboundResponse } from "../../src/runtime/outbound.ts";
import { Problem } from "../../src/runtime/problem.ts";

const MEGABYTE = 2 ** 20;
const TIMEOUT_MS = 60_000;

export function checkSize(file: Pick<IncomingFile, "name" | "size">, most: number): void {
  if (file.size <= most) return;
  const limit = most < MEGABYTE ? `${most.toLocaleString("en")} bytes` : `${Number((most / MEGABYTE).toFixed(1))} MB`;
  throw unreadable(file, `It is larger than ${limit}.`);
}

/** How a file shows in the text of an earlier message. */
export const withFileNames = (text: string, files: IncomingFile[]): string =>
  [text, ...files.map(({ name }) => `[file: ${name}]`)].filter(Boolean).join("\n");

/** Where a platform keeps its files. */
export interface FileStore {
  platform: string;
  /** Matches the whole of each of its origins. */
  origins: RegExp;
  /** The configured API root, whose origin may serve files too. */
  apiUrl?: string;
  /** They do not follow a redirect to another origin. */
  headers?: Record<string, string>;
  /** What to do when the store will not hand a file over. */
  remedy: string;
}

/** The file itself may be a web page, but then it has the size that the platform gave. */
const isOtherPage = ({ headers, bytes }: OutboundResponse, { size }: IncomingFile): boolean =>
  bytes.length !== size &&
  (/^text\/html/i.test(headers["content-type"] ?? "") || /^\s*<(!doctype )?html/i.test(bytes.toString("utf8", 0, 100)));

export function downloader({ platform, origins, apiUrl, headers, remedy }: FileStore) {
  const outbound = createOutbound([]);

  return async (file: IncomingFile, address: string, most: number, signal: AbortSignal): Promise<Uint8Array> => {
    checkSize(file, most);
    const url = URL.parse(address);
    if (!url || !(origins.test(url.origin) || url.origin === URL.parse(apiUrl ?? "")?.origin))
      throw unreadable(file, `It is not stored in ${platform}. Upload the file itself.`);
    const limits = { megabytes: most / MEGABYTE, timeout: TIMEOUT_MS, signal };
    const response = await outbound.request({ url, headers, declared: [url.origin], ...limits }).catch((error) => {
      signal.throwIfAborted();
      throw error instanceof Problem ? unreadable(file, error.message) : error;
    });
    const { status } = response;
    if (status === 404 || status === 410)
      throw unreadable(file, "It was deleted, or its link has expired. Send it again.");
    if (status === 401 || status === 403) throw unreadable(file, `${platform} refused it. ${remedy}`);
    if (status !== 200) throw unreadable(file, `${platform} answered HTTP ${status}. Try again in a moment.`);
    if (isOtherPage(response, file)) throw unreadable(file, `${platform} sent a login page in its place. ${remedy}`);
    return response.bytes;
  };
}
