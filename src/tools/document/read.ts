import { setImmediate as breathe } from "node:timers/promises";
import { messageOf, Problem } from "../../runtime/problem.ts";
import type { Passage } from "../knowledge/passage.ts";
import { type Block, type Content, markdownOf } from "./block.ts";
import { passagesOf } from "./chunk.ts";
import { type Format, formatNames, formatOf, type Hint } from "./format.ts";
import { readDocx } from "./formats/docx.ts";
import { readHtml, withoutLinks } from "./formats/html.ts";
import { readMarkdown } from "./formats/markdown.ts";
import { readPdf } from "./formats/pdf.ts";
import { readCsv, readXlsx } from "./formats/sheet.ts";

export const DOCUMENT_MEGABYTES = 50;
const MOST_CHARACTERS = 20_000_000;
const PASSAGES_AT_A_TIME = 200;

export interface Document {
  title?: string;
  /** All of it, as Markdown. */
  text: string;
  passages: Passage[];
}

export function checkSize(bytes: number): void {
  if (bytes > DOCUMENT_MEGABYTES * 2 ** 20) throw new Problem(`It is larger than ${DOCUMENT_MEGABYTES} MB. Split it.`);
}

/** Excel's "Unicode text" and what PowerShell redirects are UTF-16, and start with its byte order mark. */
const MARKED: Record<string, string> = { "255,254": "UTF-16LE", "254,255": "UTF-16BE" };
export const markedCharsetOf = (bytes: Uint8Array): string | undefined => MARKED[bytes.subarray(0, 2).join()];

function textOf(bytes: Uint8Array, { contentType = "" }: Hint): string {
  const charset = markedCharsetOf(bytes) ?? /charset="?([\w-]+)/i.exec(contentType)?.[1] ?? "UTF-8";
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Problem(`It is not ${charset} text. Save it again as UTF-8.`);
  }
}

const readers: Record<Format, (bytes: Uint8Array, signal: AbortSignal, hint: Hint) => Promise<Content>> = {
  text: async (bytes, _, hint) => ({ blocks: [{ kind: "text", text: textOf(bytes, hint).trimEnd() }] }),
  Markdown: async (bytes, signal, hint) => readMarkdown(textOf(bytes, hint), signal),
  HTML: async (bytes, signal, hint) => readHtml(textOf(bytes, hint), signal, hint.url),
  CSV: async (bytes, signal, hint) => readCsv(textOf(bytes, hint), signal),
  PDF: readPdf,
  DOCX: readDocx,
  XLSX: readXlsx,
};

const unlinked = (block: Block): Block => ({
  ...block,
  text: withoutLinks(block.text),
  ...(block.kind === "table" && { header: withoutLinks(block.header) }),
});

/** Fails with the signal's reason, or with a `Problem` that calls the document "it", for the caller to name. */
export async function readDocument(bytes: Uint8Array, hint: Hint, signal: AbortSignal): Promise<Document> {
  signal.throwIfAborted();
  const format = formatOf(hint);
  if (!format) throw new Problem(`It is not of a type that can be read: ${formatNames.join(", ")}.`);
  checkSize(bytes.length);
  const content = await readers[format](bytes, signal, hint).catch((error) => {
    signal.throwIfAborted();
    if (error instanceof Problem) throw error;
    throw new Problem(`It is unreadable as ${format}, and may be damaged: ${messageOf(error).slice(0, 200)}`);
  });
  const text = content.blocks.map(markdownOf).join("\n\n");
  if (text.length > MOST_CHARACTERS) throw new Problem("It holds more than 20 million characters. Split it.");

  const blocks = format === "HTML" ? content.blocks.map(unlinked) : content.blocks;
  const passages: Passage[] = [];
  for (const passage of passagesOf(blocks)) {
    if (passages.push(passage) % PASSAGES_AT_A_TIME > 0) continue;
    await breathe();
    signal.throwIfAborted();
  }
  const title = content.title || blocks.find((block) => block.kind === "heading" && block.depth === 1)?.text;
  return { ...(title && { title }), text, passages };
}
