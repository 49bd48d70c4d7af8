// The tools that check a draft and save it.
import { z } from "zod";
import { nounOf } from "../../catalog/kind.ts";
import type { Sending } from "../../messaging/messenger.ts";
import { idOf } from "../../runtime/ids.ts";
import { Problem, pathText } from "../../runtime/problem.ts";
import { type Origins, type Tool, toolOf } from "../../tools/tool.ts";
import type { Saving } from "../authoring/authoring.ts";
import type { Remark } from "../authoring/check.ts";
import type { Wanted } from "../manifests/placeholders.ts";
import { type Author, CHANGED, type Draft, draftOf } from "./draft.ts";

/** Gives the person a form for the secrets that a draft lacks. Submitting it saves the draft, under `key`. */
export type AskForSecrets = (
  waiting: Draft["submission"] & { key: string; wanted: Wanted[] },
  sending: Sending,
) => Promise<void>;

const draftKeys = z.object({
  manifest: z.string().describe("The whole manifest, in YAML"),
  replaces: z.string().nullish().describe("To change a resource: the version that read_manifest gave"),
});
const [checkDraft, saveDraft] = [toolOf("check_draft", draftKeys), toolOf("save_draft", draftKeys)];

const MOST_REMARKS = 20;
const FORM_SENT =
  "Not saved yet. The person now has a button, Type the secrets, and submitting its form saves this. Tell them so.";

function linesOf(heading: string, remarks: Remark[]): string[] {
  const lines = remarks.slice(0, MOST_REMARKS).map(({ line, path, message }) => {
    const where = [line && `line ${line}`, pathText(path)].filter(Boolean).join(" ");
    return `- ${where && `${where}: `}${message}`;
  });
  return lines.length > 0 ? [heading, ...lines] : [];
}

function stopIfFaulty({ faults, conflict }: Saving): void {
  if (conflict) throw new Problem(CHANGED);
  if (faults.length > 0) throw new Problem(linesOf("The draft has faults, and nothing was saved.", faults).join("\n"));
}

function reportOn({ warnings, missing, addresses }: Saving): string {
  const lines = [
    "The draft is sound.",
    addresses.length > 0 && `It reaches: ${addresses.join(", ")}`,
    missing.length > 0 && `A form will ask for these secrets: ${missing.map(({ name }) => name).join(", ")}`,
    ...linesOf("Warnings:", warnings),
  ];
  return lines.filter(Boolean).join("\n");
}

export function writingTools(author: Author, askForSecrets: AskForSecrets): Tool[] {
  const { authoring, asker } = author;
  const fetched = new Set<string | undefined>();
  /** A URL that the model composed could carry what it has read to any server. */
  const needsYes = ({ fetches }: Draft, origins: Origins) =>
    fetches !== undefined && !fetched.has(fetches) && !origins.wasGiven(fetches);

  async function check({ submission }: Draft): Promise<Saving> {
    const verdict = await authoring.check(asker, submission);
    stopIfFaulty(verdict);
    return verdict;
  }

  async function save({ submission }: Draft, sending: Sending): Promise<string> {
    const { runId, key: step } = sending.journal.address("");
    const key = idOf(runId, step);
    const saving = await authoring.save(asker, submission, key);
    stopIfFaulty(saving);
    const { saved, missing: wanted, warnings } = saving;
    if (!saved) return askForSecrets({ ...submission, key, wanted }, sending).then(() => FORM_SENT);
    const reach = saved.shared ? "Others keep the reviewed version until this is reviewed." : "Only they can use it.";
    return [`Saved the ${nounOf(saved.kind)} ${saved.name}. ${reach}`, ...linesOf("Warnings:", warnings)].join("\n");
  }

  return [
    checkDraft("Finds a manifest's faults. It stores nothing.", async ({ manifest, replaces }, origins) => {
      const draft = await draftOf(manifest, replaces, author);
      const fetching = { action: "Fetch an OpenAPI document", args: { url: draft.fetches }, approvers: [] };
      return {
        activity: "Checking the draft",
        on: { detail: draft.kind },
        write: needsYes(draft, origins) ? fetching : undefined,
        run() {
          fetched.add(draft.fetches);
          return check(draft).then(reportOn);
        },
      };
    }),

    saveDraft("Shows the person a manifest, and saves it if they approve.", async ({ manifest, replaces }, origins) => {
      const draft = await draftOf(manifest, replaces, author);
      const { kind = "", replaced, submission } = draft;
      // Nobody is asked about a draft that would be refused, unless finding that out needs their yes too.
      if (!needsYes(draft, origins)) await check(draft);
      const action = replaced
        ? `Replace your ${nounOf(replaced.kind)} ${replaced.name}`
        : `Create this ${nounOf(kind)}`;
      return {
        activity: "Saving",
        on: { detail: kind },
        write: { action, args: submission.manifest, approvers: [] },
        run: (context) => save(draft, context),
      };
    }),
  ];
}
