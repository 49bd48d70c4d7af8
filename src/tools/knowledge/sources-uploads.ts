import type { Uploads } from "../../catalog/uploads.ts";
import { readDocument } from "../document/read.ts";
import type { Source } from "./kind.ts";
import type { Found } from "./passage.ts";

/** A file that was sent in chat. Other bytes make another source, so it is read once. */
export const uploadAt = (name: string, { id, size }: NonNullable<Source["upload"]>, uploads: Uploads): Found => ({
  id: `${id}/${name}`,
  name,
  bytes: size,
  async read(version, signal) {
    if (version === id) return "unchanged";
    const { passages } = await readDocument(await uploads.read(id), { name }, signal);
    return { version: id, passages };
  },
});
