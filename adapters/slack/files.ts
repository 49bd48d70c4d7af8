// Files that people send.
import { z } from "zod";
import type { IncomingFile, Platform } from "../../src/messaging/port.ts";
import { unreadable } from "../../src/messaging/unreadable.ts";
import { downloader } from "../common/download.ts";
import type { SlackApi } from "./api.ts";
import { cached } from "./cached.ts";

const word = z.string().optional().catch(undefined);

export const slackFile = z.object({
  id: word,
  name: word,
  mimetype: word,
  size: z.number().catch(0),
  url_private: word,
  mode: word,
  file_access: word,
});
export type SlackFile = z.infer<typeof slackFile>;

const REMEDY = "The Slack app needs the scope files:read, which `deputy doctor` checks.";

/** A deleted file stays on its message as a tombstone. */
export const incoming = (files: SlackFile[] = []): IncomingFile[] =>
  files
    .filter(({ mode }) => mode !== "tombstone")
    .map(({ name = "unnamed", size, mimetype, url_private = "" }) => ({
      name,
      size,
      mediaType: mimetype || undefined,
      handle: url_private,
    }));

/** In a Slack Connect channel a file arrives as little more than its id. */
export function fileReader(api: SlackApi) {
  const details = cached(async (file) => slackFile.parse((await api.files.info({ file })).file), 1000);
  const whole = (file: SlackFile) =>
    file.id && file.file_access === "check_file_info" ? details.get(file.id).catch(() => file) : file;
  return async (files: SlackFile[] = []): Promise<IncomingFile[]> => incoming(await Promise.all(files.map(whole)));
}

export function downloads(botToken: string, apiUrl: string | undefined): Pick<Platform, "download"> {
  const fetchFile = downloader({
    platform: "Slack",
    origins: /^https:\/\/files(-origin)?\.slack(-gov)?\.com$/,
    apiUrl,
    headers: { authorization: `Bearer ${botToken}` },
    remedy: REMEDY,
  });
  return {
    async download(file, most, signal) {
      if (!file.handle) throw unreadable(file, `Slack gave no link to it. ${REMEDY}`);
      return fetchFile(file, file.handle, most, signal);
    },
  };
}
