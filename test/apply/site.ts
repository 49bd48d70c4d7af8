// An operator's folder of manifests and an empty database, with no bot running.
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { personAsViewer } from "../../src/catalog/visibility.ts";
import { openCore } from "../../src/cli/core.ts";
import { identifier } from "../../src/identity/asker.ts";
import { configFrom } from "../../src/runtime/config.ts";
import { newDatabase, recordingLog } from "../support/database.ts";

export const member = (name, ...accounts) => ({
  name,
  accounts: accounts.length > 0 ? accounts : [`slack:U0${name.toUpperCase()}`],
});
export const org = (fields = {}) => ({
  kind: "Org",
  name: "acme",
  spaces: ["slack:T0ACME"],
  members: [member("alice"), member("bob")],
  ...fields,
});
export const skill = (name, fields = {}) => ({ kind: "Skill", name, content: "Do it well.", ...fields });
export const lines = ({ changes }) => changes.map(({ what, kind, name }) => `${what} ${kind} ${name}`);

/** Everyone on Slack is a full member, and everyone on Discord is in the server. */
const platforms = {
  profile: async (name) => ({
    name,
    standing: name.startsWith("slack:") ? "staff" : "visitor",
    admin: false,
    groups: [],
  }),
  home: async () => undefined,
};

export async function openSite(extraEnv = {}) {
  const config = configFrom({ ...newDatabase(), ...extraEnv });
  const openProcess = () => openCore(config, {}, recordingLog().log);
  const [core, folder] = await Promise.all([openProcess(), mkdtemp(join(tmpdir(), "deputy-"))]);
  const { db } = core.storage;
  const collections = async () => (await db.collections()).sort((a, b) => (a.namespace < b.namespace ? -1 : 1));
  const identify = identifier(core.directory, platforms);

  const site = {
    ...{ core, folder, openProcess, identify },
    /** Takes text, bytes or a list of documents, and returns the file's path. */
    async write(name, content) {
      const path = join(folder, name);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, Array.isArray(content) ? JSON.stringify(content) : content);
      return path;
    },
    apply: async (content, options = {}) => core.apply([await site.write("all.yaml", content)], options),
    /** The message that an apply is refused with, without the folder's path. */
    refusal: (applying) =>
      applying.then(
        () => "it was applied",
        ({ message }) => message.replaceAll(`${folder}/`, ""),
      ),
    /** The names that an account sees in a channel of a space, or what it is there if not a member. */
    async seenBy(account, space = "slack:T0ACME") {
      const identity = await identify(account, { space, channel: "slack:C0ANY", direct: false });
      if (identity.is !== "member") return identity.is;
      return (await core.catalog.visible(personAsViewer(identity.asker))).map(({ name }) => name);
    },
    /** Without the time at which this process last said that it holds the key. */
    dump: async () =>
      JSON.stringify(
        await Promise.all((await collections()).map((each) => each.find().project({ seenAt: 0 }).toArray())),
      ),
    /** Far cheaper than a new database with its indexes. */
    async empty() {
      const data = (await collections()).filter(({ collectionName }) => collectionName !== "meta");
      await Promise.all(data.map((each) => each.deleteMany()));
      await rm(folder, { recursive: true, force: true });
    },
    async close() {
      await core.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
  return site;
}
