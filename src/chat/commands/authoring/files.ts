import type { IncomingFile } from "../../../messaging/port.ts";
import { MANIFEST_KILOBYTES } from "../../../operations/authoring/draft.ts";
import { FILE_MEGABYTES } from "../../../operations/authoring/save.ts";
import { Problem } from "../../../runtime/problem.ts";
import { whyUnreadable } from "../../../runtime/text-file.ts";
import { KNOWLEDGE_BASE } from "../../../tools/knowledge/kind.ts";
import type { Request } from "../command.ts";
import { itemsIn, MANIFEST, sheetFor } from "./forms.ts";
import type { Pending } from "./pending.ts";

const MANIFEST_FILE = /\.(ya?ml|json)$/i;
const API_DOCUMENT = /^\W*(openapi|swagger)["']?\s*:\s*["']?\d[\d.]*["']?\s*(,|$)/m;

export const mayBeManifest = ({ name }: IncomingFile): boolean => MANIFEST_FILE.test(name);

async function download({ chat, asker }: Request, file: IncomingFile, signal: AbortSignal): Promise<Uint8Array> {
  try {
    return await chat.messenger.on(asker.account).download(file, FILE_MEGABYTES.each * 2 ** 20, signal);
  } catch (error) {
    throw error instanceof Problem ? new Problem(`${file.name}: ${error.message}`) : error;
  }
}

async function textOf(request: Request, file: IncomingFile, signal: AbortSignal): Promise<string> {
  const bytes = await download(request, file, signal);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (error) {
    throw new Problem(`${file.name}: ${whyUnreadable(error)}`);
  }
}

/** Of the files that were sent, the one that holds the form's long text. The others are named by a manifest. */
async function textAmong(request: Request, { sheet }: Pending, signal: AbortSignal) {
  const { files } = request;
  const candidates = sheet === MANIFEST && files.some(mayBeManifest) ? files.filter(mayBeManifest) : files;
  const read = await Promise.all(candidates.map(async (file) => ({ file, text: await textOf(request, file, signal) })));
  const [found, other] = read.filter(({ text }) => sheet !== MANIFEST || !API_DOCUMENT.test(text));
  if (other) throw new Problem(`Send one of ${found?.file.name} and ${other.file.name} at a time.`);
  if (found && Buffer.byteLength(found.text) > MANIFEST_KILOBYTES * 1024)
    throw new Problem(`${found.file.name} is larger than ${MANIFEST_KILOBYTES} KB.`);
  return found;
}

/** Takes in the files that came with a request. `retyped` says that the long text was changed in the form too. */
export async function withFiles(request: Request, pending: Pending, retyped: boolean, signal: AbortSignal) {
  const { typed, sheet } = pending;
  const names = request.files.map(({ name }) => name);
  const files = [...pending.files.filter(({ name }) => !names.includes(name)), ...request.files];
  if (new Set(names).size < names.length) throw new Problem("Two of these files have one name. Rename one.");
  if (sheet === KNOWLEDGE_BASE) {
    const sources = itemsIn([typed.sources, ...names].join("\n")).join("\n");
    return { ...pending, files, typed: { ...typed, sources } };
  }
  const { field = "" } = sheetFor(sheet).long ?? {};
  const isNamed = (name: string) => sheet === MANIFEST && typed[field]?.includes(name);
  const found = await textAmong(
    { ...request, files: request.files.filter(({ name }) => !isNamed(name)) },
    pending,
    signal,
  );
  if (!found) return { ...pending, files };
  if (retyped) throw new Problem(`You typed a text and sent ${found.file.name} too. Give only one of them.`);
  return { ...pending, files: files.filter((file) => file !== found.file), typed: { ...typed, [field]: found.text } };
}

/** The bytes of the files that a draft names. */
export async function filesOf(request: Request, { files, typed }: Pending, signal: AbortSignal) {
  const named = files.filter(({ name }) => (typed.sources ?? typed[MANIFEST])?.includes(name));
  if (named.reduce((sum, { size }) => sum + size, 0) > FILE_MEGABYTES.resource * 2 ** 20)
    throw new Problem(`Its files come to more than ${FILE_MEGABYTES.resource} MB.`);
  return Promise.all(named.map(async (file) => ({ name: file.name, bytes: await download(request, file, signal) })));
}
