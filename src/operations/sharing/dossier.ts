// What a review shows. It is made from manifests, which hold placeholders where the secrets go.
import { agentKind } from "../../agent/kind.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import { nounOf } from "../../catalog/kind.ts";
import { joinsEveryTurn } from "../../catalog/tickets.ts";
import type { Written } from "../../catalog/written.ts";
import type { Org } from "../../identity/org.ts";
import type { Attachment } from "../../messaging/card.ts";
import { codeBlock, inlineCode } from "../../messaging/markdown/escape.ts";
import type { ConnectorSpec } from "../../tools/connector/spec.ts";
import { spelledOut } from "../../tools/write.ts";
import { yamlOf } from "../authoring/draft.ts";
import { titleOf } from "../authoring/rights.ts";
import { withoutSecrets } from "../manifests/secrets.ts";
import { readershipText } from "./audiences.ts";
import type { Part } from "./proposal.ts";

/** The action of the button that sends an admin a review's files. */
export const SEND_FILES = "reviewFiles";
/** Characters that go into messages. More go as files. */
const LONGEST_SHOWN = 5000;

export interface Dossier {
  /** Markdown: what is shared, with whom, and all in it that deserves a second look. */
  summary: string;
  /** The manifests as Markdown, unless they are too long. */
  manifests?: string;
  /** The same as files, each with all of its addresses. */
  files: Attachment[];
  uploads: Written["files"];
}

const listOf = (words: unknown[]) => words.map((word) => inlineCode(spelledOut(String(word)))).join(", ");

function pointsOf({ resource: { kind }, proposed: { version, market } }: Part, { fields, addresses, files }: Written) {
  const { answers = [], secrets, personal } = version;
  const reads = [fields.reads ?? []].flat();
  const points = [
    addresses.length > 0 && `It reaches ${listOf(addresses)}.`,
    files.length > 0 && `It holds ${listOf(files.map(({ name }) => name))}.`,
    secrets && `**Its owner's stored secrets are used for everyone who uses it** in this org.`,
    personal && "Each person connects their own account.",
    market?.personal && !personal && "Subscribers connect their own accounts, and get none of its secrets.",
    /^owner$/i.test(String(fields.runAs).trim()) &&
      "**It runs with its owner's rights and connections**, whoever starts it.",
    fields.writable === true && "**It can be written to.**",
    reads.length > 0 && `**No confirmation is asked** for ${listOf(reads)}.`,
    answers.includes("public") && "**It may be answered from in any channel**, in front of people who cannot see it.",
    answers.length > 0 &&
      !answers.includes("public") &&
      `**It may be answered from in the open** in ${listOf(answers)}.`,
    joinsEveryTurn(kind) && "It joins every turn of those who get it, whichever agent answers.",
    market &&
      kind === agentKind.name &&
      "Subscribers are never shown its instructions, but **a model can still recite them**.",
    market && kind !== agentKind.name && "Any member of any org here can subscribe, and so learn what it holds.",
  ];
  return points.filter((point) => typeof point === "string");
}

/** A name in a manifest does not say whose resource it means, nor who has that. With its owner's rights, that matters. */
async function usesOf(catalog: Catalog, org: Pick<Org, "name">, { needs }: Written, parts: Part[]): Promise<string[]> {
  const others = needs.filter((id) => !parts.some(({ resource }) => resource._id === id));
  const orgId = parts[0]?.resource.orgId;
  return (await catalog.find({ _id: { $in: others } })).map((needed) => {
    const readers = readershipText(org, { audiences: needed.sharedWith, market: false });
    const whose = titleOf({ kind: needed.kind, name: `${needed.ownerName}/${needed.name}` });
    return `It uses ${whose}, ${needed.orgId === orgId ? `which is for ${readers}` : "from the Market"}.`;
  });
}

async function pageOf(catalog: Catalog, org: Pick<Org, "name">, part: Part, parts: Part[]) {
  const { revisions } = catalog;
  const { resource, proposed } = part;
  const { version, sharedWith, market } = proposed;
  const written = await revisions.read<Written>(version.written ?? "");
  const fields = withoutSecrets(written.fields, () => "[secret]");
  let manifest = yamlOf({ ...fields, description: version.description || undefined });
  if (fields.openapi) {
    // A model reads the document's words, and the document may since have changed where it was fetched from.
    const { actions, definitions } = await revisions.read<ConnectorSpec>(version.revision);
    manifest += `---\n# What was read from its document\n${yamlOf({ actions, definitions })}`;
  }
  manifest = spelledOut(manifest);
  const readers = readershipText(org, { audiences: sharedWith, market: market !== undefined });
  const reaches = written.addresses.map((address) => `# Reaches ${address}\n`).join("");
  const name = `${nounOf(resource.kind)} ${resource.name}`.replace(/[^\p{L}\p{N}]+/gu, "-");
  return {
    head: `- ${titleOf(resource)}, for ${readers}.`,
    points: [...pointsOf(part, written), ...(await usesOf(catalog, org, written, parts))],
    manifest,
    file: { name: `${name}.yaml`, bytes: Buffer.from(reaches + manifest) },
    uploads: written.files,
  };
}

export async function dossierOf(catalog: Catalog, org: Pick<Org, "name">, parts: Part[]): Promise<Dossier> {
  const pages = await Promise.all(parts.map((part) => pageOf(catalog, org, part, parts)));
  const summaryWithin = (longest: number) =>
    pages
      .map(({ head, points }) => [
        head,
        ...points.map((point) => (point.length > longest ? "Its file has more." : point)),
      ])
      .map((words) => words.join(" "))
      .join("\n");
  const manifests = pages.map(({ manifest }) => codeBlock(manifest.trimEnd(), "yaml")).join("\n\n");
  const whole = summaryWithin(Number.POSITIVE_INFINITY);
  return {
    summary: whole.length <= LONGEST_SHOWN ? whole : summaryWithin(LONGEST_SHOWN / 10),
    manifests: whole.length + manifests.length <= LONGEST_SHOWN ? manifests : undefined,
    files: pages.map(({ file }) => file),
    uploads: pages.flatMap(({ uploads }) => uploads),
  };
}
