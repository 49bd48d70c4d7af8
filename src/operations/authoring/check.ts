import type { Resource } from "../../catalog/resource.ts";
import { servedTo } from "../../catalog/stub.ts";
import { personAsViewer, visibleTo } from "../../catalog/visibility.ts";
import type { KeptSecrets, Written } from "../../catalog/written.ts";
import type { Asker, Seat } from "../../identity/asker.ts";
import { platformOf } from "../../identity/org.ts";
import { nameKey } from "../../runtime/ids.ts";
import { scrubberOf } from "../../runtime/outbound-secrets.ts";
import { type KeyPath, Problem } from "../../runtime/problem.ts";
import type { ConnectorSpec } from "../../tools/connector/spec.ts";
import { type Author, type CompiledVersion, compileVersion } from "../apply/compile.ts";
import { declarationsIn, ORG_KIND, type ResourceDeclaration, squashed } from "../apply/declarations.ts";
import { resourceFinder, rosterOf } from "../apply/names.ts";
import { isPlainName } from "../manifests/files.ts";
import type { Fields } from "../manifests/leaves.ts";
import { type Fault, type Manifest, newReport, type Report } from "../manifests/manifest.ts";
import { filled, originOf, secretsFor, type Wanted, wantedIn } from "../manifests/placeholders.ts";
import { SHARING_KEYS } from "../manifests/schemas.ts";
import type { Operating } from "../operating.ts";
import { seatOf } from "../seats.ts";
import { concealed, manifestOf, parseDraft } from "./draft.ts";

export interface Submission {
  /** YAML or JSON, or the fields themselves. */
  manifest: string | Fields;
  /** For an edit: the resource, and the `version` that `read` gave. */
  edits?: { id: string; version: string };
  /** For someone who is in several orgs, unless the manifest says. */
  org?: string;
  /** What `${secret:name}` stands for. It must come from a form, never from a message or a model. */
  secrets?: Record<string, string>;
  /** Files that the manifest names. An edit keeps those that it still names. */
  files?: { name: string; bytes: Uint8Array }[];
}

export interface Remark {
  path: KeyPath;
  /** Of `Verdict.text`, where there is one. */
  line?: number;
  message: string;
}

/** Nothing in it is a secret. */
export interface Verdict {
  /** The manifest, with a placeholder for each secret that was written out. Absent if it could not be parsed. */
  text?: string;
  faults: Remark[];
  warnings: Remark[];
  /** The secrets that must be typed before it can be saved. */
  missing: Wanted[];
  addresses: string[];
}

export interface Examined {
  verdict: Verdict;
  /** Set if it can be saved. */
  sound?: { declared: ResourceDeclaration; compiled: CompiledVersion; seat: Seat };
}

/** The resource that is being made or edited. */
export interface Subject {
  id: string;
  stored?: Resource;
}

const STARTS_PRIVATE = "what you make is yours and starts private. Take this key out, and share it after a review";

const serversOf = ({ baseUrl, actions }: ConnectorSpec) =>
  [...new Set([baseUrl, ...actions.flatMap((action) => action.baseUrl ?? [])])].map((url) => originOf(new URL(url)));

function refuseSharing(manifest: Manifest, report: Report): void {
  const { fields } = manifest;
  if (squashed(String(fields.kind)) === squashed(ORG_KIND))
    report.fault(manifest, ["kind"], "only the operator can define an org");
  for (const key of SHARING_KEYS) {
    const harmless = key === "org" || (key === "visibility" && nameKey(String(fields[key])) === "private");
    if (key in fields && !harmless) report.fault(manifest, [key], STARTS_PRIVATE);
  }
}

function seatFor(asker: Asker, named: unknown, stored?: Resource): Seat {
  const home = asker.seats.find(({ org }) => org._id === stored?.orgId);
  return seatOf(home ? { ...asker, seats: [home] } : asker, named === undefined ? undefined : String(named));
}

/** Checks what a member has written, by the path that an apply takes and with none of the operator's privileges. */
export function examiner({ catalog, directory, kinds, messenger, outbound }: Operating) {
  const { revisions, uploads } = catalog;

  async function earlierOf({ latest }: Resource) {
    const written = latest.written ? await revisions.read<Written>(latest.written) : undefined;
    return { ...written, secrets: latest.secrets ? await revisions.read<KeptSecrets>(latest.secrets) : {} };
  }

  /** A run that nobody started speaks there for its owner, so it must be somewhere that they could speak. */
  async function maySpeakIn(channel: string, asker: Asker, { org }: Seat): Promise<boolean> {
    const [bound, accounts] = await Promise.all([directory.orgAt({ channel }), directory.accountsOf(asker.personId)]);
    if (bound && bound._id !== org._id) return false;
    const there = accounts.filter((account) => platformOf(account) === platformOf(channel));
    return (await Promise.all(there.map((account) => messenger.find(channel)?.sees(account, channel)))).some(Boolean);
  }

  async function authorOf(asker: Asker, seat: Seat, sent: Submission["files"] = [], kept: Written["files"] = []) {
    const { org } = seat;
    const [visible, people] = await Promise.all([
      catalog.find(visibleTo(personAsViewer({ ...asker, seats: [seat] }))),
      directory.peopleIn([org._id]),
    ]);
    // What they subscribe to in the Market is another org's, and can be named like the rest.
    const find = resourceFinder(visible.map((resource) => ({ ...resource, orgId: org._id })));
    const roster = rosterOf([org], people);
    const author: Author = {
      operator: false,
      folder: "",
      find: (kind, name) => find(kind, name, org, asker.personId),
      principal: (word) => roster.principal(org, word),
      barredFrom: outbound.refuses,
      async file(name) {
        if (!isPlainName(name))
          throw new Problem("only the operator can name a path. Upload the file, or give a URL with https://");
        const [fresh, old] = [sent.findLast((file) => file.name === name), kept.find((file) => file.name === name)];
        if (fresh) return fresh.bytes;
        if (old) return uploads.read(old.id);
        throw new Problem(`no file "${name}" was uploaded. A URL starts with https://`);
      },
    };
    return { author, visible };
  }

  async function examine(asker: Asker, submission: Submission, subject: Subject, carry = true): Promise<Examined> {
    const { manifest: given, secrets: typed = {} } = submission;
    const { id, stored } = subject;
    const report = newReport();
    const raw = (typeof given === "string" ? given : manifestOf(given)).replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
    const earlier = stored && (await earlierOf(stored));
    const first = parseDraft(raw, newReport());
    const { text, removed } = first
      ? concealed(raw, first, Object.keys(earlier?.secrets ?? {}))
      : { text: raw, removed: [] };
    const manifest = parseDraft(text, report);
    const wanted = manifest ? wantedIn(manifest, report) : [];
    const secrets = secretsFor(wanted, typed, (carry && earlier?.secrets) || {});
    const missing = wanted.filter(({ name }) => !Object.hasOwn(secrets, name));

    function verdictOf(addresses: string[] = []): Verdict {
      const scrub = scrubberOf(Object.values(secrets).map(({ value }) => value));
      const remark = ({ where, path, message }: Fault): Remark => {
        const line = typeof given === "string" ? Number(where.split(":")[1]) || undefined : undefined;
        return { path, line, message: scrub(message) };
      };
      // A document cannot be fetched with a stand-in for its key.
      const counts = ({ path }: Fault) =>
        path[0] !== "openapi" || !missing.some(({ paths }) => paths.flat().includes("openapi"));
      const [faults, warnings] = [report.faults.filter(counts).map(remark), report.warnings.map(remark)];
      return { text: manifest && text, faults, warnings, missing, addresses };
    }
    if (!manifest) return { verdict: verdictOf() };

    for (const { path } of removed) report.warn(manifest, path, "a secret was written here, and has been taken out");
    refuseSharing(manifest, report);
    const seat = report.attempt(manifest, ["org"], () => seatFor(asker, manifest.fields.org ?? submission.org, stored));
    const isOrg = report.faults.some(({ path }) => path[0] === "kind");
    const [declared] = isOrg ? [] : declarationsIn([filled(manifest, secrets, report)], kinds, report).resources;
    if (!declared || !seat) return { verdict: verdictOf() };

    const { author, visible } = await authorOf(asker, seat, submission.files, earlier?.files);
    const wording = { text: typeof given === "string" ? text : undefined, secrets };
    const compiled = await compileVersion(declared, id, { ...author, ...wording }, { catalog, report });
    for (const { id, look } of compiled?.inspections ?? []) {
      const named = visible.find(({ _id }) => _id === id);
      if (named) look(await revisions.read<never>(servedTo(personAsViewer(asker), named).version.revision));
    }
    const { channel } = declared.own;
    if (typeof channel === "string" && !(await maySpeakIn(channel, asker, seat)))
      report.fault(manifest, ["channel"], "name a channel of this org that you and I are both in");

    if (compiled && declared.kind.name === "Connector") {
      // A document names servers that the manifest does not, and can move them while the manifest stays the same.
      const now = serversOf(await revisions.read(compiled.version.revision, compiled.drafts[0]));
      const before = stored?.kind === declared.kind.name ? serversOf(await revisions.read(stored.latest.revision)) : [];
      if (carry && earlier && Object.keys(secrets).length > 0 && now.some((origin) => !before.includes(origin)))
        return examine(asker, submission, subject, false);
      for (const each of missing.filter(({ paths }) => paths.some(([key]) => key !== "openapi")))
        each.destinations = [...new Set([...now, ...each.destinations])];
    }
    const verdict = verdictOf(compiled?.written.addresses);
    const isSound = compiled && report.faults.length + missing.length === 0;
    return { verdict, sound: isSound ? { declared, compiled, seat } : undefined };
  }

  return (asker: Asker, submission: Submission, subject: Subject) => examine(asker, submission, subject);
}
