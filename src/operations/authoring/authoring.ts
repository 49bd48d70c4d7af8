import type { Resource } from "../../catalog/resource.ts";
import type { KeptSecrets, Written } from "../../catalog/written.ts";
import type { Asker } from "../../identity/asker.ts";
import { idOf, newId } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import { committer } from "../apply/commit.ts";
import type { Fields } from "../manifests/leaves.ts";
import { unescapeVariables } from "../manifests/parse.ts";
import { withoutSecrets } from "../manifests/secrets.ts";
import type { Operating } from "../operating.ts";
import { examiner, type Submission, type Verdict } from "./check.ts";
import { yamlOf } from "./draft.ts";
import { openDrafts } from "./drafts.ts";
import { planRemoval, type Removal, type Users, usersOf } from "./remove.ts";
import { isShared, knownAs, knownTo, mayRead, owns, refuse, whyKept, whyReadOnly } from "./rights.ts";
import { Conflict, planSave, versionOf } from "./save.ts";

/** A resource, as one person may manage it. */
export interface Entry extends Pick<Resource, "kind" | "name" | "ownerName" | "active"> {
  id: string;
  own: boolean;
  shared: boolean;
  /** A review of it is under way, as far as its owner is told. */
  pending: boolean;
  /** Of the manifest that this person reads. An edit must give it back. */
  version: string;
  /** Why they cannot edit it, if they cannot. */
  readOnly?: string;
  /** Why they cannot delete it, if they cannot. */
  kept?: string;
}

/** It holds no secret. */
export interface Source extends Pick<Written, "addresses" | "files"> {
  text: string;
  /** For a form to show, and to give back as a `Submission`'s manifest. */
  fields: Fields;
  /** It was written as a text, whose comments would be lost if its fields were saved. */
  typed: boolean;
  secrets: { name: string; destinations: string[] }[];
}

export interface Saving extends Verdict {
  saved?: Entry;
  /** Set if someone has saved since the edit began: the version that is there now. */
  conflict?: string;
}

export type Authoring = Awaited<ReturnType<typeof openAuthoring>>;

const versionFor = (asker: Asker, resource: Resource) =>
  owns(asker, resource) ? resource.latest : (resource.reviewed ?? resource.latest);

function entryOf(asker: Asker, resource: Resource): Entry {
  const { _id: id, kind, name, ownerName, active } = resource;
  const rights = {
    own: owns(asker, resource),
    pending: owns(asker, resource) && resource.pending !== undefined,
    readOnly: whyReadOnly(asker, resource),
    kept: whyKept(asker, resource),
  };
  const version = versionOf(versionFor(asker, resource));
  return { id, kind, name, ownerName, active, shared: isShared(resource), version, ...rights };
}

/**
 * How members make, change and delete resources, whatever they do it through. What is wrong with a manifest comes back
 * as data. A `Problem` is thrown when the resource is not there for this person, or is not theirs to change.
 */
export async function openAuthoring(services: Operating) {
  const { catalog, kinds, storage } = services;
  const [commit, examine] = [committer(services), examiner(services)];

  async function judge(asker: Asker, submission: Submission, key: string, carryOut: typeof commit): Promise<Saving> {
    const { edits } = submission;
    const stored = edits && (await knownAs(catalog, asker, edits.id));
    if (stored) refuse(whyReadOnly(asker, stored));
    const id = edits?.id ?? idOf("resource", asker.personId, key);
    const { verdict, sound } = await examine(asker, submission, { id, stored });
    if (!sound) return verdict;
    try {
      return {
        ...verdict,
        saved: entryOf(asker, await carryOut(() => planSave(catalog, asker, { id, edits }, sound))),
      };
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const conflict = error instanceof Conflict ? error.version : undefined;
      return { ...verdict, faults: [{ path: error.path, message: error.message }], conflict };
    }
  }

  async function sourceOf(asker: Asker, resource: Resource): Promise<Source | undefined> {
    const version = versionFor(asker, resource);
    if (!version.written || !mayRead(asker, resource)) return undefined;
    const { fields: written, text, addresses, files } = await catalog.revisions.read<Written>(version.written);
    const kept = version.secrets ? await catalog.revisions.read<KeptSecrets>(version.secrets) : {};
    const secrets = Object.entries(kept).map(([name, { destinations }]) => ({ name, destinations }));
    const fields = withoutSecrets(written, () => "[secret]");
    const typed = text !== undefined;
    return { text: text ?? yamlOf(fields), fields: unescapeVariables(fields), typed, addresses, files, secrets };
  }

  return {
    kinds: kinds.map(({ name }) => name),
    drafts: await openDrafts(storage),

    /** All that a person may know of, with what they may do to each. */
    list: async (asker: Asker): Promise<Entry[]> => (await knownTo(catalog, asker)).map((each) => entryOf(asker, each)),

    /** Its owner reads the latest manifest, and its org's admins the reviewed one. Others get no `source`. */
    async read(asker: Asker, id: string): Promise<Entry & { source?: Source }> {
      const resource = await knownAs(catalog, asker, id);
      return { ...entryOf(asker, resource), source: await sourceOf(asker, resource) };
    },

    /** All that `save` would say, with nothing stored. */
    async check(asker: Asker, submission: Submission): Promise<Omit<Saving, "saved">> {
      const { saved: _, ...verdict } = await judge(asker, submission, newId(), async (plan) => (await plan()).result);
      return verdict;
    },

    /** Creates or edits, unless there are `faults` or `missing` secrets. Repeating it with one `key` creates once. */
    save: (asker: Asker, submission: Submission, key = newId()): Promise<Saving> =>
      judge(asker, submission, key, commit),

    /** What would miss a resource, for someone who may delete it. */
    async users(asker: Asker, id: string): Promise<Users> {
      refuse(whyKept(asker, await knownAs(catalog, asker, id)));
      return (await usersOf(services, asker, id)).users;
    },

    /** One that is in use is removed only if `seen` stands for all its users. Otherwise they are returned. */
    remove: (asker: Asker, id: string, seen?: string): Promise<Removal> =>
      commit(() => planRemoval(services, asker, id, seen)),
  };
}
