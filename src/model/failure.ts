import { APIConnectionError, APIConnectionTimeoutError, APIError } from "openai";
import { messageOf, Problem } from "../runtime/problem.ts";
import { BrokenStream, Filtered } from "./stream.ts";

export class Silence extends Error {}

/** The settings that lead to a model, for telling the operator which to check. */
export interface Variables {
  model: string;
  url: string;
  key: string;
}

export interface Failure {
  /** For the asker: short, true, and free of anything that the server wrote. */
  told: string;
  /** For the operator. */
  fix: string;
  /** `down`: no request would pass now. `too long` and `refused`: the fault lies with this one. */
  kind: "down" | "too long" | "refused";
}

const down = (told: string, fix: string): Failure => ({ told, fix, kind: "down" });
const refused = (told: string, fix: string): Failure => ({ told, fix, kind: "refused" });
const TELL = "Please tell whoever runs Deputy.";

// Only OpenAI and Azure have codes for these, and local servers may answer them with a 500. So the words decide.
const TOO_LONG =
  /context_length_exceeded|exceed_context_size|maximum (context|model) length|exceeds the (available context size|context (window|length)|maximum number of tokens)/i;
const NO_IMAGES =
  /image_url is only supported|unknown variant `image_url`|image input|not a multimodal model|at most 0 image|not support (image|vision|multimodal)/i;
const NO_TOOLS = /--enable-auto-tool-choice|--jinja|does not support tools/;
const ROLES = /roles must\s+alternate|successive user or assistant messages/i;

/** Mistral's and Gemma's chat templates say so, and DeepSeek's reasoner has. */
export const wantsAlternation = (error: unknown): boolean => error instanceof APIError && ROLES.test(error.message);

export const isOutOfQuota = ({ status, code, type }: APIError): boolean =>
  status === 402 || [code, type].includes("insufficient_quota");

/** The pause that the server asked for, if it named one. */
export function retryAfterMs({ headers }: APIError): number | undefined {
  const after = headers?.get("retry-after") ?? "";
  const readings = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Math.max(0, Date.parse(after) - Date.now()),
  ];
  return readings.find((ms) => ms >= 0);
}

function inWords(ms = 0): string {
  const minutes = Math.ceil(ms / 60_000);
  if (minutes <= 1) return "a minute";
  return minutes < 120 ? `${minutes} minutes` : `${Math.ceil(minutes / 60)} hours`;
}

const FILTERED = refused(
  "The model server's content filter stopped the answer.",
  "See the provider's filter settings.",
);

/** What the server holds against this very request, whatever status it says so with. */
export function objectionIn({ code, type, message }: APIError): Failure | undefined {
  if (code === "content_filter") return FILTERED;
  if (TOO_LONG.test(`${code} ${type} ${message}`)) {
    const told = "This conversation is too long for the model. Please start a new thread.";
    return { told, fix: "Lower DEPUTY_CONTEXT_TOKENS.", kind: "too long" };
  }
  if (NO_IMAGES.test(message)) {
    return refused("This model takes no images. Please ask again in words alone.", "Choose a model that has vision.");
  }
  if (NO_TOOLS.test(message)) {
    const fix = "Choose a model that can. vLLM needs --enable-auto-tool-choice and a parser, and llama.cpp --jinja.";
    return refused(`The model cannot call tools. ${TELL}`, fix);
  }
  return undefined;
}

export function failureOf(error: unknown, { model, url, key }: Variables): Failure {
  if (error instanceof Filtered) return FILTERED;
  if (error instanceof Silence || error instanceof APIConnectionTimeoutError) {
    const fix = "If the model is merely slow, raise DEPUTY_MODEL_TIMEOUT.";
    return down("The model server took too long to answer. Please try again.", fix);
  }
  if (error instanceof APIConnectionError) {
    return down("I can't reach the model server. Please try again later.", `Check ${url}.`);
  }
  const brokeOff = down(
    "The model server broke off its answer. Please try again.",
    `Check that ${url} is a Chat Completions server, and see its log.`,
  );
  if (!(error instanceof APIError)) return brokeOff;
  // Before the status is looked at, since an error in mid-stream has none.
  if (isOutOfQuota(error)) return down(`The model account is out of quota. ${TELL}`, "Add credit to it.");
  const { status, message } = error;
  const objection = objectionIn(error);
  if (objection || status === undefined) return objection ?? brokeOff;
  if (status === 429) {
    const told = `The model server is at its rate limit. Please try again in ${inWords(retryAfterMs(error))}.`;
    return down(told, "Raise the limit.");
  }
  // Gemini says this with a 400.
  if (status === 401 || status === 403 || /API key not valid|valid API key/.test(message)) {
    return down(`The model server refused Deputy's key. ${TELL}`, `Check ${key}.`);
  }
  if (status === 404) {
    const fix = `Check ${model} (on Azure, the deployment's name), and that ${url} ends in the API's version, such as /v1.`;
    return refused(`The model server does not know the model. ${TELL}`, fix);
  }
  return status >= 500 || status === 408
    ? down(`The model server is failing (HTTP ${status}). Please try again later.`, "See the server's status.")
    : refused(
        `The model server refused the request (HTTP ${status}).`,
        "Run `deputy doctor`, and see the server's log.",
      );
}

const isLabel = (value: unknown) => typeof value === "string" && /^[\w.[\]]{1,60}$/.test(value);

/** What may be logged of an error. Its message may not, since servers and `JSON.parse` quote what they were given. */
export function outlineOf(error: unknown): string {
  if ([Problem, Silence, BrokenStream, Filtered].some((own) => error instanceof own)) return messageOf(error);
  if (!(error instanceof Error)) return "unknown";
  const source = error.cause instanceof Error ? error.cause : error;
  const labels =
    error instanceof APIError && error.error
      ? [error.code, error.type, error.param]
      : [source.constructor.name, "code" in source && source.code];
  const status = error instanceof APIError && error.status ? [`HTTP ${error.status}`] : [];
  return [...status, ...new Set(labels.filter(isLabel))].join(" ");
}
