import { APIError } from "openai";
import { z } from "zod";
import type { Config } from "../runtime/config.ts";
import { withDeadline } from "../runtime/deadline.ts";
import type { Log } from "../runtime/log.ts";
import { Problem } from "../runtime/problem.ts";
import { clientFor } from "./client.ts";
import { outlineOf, Silence } from "./failure.ts";
import { withRetries } from "./retry.ts";

export interface Embedder {
  /** Vectors of two models cannot be compared. */
  model: string;
  /** A vector for each text, in order. It fails with the signal's reason or a `Problem`. */
  embed(texts: string[], signal: AbortSignal): Promise<Float32Array[]>;
}

const reply = z.object({
  data: z.array(z.object({ index: z.number().default(0), embedding: z.array(z.number()).min(1) })),
});

/** Some servers refuse a text that is too long for the model, where others cut it. None does so at this length. */
const SURELY_FITS = 250;
const isRefusal = (error: unknown) => error instanceof APIError && [400, 413, 422].includes(error.status ?? 0);

/** Any server with OpenAI's `/embeddings`. */
export function openAiEmbedder(settings: Config["model"], model: string, log: Log): Embedder {
  const { apiKey, baseUrl, silenceMs } = settings;
  const post = clientFor(settings);

  async function request(input: string[], signal: AbortSignal) {
    const body = { model, input, encoding_format: "float" };
    const { data } = reply.parse(await withRetries(signal, () => post("/embeddings", body, signal)));
    if (data.length !== input.length) throw new Problem(`${data.length} vectors for ${input.length} texts`);
    return data.sort((a, b) => a.index - b.index).map(({ embedding }) => Float32Array.from(embedding));
  }

  async function cutToFit(texts: string[], signal: AbortSignal): Promise<Float32Array[]> {
    try {
      return await request(texts, signal);
    } catch (error) {
      const longest = Math.max(...texts.map((text) => [...text].length));
      if (!isRefusal(error) || longest <= SURELY_FITS) throw error;
      const halved = texts.map((text) => [...text].slice(0, longest / 2).join(""));
      return cutToFit(halved, signal);
    }
  }

  return {
    model,
    async embed(texts, signal) {
      const silent = () => new Silence(`silent for ${silenceMs} ms`);
      try {
        // Without this, the client would send the team's documents to its default host.
        if (!apiKey && !baseUrl) throw new Problem("neither OPENAI_API_KEY nor OPENAI_BASE_URL is set");
        return await withDeadline(signal, silenceMs, silent, (signal) => cutToFit(texts, signal));
      } catch (error) {
        signal.throwIfAborted();
        const detail = outlineOf(error);
        log.error({ detail, fix: "Check DEPUTY_EMBEDDING_MODEL and OPENAI_BASE_URL." }, "an embedding call failed");
        throw new Problem("The embedding server failed. The operator's log has the cause.");
      }
    },
  };
}
