// From the model's text to what may be checked, shown on a card and saved.
import type { Asker } from "../../identity/asker.ts";
import { Problem } from "../../runtime/problem.ts";
import { isUrl } from "../../tools/connector/document.ts";
import { squashed } from "../apply/declarations.ts";
import type { Authoring, Entry } from "../authoring/authoring.ts";
import type { Submission } from "../authoring/check.ts";
import { concealed, parseDraft } from "../authoring/draft.ts";
import { newReport } from "../manifests/manifest.ts";
import type { Literal } from "../manifests/secrets.ts";
import { HIDDEN, holdsCredential } from "./pasted.ts";
import { PRIMERS } from "./primers.ts";

export interface Draft {
  /** Its manifest holds no secret. */
  submission: Submission & { manifest: string };
  kind?: string;
  replaced?: Entry;
  /** The URL that checking it would fetch. */
  fetches?: string;
}

export interface Author {
  authoring: Authoring;
  asker: Asker;
}

export const KINDS = [...PRIMERS.keys()];
export const CHANGED = "It has been changed or deleted since you read it. Tell the person, and read it again.";
const STRAY_SECRET = `The draft holds a secret. Take it out everywhere, and write \${secret:name} only where it is sent.`;

/** A header's value is taken for a secret even when it is a plain word, and that may well appear elsewhere. */
const isDistinctive = ({ value, path }: Literal) =>
  value.length >= 8 && (path[0] === "auth" || !/^[a-z ]+$/i.test(value));

async function replacedAt(version: string, { authoring, asker }: Author) {
  const entry = (await authoring.list(asker)).find((each) => each.own && each.version === version);
  if (!entry) throw new Problem(CHANGED);
  return authoring.read(asker, entry.id);
}

/** `replaces` is the version of the person's own resource that the model has read. Nothing is fetched here. */
export async function draftOf(given: string, replaces: string | null | undefined, author: Author): Promise<Draft> {
  const replaced = replaces ? await replacedAt(replaces, author) : undefined;
  const raw = given.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const first = parseDraft(raw, newReport());
  const taken = replaced?.source?.secrets.map(({ name }) => name) ?? [];
  const { text, removed } = first ? concealed(raw, first, taken) : { text: raw, removed: [] };
  const isRepeated = (literal: Literal) => isDistinctive(literal) && text.includes(literal.spelled);
  if (raw.includes(HIDDEN) || holdsCredential(text) || removed.some(isRepeated)) throw new Problem(STRAY_SECRET);

  const fields = parseDraft(text, newReport())?.fields;
  const kind = KINDS.find((each) => squashed(each) === squashed(String(fields?.kind)));
  if (fields && !kind)
    throw new Problem(`\`kind\` must be one of ${KINDS.join(", ")}. For others, the person can use \`/agent create\`.`);
  const openapi = typeof fields?.openapi === "string" ? fields.openapi.trim() : "";
  const [seat, other] = author.asker.seats;
  return {
    submission: {
      manifest: text,
      edits: replaced && { id: replaced.id, version: replaced.version },
      // Its secrets may be typed in a DM, where all of a person's orgs count.
      org: other ? undefined : seat?.org.name,
    },
    kind,
    replaced,
    fetches: isUrl(openapi) ? openapi : undefined,
  };
}
