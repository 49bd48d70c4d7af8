import { z } from "zod";
import { KNOWLEDGE_BASE } from "../../tools/knowledge/kind.ts";
import { type Library, USUAL_HITS } from "../../tools/knowledge/toolkit.ts";
import { reachOf, stubIn } from "../frame.ts";
import { defineNode } from "../node.ts";
import { text } from "../template/schema.ts";

const MOST_HITS = 100;

export const knowledgeNode = ({ search }: Pick<Library, "search">) =>
  defineNode({
    type: "KB_RETRIEVAL",
    summary: "Searches knowledge bases, and gives the best passages with their sources.",
    keys: z.strictObject({
      kb: z.union([z.string(), z.array(z.string()).min(1)], { error: "expected a knowledge base's name, or a list" }),
      query: text,
      topK: z.int().min(1).max(MOST_HITS).default(USUAL_HITS),
    }),
    compile({ kb, ...rest }, { reference }) {
      const bases = [kb].flat().map((name, at) => {
        return { name, id: reference(KNOWLEDGE_BASE, name, Array.isArray(kb) ? ["kb", at] : ["kb"]) };
      });
      return { bases: [...new Map(bases.map((base) => [base.id, base])).values()], ...rest };
    },
    target: ({ bases }) => bases.map(({ name }) => name).join(", "),

    async run({ config, render, frame, signal }) {
      const opening = config.bases.map(async (base) => {
        const reach = await reachOf(frame, base.id);
        const stub = stubIn(reach, base);
        await reach.open(stub);
        return stub;
      });
      return search(await Promise.all(opening), render.text(config.query), config.topK, signal);
    },
  });
