import { LRUCache } from "lru-cache";
import type { Messenger, Sending } from "../messaging/messenger.ts";
import type { IncomingFile, MessageEvent } from "../messaging/port.ts";
import { unreadable } from "../messaging/unreadable.ts";
import { type Image, type Message, tokensIn } from "../model/model.ts";
import { Problem } from "../runtime/problem.ts";
import { indexOf, search } from "../search/bm25.ts";
import { formatOf, type Hint } from "../tools/document/format.ts";
import { type Document, markedCharsetOf, readDocument } from "../tools/document/read.ts";
import type { Line } from "./recall.ts";

const MOST_FILES = 10;
/** Of the files that were posted earlier in the conversation, the latest few are read again. */
const MOST_EARLIER = 3;
const MEGABYTES = { image: 5, document: 20 };

/** How the images that every provider takes begin. A name or a declared type can lie. */
const SIGNATURES = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };

interface Reading {
  event: MessageEvent;
  lines: Line[];
  /** For all the documents together. */
  tokens: number;
  announce(activity: string): () => void;
}

export interface Attachments {
  /** The message's own. */
  images: Image[];
  /** Every document, and the images from before. */
  attached: (Message & { role: "user" })[];
}

const claimsImage = ({ name, mediaType = "" }: IncomingFile) =>
  /^image\/(?!svg)/.test(mediaType) || /\.(png|jpe?g|gif|webp|heic)$/i.test(name);

function imageIn(bytes: Buffer): Image | undefined {
  const [type] = Object.entries(SIGNATURES).find(([, start]) => start.test(bytes.toString("latin1", 0, 12))) ?? [];
  if (type && bytes.length > MEGABYTES.image * 2 ** 20) throw new Problem(`It is larger than ${MEGABYTES.image} MB.`);
  return type ? { mediaType: `image/${type}`, base64: bytes.toString("base64") } : undefined;
}

/** Platforms give code and logs any type or none: to Discord, `main.ts` is a video. Text has no control bytes before tab. */
function hintFor({ name, mediaType }: IncomingFile, bytes: Buffer): Hint {
  const hint = { name, contentType: mediaType?.split(";")[0] };
  const isText = markedCharsetOf(bytes) || bytes.subarray(0, 4096).every((byte) => byte >= 9);
  return !formatOf(hint) && isText ? { contentType: "text/plain" } : hint;
}

async function contentOf(file: IncomingFile, bytes: Buffer, signal: AbortSignal): Promise<Image | Document> {
  const image = imageIn(bytes);
  if (image) return image;
  if (claimsImage(file)) throw new Problem("It is not a PNG, JPEG, GIF or WebP image.");
  const document = await readDocument(bytes, hintFor(file, bytes), signal);
  if (!document.text.trim()) throw new Problem("It holds no text.");
  return document;
}

/** The whole of a document if it fits. Otherwise the passages that best match the question, and those at its ends. */
function excerptOf({ text, passages }: Document, question: string, tokens: number): string {
  if (tokensIn(text) <= tokens) return text;
  const best = search([indexOf(passages, (passage) => passage.text)], question, passages.length).map(
    ({ item }) => item,
  );
  // A log says what went wrong last.
  const inward = passages.flatMap((passage, at) => [passage, passages.at(-1 - at) ?? passage]);
  const kept = new Set<Document["passages"][number]>();
  let left = tokens;
  for (const passage of new Set([...inward.slice(0, 2), ...best, ...inward])) {
    left -= tokensIn(passage.locator + passage.text);
    if (left < 0) break;
    kept.add(passage);
  }
  const shown = passages
    .filter((passage) => kept.has(passage))
    .map(({ locator, text }) => `[${locator || "…"}]\n${text}`);
  const caveat = `[It is too long to show whole. These are ${kept.size} of its ${passages.length} passages. Say so if that limits your answer.]`;
  return [caveat, ...shown].join("\n\n");
}

export type ReadAttachments = ReturnType<typeof attachmentReader>;

/** Reads the files of a message, and the latest ones before it, which "what does this say?" may be about. */
export function attachmentReader(messenger: Messenger) {
  // Each follow-up reads the thread's documents again.
  const documents = new LRUCache<string, Document>({
    maxSize: 2 ** 24,
    sizeCalculation: ({ text }) => text.length + 1,
  });

  /** A `Problem` names the file, and says why it cannot be read. */
  async function read(file: IncomingFile, { account }: MessageEvent, signal: AbortSignal): Promise<Image | Document> {
    const most = MEGABYTES[claimsImage(file) ? "image" : "document"] * 2 ** 20;
    const { buffer, byteOffset, length } = await messenger
      .on(account)
      .download(file, most, signal)
      .catch((error) => Promise.reject(error instanceof Problem ? error : unreadable(file, "The download failed.")));
    const content = await contentOf(file, Buffer.from(buffer, byteOffset, length), signal).catch((error) =>
      Promise.reject(error instanceof Problem ? unreadable(file, error.message) : error),
    );
    if ("text" in content) documents.set(file.handle, content);
    return content;
  }

  async function readAll(files: IncomingFile[], { event, tokens }: Reading, signal: AbortSignal): Promise<Attachments> {
    const areOwn = files === event.files;
    /** A file from before may have nothing to do with the question, so it need not be readable. */
    const readAgain = async (file: IncomingFile) =>
      documents.get(file.handle) ??
      read(file, event, signal).catch((error) => (error instanceof Problem ? error : Promise.reject(error)));
    const contents = await Promise.all(files.map((file) => (areOwn ? read(file, event, signal) : readAgain(file))));
    signal.throwIfAborted();

    const share = tokens / contents.filter((each) => "text" in each).length;
    const found: Attachments = { images: [], attached: [] };
    for (const [at, each] of contents.entries()) {
      const title = `[The attached file ${JSON.stringify(files[at]?.name)}]`;
      if (each instanceof Problem) found.attached.push({ role: "user", content: `[${each.message}]` });
      else if ("text" in each)
        found.attached.push({ role: "user", content: `${title}\n${excerptOf(each, event.text, share)}` });
      else if (areOwn) found.images.push(each);
      else found.attached.push({ role: "user", content: title, images: [each] });
    }
    return found;
  }

  return async (reading: Reading, { journal, signal }: Sending): Promise<Attachments> => {
    const { event, lines, announce } = reading;
    const own = event.files ?? [];
    if (own.length > MOST_FILES) throw new Problem(`I read up to ${MOST_FILES} files of one message.`);
    const before = lines.filter(({ from, at }) => from !== "self" && at < event.at).flatMap(({ files = [] }) => files);
    const files = own.length > 0 ? own : before.slice(-MOST_EARLIER);
    if (files.length === 0) return { images: [], attached: [] };
    return journal.step("attachments", () => {
      const done = announce("Reading the files");
      return readAll(files, reading, signal).finally(done);
    });
  };
}
