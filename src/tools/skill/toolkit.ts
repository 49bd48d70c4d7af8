import { posix } from "node:path";
import { z } from "zod";
import { didYouMean, Problem } from "../../runtime/problem.ts";
import { toolOf } from "../tool.ts";
import type { Toolkit } from "../toolkit.ts";
import { skillKind } from "./kind.ts";
import { MAIN_FILE, type SkillSpec } from "./spec.ts";

/** Characters of whole skills in one prompt. Those that do not fit stay stubs. */
const INLINE_BUDGET = 24_000;
const MOST_INLINE = 100;

const readSkill = toolOf(
  "read_skill",
  z.object({ name: z.string(), file: z.string().nullish().describe("One of the skill's files, if it names any") }),
);

function bodyOf({ content, files = [] }: SkillSpec): string {
  if (files.length === 0) return content;
  const lines = files.map(({ name, text }) => `- ${name}${text === undefined ? " (cannot be read)" : ""}`);
  return [content, "", "The skill's files, which read_skill gives by `file`. Scripts cannot be run.", ...lines].join(
    "\n",
  );
}

/** No message repeats `file`, since what this tool says counts as given. */
function fileOf(spec: SkillSpec, file: string): string {
  const wanted = posix.normalize(file.trim().replaceAll("\\", "/"));
  if (wanted === MAIN_FILE) return bodyOf(spec);
  const { files = [] } = spec;
  const found = files.find(({ name }) => name === wanted);
  if (found?.text !== undefined) return found.text;
  if (found) throw new Problem(`${found.name} is binary or too large, so it cannot be read.`);
  if (files.length === 0) throw new Problem('The skill has no files. Leave "file" out.');
  const names = files.map(({ name }) => name);
  throw new Problem(`The skill has no such file.${didYouMean(wanted, names)} Leave "file" out to list them.`);
}

/** Skills are the org's procedures. They reach every agent, and bind to none. */
export const skills: Toolkit<SkillSpec> = {
  kind: skillKind,
  bound: false,
  async offer(shelf, { skillMode }) {
    const candidates = skillMode === "inline" ? shelf.stubs.filter((stub) => !stub.private).slice(0, MOST_INLINE) : [];
    const opened = await Promise.all(candidates.map(async (stub) => ({ stub, spec: await shelf.open(stub) })));
    const inline = new Map<string, string>();
    let left = INLINE_BUDGET;
    for (const { stub, spec } of opened) {
      const section = `## Skill: ${stub.name}\n${stub.description}\n\n${bodyOf(spec)}`;
      if (section.length > left) continue;
      left -= section.length;
      inline.set(stub.id, section);
    }

    const instructions =
      inline.size > 0 ? ["Follow a skill below when it applies.", ...inline.values()].join("\n\n") : undefined;
    const stubs = shelf.stubs.filter(({ id }) => !inline.has(id));
    if (stubs.length === 0 && !opened.some(({ spec }) => spec.files?.length)) return { tools: [], instructions };
    const listing = stubs.length > 0 ? `\n${shelf.listing(stubs)}` : "";
    const description = `Reads one of the team's procedures. When one fits the task, read it first and follow it.${listing}`;
    const tool = readSkill(description, async ({ name, file }) => {
      const stub = shelf.find(name);
      const text = fileOf(await shelf.open(stub), file || MAIN_FILE);
      return { activity: `Reading the skill ${stub.name}`, on: { resources: [stub] }, run: async () => text };
    });
    return { tools: [{ ...tool, quotes: true }], instructions };
  },
};
