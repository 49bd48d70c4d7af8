import { resolve } from "node:path";
import { z } from "zod";
import type { Kind } from "../../catalog/kind.ts";
import { Problem } from "../../runtime/problem.ts";
import { readSkillFolder } from "./folder.ts";
import { type SkillSpec, skillText } from "./spec.ts";

const keys = z.strictObject({ content: skillText.optional(), path: z.string().min(1).optional() });

export const skillKind: Kind<SkillSpec, typeof keys> = {
  name: "Skill",
  keys,
  forMarket: (spec) => ({ spec }),
  async compile({ content, path }, compiler) {
    if (content && path) throw new Problem("give `content` or `path`, not both", { path: ["path"] });
    if (content) return { spec: { content } };
    if (path && !compiler.operator)
      throw new Problem("only the operator can name a path. Put the text in `content`", { path: ["path"] });
    if (path) return readSkillFolder(resolve(compiler.folder, path), (message) => compiler.warn(message, ["path"]));
    throw new Problem("missing. Give the skill's text, or the `path` of a folder with a SKILL.md", {
      path: ["content"],
    });
  },
};
