// Files that people send. Their links are signed, take no token, and last about a day.
import { Routes } from "discord.js";
import { z } from "zod";
import type { IncomingFile, Platform } from "../../src/messaging/port.ts";
import { downloader } from "../common/download.ts";
import type { Api } from "./api.ts";
import { type Attachment, attachmentsOf, type Message, message } from "./message.ts";

/** A form's upload has no message. */
const handle = z.object({
  id: z.string(),
  url: z.string(),
  on: z.object({ channel: z.string(), id: z.string() }).optional(),
});
type Handle = z.infer<typeof handle>;

/** Discord strips all but ASCII from `filename`, and then keeps the name, without its extension, in `title`. */
function nameOf({ filename, title }: Attachment): string {
  const extension = /\.\w+$/.exec(filename)?.[0] ?? "";
  return title ? title + (title.endsWith(extension) ? "" : extension) : filename;
}

export const incoming = (file: Attachment, on?: Handle["on"]): IncomingFile => ({
  name: nameOf(file),
  size: file.size,
  mediaType: file.content_type?.split(";")[0],
  handle: JSON.stringify({ id: file.id, url: file.url, on } satisfies Handle),
});

export const filesOf = (said: Message): IncomingFile[] =>
  attachmentsOf(said).map((file) => incoming(file, { channel: said.channel_id, id: said.id }));

/** `ex` is in seconds, in hexadecimal. */
const hasExpired = (url: string): boolean =>
  Number.parseInt(URL.parse(url)?.searchParams.get("ex") ?? "", 16) * 1000 <= Date.now();

export function downloads(api: Api, apiUrl: string | undefined): Pick<Platform, "download"> {
  const origins = /^https:\/\/(cdn\.discordapp\.com|media\.discordapp\.net)$/;
  const fetchFile = downloader({ platform: "Discord", origins, apiUrl, remedy: "Send it again." });

  /** Reading a message signs its links anew. If that fails, the old link's own failure says what to do. */
  async function linkTo({ id, url, on }: Handle): Promise<string> {
    if (!on || !hasExpired(url)) return url;
    const said = await api.get(Routes.channelMessage(on.channel, on.id), message).catch(() => undefined);
    return (said && attachmentsOf(said).find((file) => file.id === id)?.url) ?? url;
  }

  return {
    download: async (file, most, signal) =>
      fetchFile(file, await linkTo(handle.parse(JSON.parse(file.handle))), most, signal),
  };
}
