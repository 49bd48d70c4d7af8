import { LRUCache } from "lru-cache";
import { inlineCode, shorten } from "../messaging/markdown/escape.ts";
import type { Messenger, Sending } from "../messaging/messenger.ts";
import type { IncomingFile, MessageEvent } from "../messaging/port.ts";
import { type Image, tokensIn } from "../model/model.ts";
import { Problem } from "../runtime/problem.ts";
import { indexOf, search } from "../search/bm25.ts";
import { type Document, readDocument } from "../tools/document/read.ts";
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
  /** Each as a message for the model. */
  documents: string[];
  images?: Image[];
}

const isImage = ({ name, mediaType = "" }: IncomingFile) =>
  mediaType.startsWith("image/") || /\.(png|jpe?g|gif|webp|heic)$/i.test(name);

function imageOf(bytes: Uint8Array): Image {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const [type] = Object.entries(SIGNATURES).find(([, start]) => start.test(buffer.toString("latin1", 0, 12))) ?? [];
  if (!type) throw new Problem("It is not a PNG, JPEG, GIF or WebP image.");
  return { mediaType: `image/${type}`, base64: buffer.toString("base64") };
}

/** The whole of a document if it fits. Otherwise the passages that best match the question, and then those from its start. */
function excerptOf({ text, passages }: Document, question: string, tokens: number): string {
  if (tokensIn(text) <= tokens) return text;
  const best = search([indexOf(passages, (passage) => passage.text)], question, passages.length).map(
    ({ item }) => item,
  );
  const kept = new Set<Document["passages"][number]>();
  let left = tokens;
  for (const passage of new Set([...passages.slice(0, 1), ...best, ...passages])) {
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

  async function read(file: IncomingFile, { event, tokens }: Reading, signal: AbortSignal): Promise<Image | string> {
    const download = (megabytes: number) => messenger.on(event.account).download(file, megabytes * 2 ** 20, signal);
    if (isImage(file)) return imageOf(await download(MEGABYTES.image));
    const hint = { name: file.name, contentType: file.mediaType?.split(";")[0] };
    const document =
      documents.get(file.handle) ?? (await readDocument(await download(MEGABYTES.document), hint, signal));
    documents.set(file.handle, document);
    if (!document.text.trim()) throw new Problem("It holds no text.");
    return `[The attached file ${JSON.stringify(file.name)}]\n${excerptOf(document, event.text, tokens)}`;
  }

  return async (reading: Reading, { journal, signal }: Sending): Promise<Attachments> => {
    const { event, lines, announce } = reading;
    const own = event.files ?? [];
    if (own.length > MOST_FILES) throw new Problem(`I read up to ${MOST_FILES} files of one message.`);
    const before = lines.filter(({ from, at }) => from !== "self" && at < event.at).flatMap(({ files = [] }) => files);
    const files = own.length > 0 ? own : before.slice(-MOST_EARLIER);
    if (files.length === 0) return { documents: [] };
    const tokens = reading.tokens / Math.max(1, files.filter((file) => !isImage(file)).length);

    /** A file of the message itself must be read. One from before may have nothing to do with the question. */
    function unread({ name }: IncomingFile, error: unknown): string {
      signal.throwIfAborted();
      const why = error instanceof Problem ? error.message : "The download failed.";
      if (own.length > 0) throw new Problem(`I can't read ${inlineCode(shorten(name, 100))}. ${why}`, { cause: error });
      return `[The attached file ${JSON.stringify(name)} could not be read. ${why}]`;
    }

    const contents = await journal.step("attachments", () => {
      const done = announce("Reading the files");
      const all = files.map((file) => read(file, { ...reading, tokens }, signal).catch((error) => unread(file, error)));
      return Promise.all(all).finally(done);
    });
    const images = contents.filter((each) => typeof each !== "string");
    return {
      documents: contents.filter((each) => typeof each === "string"),
      images: images.length > 0 ? images : undefined,
    };
  };
}
