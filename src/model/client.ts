import OpenAI from "openai";
import { leanFetch } from "../runtime/lean-fetch.ts";
import { isRecord } from "../runtime/record.ts";
import { parsed } from "./json.ts";

export interface Server {
  baseUrl?: string;
  apiKey?: string;
}

const AZURE_HOST = /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/;

/** Reads a base URL as people paste it: also with the endpoint at its end, with a query, and in each of Azure's forms. */
export function addressOf(baseUrl = "https://api.openai.com/v1") {
  const { origin, hostname, pathname, searchParams } = new URL(baseUrl);
  const path = pathname.replace(/\/(chat\/completions\/*)?$/, "");
  const root = path.match(/^(.*\/openai)(\/deployments(\/[^/]+)?)?$/)?.[1];
  const query = Object.fromEntries(searchParams);
  // Azure's dated API has a path for each deployment. Its v1 API is laid out as OpenAI's.
  if (root && query["api-version"]) return { base: `${origin}${root}/deployments`, query, byDeployment: true };
  const azure = AZURE_HOST.test(hostname) && (root || !path);
  return { base: origin + (azure ? "/openai/v1" : path), query, byDeployment: false };
}

/** The client reads only `{ error }`. Gemini puts that in a list, and older vLLM sends its contents bare. */
async function withUsualError(response: Response): Promise<Response> {
  const text = await response.text();
  const [body] = [parsed(text)].flat();
  return Response.json({ error: isRecord(body) ? (body.error ?? body) : { message: text } }, response);
}

/** Posts to one server, once for each call: `withRetries` decides on more. */
export function clientFor({ baseUrl, apiKey }: Server) {
  const { base, query, byDeployment } = addressOf(baseUrl);
  // In place of the client's headers, which it fills from the environment whichever server it is talking to.
  const headers = {
    "content-type": "application/json",
    "user-agent": "deputy",
    ...(apiKey && (byDeployment ? { "api-key": apiKey } : { authorization: `Bearer ${apiKey}` })),
  };
  const client = new OpenAI({
    apiKey: "unused",
    baseURL: base,
    defaultQuery: query,
    logLevel: "off",
    maxRetries: 0,
    async fetch(url, init) {
      const response = await leanFetch(url, { ...init, headers });
      return response.status >= 400 ? withUsualError(response) : response;
    },
  });
  return (path: string, body: { model: string }, signal: AbortSignal) =>
    client.post<unknown>(byDeployment ? `/${encodeURIComponent(body.model)}${path}` : path, { body, signal });
}
