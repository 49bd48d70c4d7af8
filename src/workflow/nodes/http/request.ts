import { z } from "zod";
import { Problem } from "../../../runtime/problem.ts";
import { isRecord } from "../../../runtime/record.ts";
import { HEADER_NAME, HEADER_VALUE, METHODS, TRANSPORT_HEADER } from "../../../tools/connector/manifest.ts";
import { essenceOf, isJson, URLENCODED } from "../../../tools/connector/media.ts";
import { isGiven, pairsOf, percentEncode, queryOf, textOf } from "../../../tools/connector/styles.ts";
import type { Renderer } from "../../template/render.ts";
import { text, value } from "../../template/schema.ts";
import { filledUrl, givenUrl, type Reach } from "./url.ts";

const headerName = z
  .string()
  .regex(HEADER_NAME, "not a header's name")
  .refine((name) => !TRANSPORT_HEADER.test(name), "Deputy sets this header itself");

export const httpKeys = z.strictObject({
  method: z.string().toUpperCase().pipe(z.enum(METHODS)).default("GET"),
  url: text,
  query: z.record(z.string(), value).default({}),
  headers: z.record(headerName, value).default({}),
  body: value.optional(),
  allowStatus: z.array(z.int().min(300).max(599)).default([]),
});

export type HttpConfig = z.output<typeof httpKeys> & Reach;

const formOf = (entries: [string, unknown][]): string =>
  queryOf(entries.flatMap(([name, given]) => pairsOf(name, given, {}, percentEncode)));

function headersOf(config: HttpConfig, render: Renderer): Record<string, string> {
  const entries = Object.entries(config.headers).flatMap(([name, template]) => {
    const given = render.value(template);
    if (!isGiven(given)) return [];
    const line = textOf(given).trim();
    if (!HEADER_VALUE.test(line)) throw new Problem(`The header ${name} must be one line of ASCII.`);
    return [[name.toLowerCase(), line]];
  });
  return Object.fromEntries(entries);
}

function encoded(body: unknown, type: string): string {
  if (essenceOf(type) === URLENCODED && isRecord(body)) return formOf(Object.entries(body));
  if (typeof body === "string") return body;
  if (isJson(type)) return JSON.stringify(body);
  throw new Problem(`A body of type ${essenceOf(type)} must be text.`);
}

export function requestOf(config: HttpConfig, render: Renderer) {
  const { method, origin, declared } = config;
  const url = origin ? filledUrl(config.url, render) : givenUrl(config.url, render);
  const query = formOf(Object.entries(config.query).map(([name, template]) => [name, render.value(template)]));
  url.search = [url.search, query].filter(Boolean).join("&");
  const headers = headersOf(config, render);
  const request = { url, method, headers, declared };
  if (!config.body) return request;
  const body = render.value(config.body);
  headers["content-type"] ??= typeof body === "string" ? "text/plain; charset=utf-8" : "application/json";
  return { ...request, body: encoded(body, headers["content-type"]) };
}
