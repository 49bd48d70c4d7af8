import { z } from "zod";
import { LONGEST_TIMER_MS } from "../../runtime/deadline.ts";
import { scrubberOf } from "../../runtime/outbound-secrets.ts";
import { Problem } from "../../runtime/problem.ts";
import { DOCUMENT_MEGABYTES } from "../../tools/document/read.ts";
import { documentIn } from "../../tools/document/response.ts";
import { defineNode } from "../node.ts";
import { text } from "../template/schema.ts";
import { secretsHeldBy, typedIn } from "./http/secrets.ts";
import { filledUrl, givenUrl, hostOf, reachOf } from "./http/url.ts";

export const documentNode = defineNode({
  type: "DOCUMENT",
  summary: "Reads a web page or a document as text.",
  keys: z.strictObject({ url: text }),
  timeout: 120_000,
  compile: (keys, compiler) => ({ ...keys, ...reachOf(keys.url, compiler), ...typedIn(keys, compiler) }),
  target: (config) => hostOf(config),
  async run({ config, render, services, signal }) {
    const url = config.origin ? filledUrl(config.url, render) : givenUrl(config.url, render);
    const { declared } = config;
    const scrub = scrubberOf(secretsHeldBy(config, services.envSecrets));
    try {
      const limits = { megabytes: DOCUMENT_MEGABYTES, timeout: LONGEST_TIMER_MS };
      const response = await services.outbound.request({ url, declared, scrub, signal, ...limits });
      const { title = null, text } = await documentIn(response, signal);
      return { title: title && scrub(title), text: scrub(text) };
    } catch (error) {
      if (!(error instanceof Problem) || signal.aborted) throw error;
      throw new Problem(`The document at ${url.host} was not read. ${scrub(error.message)}`);
    }
  },
});
